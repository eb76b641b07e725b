"""TensorFlow's pins, and the packages that migrated code needs."""

# ruff: noqa: E501

import pytest

from tf2migrate.facts.packaging.pins import pinned_major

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
    assert pinned_major(project({name: text.encode()}).root) == major


@pytest.mark.parametrize(
    ("before", "after", "target"),
    [
        (b"tensorflow-gpu==1.15  # caf\xe9\r\nnumpy<1.19\r\ntqdm==4.0", b"tensorflow==2.22.*  # caf\xe9\r\nnumpy\r\ntqdm==4.0\r\ntf-keras\r\n", "2.22"),
        (b"tensorflow >= 1.11.0\nnumpy==2.1\n", b"tensorflow>=2.22\nnumpy==2.1\ntf-keras\n", "2.22"),
        (b"tensorflow\nTF_Keras\n", b"tensorflow\nTF_Keras\n", "2.22"),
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
    assert lists == ["tensorflow>=2.22\ntf-keras\n", "tensorflow>=2.22\n", "tensorflow<2\n"]


@pytest.mark.parametrize(
    ("name", "text", "line", "advice"),
    [
        ("setup.py", "setup(\n    install_requires=['tensorflow<2'],\n)\n", 2, "tensorflow>=2.22"),
        ("environment.yml", "dependencies:\n  - tensorflow=1.14\n", 2, "tensorflow==2.22.*"),
        ("pyproject.toml", '[project]\nname = "a"\ndependencies = ["tensorflow-gpu<2"]\n', 3, "tensorflow>=2.22"),
        ("requirements.txt", "tensorflow==1.15.5 \\\n    --hash=sha256:00\n", 1, "hashes"),
    ],
)
def test_reported_and_not_edited(project, name, text, line, advice):
    program = project({"main.py": PLAIN, name: text})
    for found in (pin_findings(program.check()), pin_findings(program.fix().remaining)):
        assert [(each.path.name, each.start.line, advice in each.why_no_fix) for each in found] == [(name, line, True)]
    assert program.read(name) == text


def test_older_tensorflow_2_is_the_users_choice(project):
    program = project({"main.py": WITH_LAYERS, "requirements.txt": "tensorflow==2.4.1\n"})
    (left,) = pin_findings(program.fix().remaining)
    assert "tf-keras" in left.message
    assert program.read("requirements.txt") == "tensorflow==2.4.1\n"


def test_rule_can_be_ignored(project):
    program = project({"main.py": PLAIN, "requirements.txt": "tensorflow==1.15\n"})
    assert [change.path.name for change in program.plan(ignore=("TFM307",)).changes] == ["main.py"]
