"""`fix --verify`."""

import pytest

from tests.verify.samples import sample

GOOD = "import tensorflow as tf\nprint(tf.Session().run(tf.constant(1)))\n"
LIBRARY = "import tensorflow as tf\ndef build():\n    return tf.placeholder(tf.float32)\n"


def test_a_passing_fix_is_written(project, command, warm):
    p = project(
        {"main.py": "import pkg.lib\n" + GOOD, "pkg/__init__.py": "", "pkg/lib.py": LIBRARY, "other.py": "1 / 0"}
    )
    status, _, errors = command(p, "fix", "--write", "--verify")
    assert status == 0
    assert [line.split(" on ")[0] for line in errors.splitlines()] == ["passed: import pkg.lib", "passed: main.py"]
    assert "compat.v1" in p.read()


@pytest.mark.parametrize("broken", ["main.py", "lib.py"])
def test_nothing_is_written_if_a_script_or_an_import_fails(project, command, warm, broken):
    files = {"main.py": GOOD + "def later():\n    import lib\n", "lib.py": LIBRARY}
    files[broken] += "1 / 0\n"
    p = project(files)
    status, _, errors = command(p, "fix", "--write", "--verify")
    assert status == 1
    assert f"at {broken}:" in errors
    assert {name: p.read(name) for name in files} == files


def test_the_diff_stays_clean(project, command, warm):
    p = project(GOOD)
    assert command(p, "fix", "--verify")[:2] == command(p, "fix")[:2]


def test_commands_run_in_order_in_one_fixed_copy(project, command):
    p = project({"main.py": GOOD, "first.py": "open('made', 'w')"})
    second = "test -f made && python -c \"assert 'compat.v1' in open('main.py').read()\""
    assert command(p, "fix", "--write", "--verify", "--run", "python first.py", "--run", second)[0] == 0
    assert "compat.v1" in p.read()
    assert not (p.root / "made").exists()


def test_configured_commands_run_at_the_root_unless_others_are_given(project, command):
    settings = '[tool.tf2migrate]\nrun = ["python -m pytest -q -p no:hypothesispytest test_it.py"]'
    p = project({"src/main.py": GOOD, "pyproject.toml": settings, "test_it.py": "def test_it():\n    assert 1 == 2"})
    status, _, errors = command(p, "fix", "--write", "--verify", cwd="src")
    assert (status, p.read("src/main.py")) == (1, GOOD)
    assert "at " + str(p.root / "test_it.py:2") in errors
    assert command(p, "fix", "--write", "--verify", "--run", "true", cwd="src")[0] == 0


def test_the_gate_compares(project, command, warm, reference):
    p = project(sample("session"))
    status, _, errors = command(p, "fix", "--write", "--verify", *reference, "--steps", 2)
    assert status == 0
    assert errors.startswith("same: main.py")


def test_a_difference_that_a_bug_fix_is_meant_to_cause_passes_the_gate(project, command, warm):
    p = project(sample("decayed_counter"))
    status, _, errors = command(p, "fix", "--write", "--verify", "--compare", "--steps", 2)
    assert status == 0
    assert "Intended: TFM102" in errors


def test_a_comparison_that_shows_nothing_writes_nothing(project, command, warm):
    p = project(LIBRARY)
    status, _, errors = command(p, "fix", "--write", "--verify", "--compare")
    assert (status, p.read()) == (1, LIBRARY)
    assert errors.startswith("not compared")


@pytest.mark.parametrize(
    "options", [["--run", "true"], ["--verify", "--run", "'"], ["--verify", "--compare", "--run", "true"]]
)
def test_options_that_make_no_sense_write_nothing(project, command, options):
    p = project(GOOD)
    assert command(p, "fix", "--write", *options)[0] == 2
    assert p.read() == GOOD
