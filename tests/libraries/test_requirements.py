"""TensorFlow's pins, and the packages that migrated code needs."""

# ruff: noqa: E501

import pytest

from tf2migrate.config import Settings
from tf2migrate.facts.packaging.pins import pinned_era
from tf2migrate.semantic.project import Project

PLAIN = "import tensorflow as tf\nx = tf.placeholder(tf.float32)\n"
WITH_LAYERS = PLAIN + "y = tf.layers.dense(x, 1)\n"


def pin_findings(diagnostics):
    return [found for found in diagnostics if found.code == "TFM307"]


@pytest.mark.parametrize(
    ("name", "text", "major"),
    [
        ("requirements.txt", "tensorflow==1.15.4\n", 1),
        ("requirements.txt", "\ufeffTensorFlow_GPU >= 1.4, < 2.0.0a0  # old\r\n", 1),
        ("dev-requirements.txt", "tensorflow~=1.14\n", 1),
        ("requirements/base.txt", "tensorflow==1.*\n", 1),
        ("requirements.txt", "tensorflow<=1.15\n", 1),
        ("requirements.txt", "tensorflow==2.4.1\n", 2),
        ("requirements.txt", "tensorflow>=2\n", 2),
        ("requirements.txt", "tensorflow>=1.11\n", None),
        ("requirements.txt", "tensorflow>=1.15,<2.3\n", None),
        ("requirements.txt", "tensorflow!=1.15.*\n", None),
        ("requirements.txt", "# tensorflow==1.15\ntensorflow-hub==0.7\nmesh-tensorflow==0.1\n", None),
        ("requirements.txt", 'tensorflow<2; python_version < "3.8"\ntensorflow>=2; python_version >= "3.8"\n', None),
        ("setup.py", "setup(install_requires=['tensorflow>=1.15.2,<2.0'])\n", 1),
        ("environment.yml", "dependencies:\n  - conda-forge::tensorflow-gpu=1.14\n", 1),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = "^1.15"\n', 1),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = {version = "1.15.0"}\n', 1),
        ("pyproject.toml", '[project]\ndependencies = ["mesh-tensorflow<1"]  # not tensorflow<2\n', None),
        ("Pipfile", '[packages]\ntensorflow = "==1.13.1"\n', 1),
    ],
)
def test_pinned_major(project, name, text, major):
    root = project({name: text.encode()}).root
    assert (pinned_era(Project(Settings(root)), root / "main.py") or [None])[0] == major


@pytest.mark.parametrize(
    ("before", "after", "target"),
    [
        (b"tensorflow-gpu==1.15  # caf\xe9\r\nnumpy<1.19\r\ntqdm==4.0", b"tensorflow==2.22.*  # caf\xe9\r\nnumpy\r\ntqdm==4.0\r\ntf-keras\r\n", "2.22"),
        (b"tensorflow >= 1.11.0\nnumpy==2.1\n", b"tensorflow>=2.22,<2.23\nnumpy==2.1\ntf-keras\n", "2.22"),
        (b"tensorflow\nTF_Keras\n", b"tensorflow>=2.22,<2.23\nTF_Keras\n", "2.22"),
        (b"tensorflow\n", b"tensorflow==2.15.*\n", "2.15"),
        (b"tensorflow-cpu<2 ; os_name == 'nt'\nKeras==2.2.4\n", b"tensorflow-cpu==2.15.* ; os_name == 'nt'\nKeras\n", "2.15"),
        (b"tqdm\n", b"tqdm\ntf-keras\n", "2.22"),
    ],
)  # fmt: skip
def test_requirements_follow_the_code(project, before, after, target):
    program = project({"main.py": WITH_LAYERS, "requirements.txt": before, "requirements-docs.txt": "sphinx\n"})
    assert pin_findings(program.fix(target_version=target).remaining) == []
    assert (program.root / "requirements.txt").read_bytes() == after
    assert program.read("requirements-docs.txt") == "sphinx\n"


def test_pin_stays_until_the_last_file_is_migrated(project):
    slim = "import tensorflow as tf\nx = tf.contrib.slim.conv2d\n"
    program = project({"a.py": slim, "b.py": PLAIN, "requirements.txt": "tensorflow==1.15\n"})
    (left,) = pin_findings(program.fix("a.py").remaining)
    assert "b.py is still TensorFlow 1 code" in left.why_no_fix
    assert program.read("requirements.txt") == "tensorflow==1.15\n"
    program.fix("b.py")
    assert program.read("requirements.txt") == "tensorflow==2.22.*\ntf-keras\ntf-slim\n"


def test_each_list_is_for_its_own_folder(project):
    files = {"a/main.py": WITH_LAYERS, "b/main.py": PLAIN, "c/main.py": PLAIN}
    program = project({**files, **{f"{name}/requirements.txt": "tensorflow<2\n" for name in "abc"}})
    program.fix("a", "b")
    lists = [program.read(f"{name}/requirements.txt") for name in "abc"]
    assert lists == ["tensorflow>=2.22,<2.23\ntf-keras\n", "tensorflow>=2.22,<2.23\n", "tensorflow<2\n"]


