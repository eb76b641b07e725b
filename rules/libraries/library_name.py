"""A name that scikit-learn, Matplotlib, networkx, pandas, Pillow, h5py, PyYAML or TensorBoard has dropped."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api.libraries import NEIGHBOURS
from tf2migrate.facts.libraries.library_guards import project_defines, will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.programs import program_uses
from tf2migrate.semantic.values import argument, constant, has_star_arguments

from ._library_names import findings


@rule("TFM306", "library-name")
def check(module: Module) -> Iterator[Finding]:
    yield from findings(module, NEIGHBOURS, "releases", _rewrite)
    for call in module.calls("yaml.load", "yaml.load_all"):
        if not argument(call, "Loader", 1) and not has_star_arguments(call) and will_break(module, call):
            yield Finding(call, "PyYAML now needs a Loader", Fix("pass its old default", partial(_add_loader, call)))
    # SciPy's rotations have a method of this name too.
    for call in module.method_calls("as_matrix"):
        is_pandas = program_uses(module, "pandas") and not module.references("scipy.spatial")
        if (
            is_pandas
            and not has_star_arguments(call)
            and will_break(module, call)
            and not project_defines(module, "as_matrix")
        ):
            yield Finding(call, "as_matrix is not in current pandas", Fix("use to_numpy", partial(_to_numpy, call)))


def _rewrite(module: Module, node: ast.expr, name: str) -> Fix | None:
    call, statement = module.call_of(node), module.statement(node)
    if name == "matplotlib.pyplot.hold" and call and call.args and constant(module, call.args[0]) in (True, "on"):
        return Fix("remove it, since axes always hold now", partial(Editor.remove, statement=statement))
    return None


def _add_loader(call: ast.Call, edit: Editor) -> None:
    edit.add_argument(call, f"Loader={edit.name('yaml.FullLoader', call)}")


def _to_numpy(call: ast.Call, edit: Editor) -> None:
    assert isinstance(call.func, ast.Attribute)
    # A copy, because pandas 3 hands out read-only views.
    if columns := argument(call, "columns", 0):
        edit.rename_attribute(call.func, "reindex")
        edit.wrap(columns, "columns=" if call.args else "", "")
        edit.wrap(call, "", ".to_numpy(copy=True)")
    else:
        edit.rename_attribute(call.func, "to_numpy")
        edit.add_argument(call, "copy=True")
