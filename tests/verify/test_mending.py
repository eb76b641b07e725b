"""`fix --verify` fixes what only the run shows."""

import subprocess
import sys

import pytest

from tf2migrate.facts.libraries.run_error import RunError
from tf2migrate.run.mending import mended

# Hidden in a pickle, so that no rule can know the value before the run.
HIDE = "import pickle, random\nimport numpy as np\ndef hide(x): return pickle.loads(pickle.dumps(x))\n"
FAULTS = {
    "format": ("print('%s %d %.1f %.1f' % ('a', hide(1), hide(np.ones(1)), hide(np.ones((1, 1)))))", "a 1 1.0 1.0"),
    "element": ("a = hide(np.zeros(2))\na[hide(0)] = hide(np.ones(1))\nprint(a.tolist())", "[1.0, 0.0]"),
    "ragged": ("print(np.array(hide([[1], [2, 3]])).shape)", "(2,)"),
    "size": ("print(np.linspace(0, 1, hide(2.0)).size)", "2"),
    "slice": ("print(np.ones(4)[hide(1.0):3].size)", "2"),
    "sample": ("print(random.sample(hide({1}), 1))", "[1]"),
    "view": ("def first(keys): return keys[0]\nprint(first(getattr({1: 2}, 'keys')()))", "1"),
    "member": ("import scipy.sparse\nprint(hide(scipy.sparse.coo_matrix([[1]])).A.tolist())", "[[1]]"),
    "pickle": ("np.save('a.npy', [{}])\nprint(np.load('a.npy').size)", "1"),
    "like a tensor": ("import tensorflow as tf\nwith tf.Graph().as_default(): print(np.ones_like(tf.zeros(2)))", "1"),
    "overflow": ("print((hide(np.ones(1, 'uint8')) * 256).tolist())", "[256]"),
}


def run(program):
    return subprocess.run([sys.executable, "main.py"], cwd=program.root, capture_output=True, text=True)


@pytest.mark.parametrize(("code", "printed"), FAULTS.values(), ids=FAULTS)
def test_the_error_leads_to_its_fix(project, code, printed):
    program = project(HIDE + code + "\n")
    errors = run(program).stderr
    line = int(errors.rpartition('main.py", line ')[2].partition(",")[0])
    migration, _ = mended(program.plan(), RunError(program.root / "main.py", line, errors.splitlines()[-1]))
    for change in migration.changes:
        program.write(change.path, change.after)
    assert run(program).stdout.strip() == printed


def test_steps_are_shown_and_written(project, command):
    program = project(HIDE + FAULTS["ragged"][0] + "\n" + FAULTS["format"][0] + "\n")
    status, output, errors = command(program, "fix", "--write", "--verify", "--run", "python main.py")
    assert status == 0
    assert [line.split(":")[0] for line in errors.splitlines() if line[0] != " "] == ["mended", "mended", "passed"]
    assert "main.py:5:" in errors
    assert output.splitlines()[-1].startswith("Ran 1 program")
    assert run(program).returncode == 0


@pytest.mark.parametrize("last", ["float(hide(np.ones(2)))", "1 / 0"])
def test_nothing_is_written_unless_the_program_passes(project, command, last):
    code = f"{HIDE}{FAULTS['size'][0]}\n{last}\n"
    program = project(code)
    status, _, errors = command(program, "fix", "--write", "--verify", "--run", "python main.py")
    assert (status, program.read()) == (1, code)
    assert ("tried, and undone" in errors) == last.startswith("float")


def test_without_a_run_the_last_lines_say_so(project, command):
    program = project("import gym\nimport numpy\nimport tensorflow as tf\ntf.Session()\n")
    assert (
        "Nothing was run, so the code may still fail, and the use of gym was" in command(program, "fix", "--write")[1]
    )
    assert command(program, "check")[1].endswith("nothing was run, and the use of gym was not checked.\n")
