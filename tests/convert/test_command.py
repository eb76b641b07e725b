"""The command itself: finding files, and what it leaves on disk."""

import pytest

from tf2migrate.cli import main
from tf2migrate.convert.locate import locate

GRAPH = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: -1 } dim { size: 2 } } } } }
node { name: "y" op: "Relu" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
"""


def test_force_replaces_the_two_files_and_nothing_else(project, convert, capsys):
    made = project({"net.pbtxt": GRAPH, "out/model.py": "mine", "out/notes.txt": "mine"})
    args = ["convert", str(made.root / "net.pbtxt"), "--to", str(made.root / "out")]
    assert main(args) == 2
    assert "pass --force" in capsys.readouterr().err
    assert made.read("out/model.py") == "mine"
    assert main([*args, "--force"]) == 0
    assert "Agrees with the original: largest difference 0 " in capsys.readouterr().out
    assert sorted(path.name for path in (made.root / "out").iterdir()) == ["model.py", "model.weights.h5", "notes.txt"]


def test_a_failure_leaves_no_folder(project, capsys):
    root = project({"net.pbtxt": GRAPH}).root
    assert main(["convert", str(root / "net.pbtxt"), "--to", str(root / "new/out"), "--timeout", "0.1"]) == 2
    assert "see --timeout" in capsys.readouterr().err
    assert [path.name for path in root.iterdir()] == ["net.pbtxt"]


@pytest.mark.parametrize("name", ["", "m-2", "m-2.meta", "m-2.index", "m-2.data-00000-of-00001", "checkpoint"])
def test_a_checkpoint_is_named_by_prefix_file_or_folder(project, name):
    parts = {f"m-{step}.{part}": "x" for step in (1, 2, 3) for part in ("meta", "index", "data-00000-of-00001")}
    root = project(parts | {"checkpoint": 'model_checkpoint_path: "/another/machine/m-2"\n'}).root
    assert locate(str(root / name)) == ("checkpoint", root / "m-2.meta", root / "m-2")


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ({}, "net.pb", "does not exist"),
        ({"net.pb": b""}, "net.pb", "is empty"),
        ({"net.pb": "version https://git-lfs.github.com/spec/v1"}, "net.pb", "Git LFS pointer"),
        ({"m.index": "x"}, "m", "a checkpoint alone has no graph"),
        ({"net.json": "{}"}, "net.json", "with --weights"),
        ({"a.pb": "x", "b.pb": "x"}, "", "holds several models"),
    ],
)
def test_a_wrong_path_gets_one_line(project, capsys, files, name, message):
    root = project(files).root
    assert main(["convert", str(root / name), "--to", str(root / "out")]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_check_names_the_command(project):
    code = "import tensorflow as tf\nwith tf.Session() as sess:\n    tf.train.import_meta_graph('m.meta')\n"
    assert any("tf2migrate convert" in finding.message for finding in project(code).check())
