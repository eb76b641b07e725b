"""Every name that the fix can write for an old Keras path exists on the Keras that it is written for."""

import ast
import json
import shutil
from pathlib import Path

import pytest

from tests.projects import warm_tf2
from tf2migrate import api, support
from tf2migrate.config import Settings
from tf2migrate.facts.keras.keras_names import destination
from tf2migrate.facts.models.keras_uses import keras_uses
from tf2migrate.semantic.project import Project

ROOTS = {"e": "keras", "k": "keras", "t": "tensorflow.keras", "p": "tensorflow.python.keras"}
ROWS = [line.split("\t") for line in Path(api.__file__).with_name("keras_names.tsv").read_text().splitlines()[1:]]
OLD_PATHS = [f"{root}.{name}" for name, _, installs, *_ in ROWS for letter, root in ROOTS.items() if letter in installs]
RESOLVE = """
import json, pkgutil

def exists(name):
    try:
        return pkgutil.resolve_name(name) is not None
    except (ImportError, AttributeError):
        return False

print(*[name for name in json.load(open("names.json")) if not exists(name)])
"""


def missing(folder, names, keras2):
    shutil.copytree(Path(support.__file__).parent, folder / "tf1_support", dirs_exist_ok=True)
    (folder / "names.json").write_text(json.dumps(sorted(names)))
    (folder / "resolve.py").write_text(RESOLVE)
    result = warm_tf2(keras2).run(folder, "resolve.py")
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@pytest.mark.parametrize("keras2", [False, True], ids=["Keras 3", "Keras 2"])
def test_every_destination_exists(tmp_path, keras2):
    path = tmp_path / "old.py"
    path.write_text("import keras, tensorflow\n" + "\n".join(OLD_PATHS))
    module = Project(Settings(tmp_path), [path]).load(path)
    found = {use: destination(module, use, keras2) for use in keras_uses(module)}
    written = {name for use, name in found.items() if name and name != f"{use.root}.{use.name}".rstrip(".")}
    assert len(written) > 500
    # On Keras 2, TFM401 turns `keras` into `tf_keras`.
    names = {f"tf_{name}" if keras2 and name.startswith("keras") else name for name in written}
    assert missing(tmp_path, names, keras2) == []


def test_every_import_that_moves_to_keras2_exists(project):
    old = [path.rpartition(".") for path in OLD_PATHS if path.startswith("keras.") and path.count(".") < 4]
    lines = [
        f"from {package} import {leaf} as n{index}\nprint(n{index})"
        for index, (package, _, leaf) in enumerate(old[::6])
    ]
    program = project("import keras\nkeras.backend.placeholder()\n" + "\n".join(lines))
    program.fix()
    imports = [node for node in ast.walk(ast.parse(program.read())) if isinstance(node, ast.ImportFrom)]
    written = {f"{node.module}.{alias.name}" for node in imports for alias in node.names if node.module[:5] != "keras"}
    assert len(written) > 100
    assert missing(program.root, written, True) == []


def test_a_removed_name_stops_only_the_code_that_uses_it(project):
    program = project("""
        from keras.utils import HDF5Matrix, to_categorical

        def load(path):
            return HDF5Matrix(path, "images")

        print(to_categorical([1], 2).sum())
    """)
    assert [finding.message for finding in program.fix().remaining] == ["keras.utils.HDF5Matrix is gone"]
    assert program.run() == "1.0\n"


def test_a_name_of_an_early_keras_is_removed_or_reported(project):
    program = project("""
        from keras.layers import Dense, Merge
        from keras.models import Graph
        from keras.utils.visualize_util import plot
        from keras.regularizers import EigenvalueRegularizer
        print(Dense(1, init="ones").units, plot.__name__)
        def old():
            return EigenvalueRegularizer(1)
    """)
    assert {finding.message for finding in program.fix().remaining} == {
        "keras.regularizers.EigenvalueRegularizer is gone"
    }
    assert program.run() == "1 plot_model\n"