CAPPED = "tensorflow>=2.22,<2.23"
FORMATS = {
    "setup.py": ("setup.py", "setup(\n    keywords=['tensorflow'],\n    install_requires=[\n        'tensorflow<2',  # a\n        'numpy==1.16',  # b\n    ],\n)\n", f"setup(\n    keywords=['tensorflow'],\n    install_requires=[\n        '{CAPPED}',  # a\n        'numpy',  # b\n        'tf-keras',\n    ],\n)\n"),
    "setup.py by name": ("setup.py", 'NEEDS = ["six"]\nprint "a"\nsetup(install_requires=NEEDS, extras_require={"gpu": ["tensorflow-gpu==1.4"]})\n', 'NEEDS = ["six", "tf-keras"]\nprint("a")\nsetup(install_requires=NEEDS, extras_require={"gpu": ["tensorflow==2.22.*"]})\n'),
    "setup.cfg": ("setup.cfg", "[options]\r\ninstall_requires =\r\n  tensorflow<2\r\n  six\r\nzip_safe = no\r\n", f"[options]\r\ninstall_requires =\r\n  {CAPPED}\r\n  six\r\n  tf-keras\r\nzip_safe = no\r\n"),
    "pyproject": ("pyproject.toml", '[project]\ndependencies = ["tensorflow-gpu<2; os_name == \'nt\'"]\n', f'[project]\ndependencies = ["{CAPPED}; os_name == \'nt\'", "tf-keras"]\n'),
    "poetry": ("pyproject.toml", '[tool.poetry.dependencies]\npython = "~3.6"\ntensorflow = "^1.15"\nnumpy = "1.16"\n\n[other]\n', '[tool.poetry.dependencies]\npython = "~3.11"\ntensorflow = ">=2.22,<2.23"\nnumpy = "*"\ntf-keras = "*"\n\n[other]\n'),
    "conda": ("environment.yml", "channels:\n  - defaults\ndependencies:\n  - python=3.6\n  - tensorflow-gpu=1.14=py36_0\n", "channels:\n  - defaults\ndependencies:\n  - python=3.11\n  - tensorflow==2.22.*\n  - pip\n  - pip:\n    - tf-keras\n"),
    "conda with pip": ("environment.yml", "dependencies:\n- pip:\n  - tensorflow==1.14\n", "dependencies:\n- pip:\n  - tf-keras\n  - tensorflow==2.22.*\n"),
}  # fmt: skip


@pytest.mark.parametrize(("name", "before", "after"), FORMATS.values(), ids=FORMATS)
def test_each_format_keeps_its_layout(project, name, before, after):
    program = project({"main.py": WITH_LAYERS, name: before.encode()})
    assert all(found.fix for found in pin_findings(program.check())) and pin_findings(program.check())
    assert program.fix().remaining == []
    assert (program.root / name).read_bytes().decode() == after


def test_a_file_with_hashes_is_only_reported(project):
    text = "tensorflow==1.15.5 \\\n    --hash=sha256:00\n"
    program = project({"main.py": PLAIN, "requirements.txt": text})
    for found in (pin_findings(program.check()), pin_findings(program.fix().remaining)):
        assert [(each.start.line, "hashes" in each.why_no_fix) for each in found] == [(1, True)]
    assert program.read("requirements.txt") == text


def test_a_build_script_ships_the_support_package_and_gets_no_run_time_code(project):
    script = (
        "import tensorflow as tf\nfrom setuptools import setup\ntf.test.is_gpu_available()\nsetup(packages=['lib'])\n"
    )
    uses = WITH_LAYERS + "tf.contrib.training.HParams()\n"
    program = project({"setup.py": script, "lib/__init__.py": uses, "requirements.txt": "tensorflow<2\n"})
    program.fix()
    assert program.read("setup.py") == script.replace("'lib'", "'lib', 'lib.tf1_support'")


@pytest.mark.parametrize("packages", ["[p for p in found if p.startswith('lib')]", "[p for p in found if p == 'lib']"])
def test_a_computed_list_of_packages_is_left_alone(project, packages):
    script = f"from setuptools import setup\nsetup(packages={packages})\n"
    program = project({"setup.py": script, "lib/__init__.py": PLAIN + "tf.contrib.training.HParams()\n"})
    program.fix()
    assert program.read("setup.py") == script


def test_old_dependencies(project):
    pins = "networkx==1.11\nscikit-learn==0.19.0\nenum34\nfutures; python_version < '3'\npandas>=0.20\n"
    program = project({"main.py": PLAIN, "requirements.txt": pins})
    assert [(each.code, each.start.line) for each in program.fix().remaining] == [("TFM323", 1), ("TFM323", 3)]
    assert program.read("requirements.txt") == pins.replace("==0.19.0", "")
    assert project({"main.py": "import networkx\n", "requirements.txt": pins}).check() == []


@pytest.mark.parametrize("beside", ["", "numpy==1.17.4\n", "networkx==2.1\n"])
def test_older_tensorflow_2_is_the_users_choice(project, beside):
    program = project({"main.py": WITH_LAYERS, "requirements.txt": beside + "tensorflow==2.4.1\n"})
    (left,) = pin_findings(program.fix().remaining)
    assert "tf-keras" in left.message
    assert program.read("requirements.txt") == beside.replace("==1.17.4", "") + "tensorflow==2.4.1\n"


def test_rule_can_be_ignored(project):
    program = project({"main.py": PLAIN, "requirements.txt": "tensorflow==1.15\n"})
    assert [change.path.name for change in program.plan(ignore=("TFM307",)).changes] == ["main.py"]
