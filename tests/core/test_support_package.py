"""Support modules land where the migrated code can import them, and a user's edits to them survive."""

import pytest

from tf2migrate.run import support_files

USES = "from tensorflow.contrib.training import HParams\nRATE = HParams(rate=0.5).rate\n"
PRINTS = USES + "print(RATE)\n"


def copies(program):
    return sorted(str(path.parent.relative_to(program.root)) for path in program.root.rglob("hparams.py"))


@pytest.mark.parametrize(
    ("files", "argv", "folders"),
    [
        ({"main.py": PRINTS}, ["main.py"], ["tf1_support"]),
        ({"a/run.py": PRINTS, "b/run.py": PRINTS}, ["b/run.py"], ["a/tf1_support", "b/tf1_support"]),
        (
            {"__init__.py": "", "main.py": "import options\nprint(options.RATE)", "options.py": USES},
            ["main.py"],
            ["tf1_support"],
        ),
        ({"main.py": "from nets import options\n" + PRINTS, "nets/options.py": USES}, ["main.py"], ["tf1_support"]),
        (
            {"main.py": "import nets.options\n" + PRINTS, "nets/__init__.py": "", "nets/options.py": USES},
            ["main.py"],
            ["tf1_support"],
        ),
        (
            {
                "lib/__init__.py": "",
                "lib/run.py": "from .sub import options\n" + PRINTS,
                "lib/sub/__init__.py": "",
                "lib/sub/options.py": USES,
            },
            ["-m", "lib.run"],
            ["lib/tf1_support"],
        ),
        (
            {"setup.py": "", "main.py": "import lib\n" + PRINTS, "lib/__init__.py": USES},
            ["main.py"],
            ["lib/tf1_support"],
        ),
        (
            {
                "main.py": "import names\nprint(__import__(names.NET).options.RATE)",
                "names.py": "NET = 'nets.options'",
                "nets/__init__.py": "",
                "nets/options.py": USES,
            },
            ["main.py"],
            ["tf1_support"],
        ),
        (
            {"main.py": "import sys\nsys.path.append('a')\nimport options\n" + PRINTS, "a/options.py": USES},
            ["main.py"],
            ["tf1_support"],
        ),
        (
            {"a/run.py": "import sys\nsys.path.append('.')\nimport options\n" + PRINTS, "options.py": USES},
            ["a/run.py"],
            ["tf1_support"],
        ),
        (
            {"a/run.py": PRINTS + "import sys\nsys.path.append('.')\nimport options\n", "options.py": USES},
            ["a/run.py"],
            ["a/tf1_support", "tf1_support"],
        ),
    ],
    ids=[
        "script",
        "two folders",
        "stray __init__",
        "namespace",
        "application",
        "relative imports",
        "library",
        "by name",
        "folder below on the path",
        "folder above on the path",
        "folder above on the path too late",
    ],
)
def test_layout(project, files, argv, folders):
    program = project(files)
    program.fix()
    assert copies(program) == folders
    assert program.run(*argv) == "0.5\n"


def test_only_the_modules_needed_are_written(project):
    assert {change.path.name for change in project(PRINTS).plan().changes} == {"main.py", "__init__.py", "hparams.py"}


def test_edited_copy_is_kept(project):
    program = project(PRINTS)
    program.fix()
    edited = program.read("tf1_support/hparams.py") + "# mine\n"
    program.write("tf1_support/hparams.py", edited)
    program.write("other.py", PRINTS)
    assert "tf1_support/hparams.py has been edited" in program.fix().notes[0]
    assert program.read("tf1_support/hparams.py") == edited


def test_untouched_copy_from_another_release_is_updated(project):
    older = b"# Written by tf2migrate (checksum 9e26bf369911). Anything.\r\nx = 1\r\n"
    program = project({"main.py": PRINTS, "tf1_support/hparams.py": older})
    program.fix()
    assert program.read("tf1_support/hparams.py") == support_files.stamped("hparams")
