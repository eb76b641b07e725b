"""Projects that the second tier converts print what TensorFlow 1.15 printed, recorded in each one's expected.txt."""

import re
import shutil
from pathlib import Path

import pytest

from tests.projects import assert_same_output

PROJECTS = Path(__file__).parent / "programs"
NAMES = sorted(path.parent.name for path in PROJECTS.glob("*/expected.txt"))
GRAPH_MODE = re.compile(r"Session\(|tf\.\w*placeholder|disable_v2_behavior")


def original(project, name):
    return project({path.name: path.read_bytes() for path in (PROJECTS / name).glob("*.py")})


def converted(project, name):
    program = original(project, name)
    assert "TFM504" in [finding.code for finding in program.fix(native=True).fixed]
    assert not GRAPH_MODE.search(program.read())
    return program


def recording(name):
    return (PROJECTS / name / "expected.txt").read_text()


@pytest.mark.parametrize("name", NAMES)
def test_converted_project_prints_the_recording(project, name):
    program = converted(project, name)
    assert_same_output(program.run(), recording(name))
    assert [finding.code for finding in program.check("main.py", native=True) if not finding.note] == []


@pytest.mark.tf1
@pytest.mark.parametrize("name", NAMES)
def test_recording_is_what_tensorflow_1_prints(project, name):
    assert_same_output(original(project, name).run(tf1=True), recording(name))


@pytest.mark.parametrize("name", NAMES)
def test_comments_are_kept(project, name):
    def comments(program):
        return {comment for path in program.root.glob("*.py") for comment in re.findall("# .*", path.read_text())}

    assert comments(original(project, name)) <= comments(converted(project, name))


def test_a_step_is_traced_once_whatever_the_batch_size(project):
    program = converted(project, "fed_state")
    program.write("main.py", program.read() + "print(traced.current_model().trace_count)\n")
    assert int(program.run().split()[-1]) == 4  # the first state and an epoch, for each copy


def test_a_script_that_keeps_its_session_reads_what_a_converted_one_saves(project):
    program = converted(project, "shared_model")
    assert "Session" in program.read("by_name.py")
    blocked = {finding.message.split()[0] for finding in program.check(native=True) if finding.code == "TFM502"}
    assert blocked == {"by_name.py", "from_meta.py"}
    trained = program.run().split()[-1]
    assert program.run("by_name.py").split() == program.run("from_meta.py").split() == [trained]


@pytest.mark.tf1
@pytest.mark.parametrize("tf1_first", [True, False])
def test_training_resumes_from_the_other_version_with_the_optimizers_state(project, tf1_first):
    old, new = original(project, "shared_model"), converted(project, "shared_model")
    first, second = (old, new) if tf1_first else (new, old)
    first.run(tf1=tf1_first)
    shutil.copytree(first.root / "run", second.root / "run")
    assert_same_output(second.run(tf1=not tf1_first), first.run(tf1=tf1_first))
