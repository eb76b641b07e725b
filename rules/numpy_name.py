"""A name that NumPy has dropped, such as np.float, np.Inf or np.asscalar."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.analysis.values import has_star_arguments
from tf2migrate.api.libraries import NUMPY_1, NUMPY_2, Changes
from tf2migrate.edit.moved_names import spell
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule

from ._library_names import findings

_NUMPY_2_HAS_AGAIN = ("numpy.bool", "numpy.long")


@rule("TFM301", "numpy-name")
def check(module: Module) -> Iterator[Finding]:
    changes = NUMPY_1 if module.settings.target_version == "2.15" else NUMPY_2
    if changes is NUMPY_2 and module.references(*_NUMPY_2_HAS_AGAIN) and module.dialect is Dialect.TF2:
        changes = Changes({k: v for k, v in changes.moved.items() if k not in _NUMPY_2_HAS_AGAIN}, changes.gone)
    return findings(module, changes, "NumPy", _rewrite)


def _rewrite(module: Module, node: ast.expr, name: str) -> Fix | None:
    if name == "numpy.NINF":
        return Fix("use -np.inf", partial(_negative_infinity, node))
    call = module.call_of(node)
    if call is None or has_star_arguments(call):
        return None
    if name == "numpy.in1d":
        return Fix("use np.isin", partial(_is_in, call))
    if len(call.args) != 1 or call.keywords:
        return None
    if name == "numpy.asscalar":
        return Fix("call .item()", partial(_item, call))
    return Fix("use np.asarray", partial(_float_array, call)) if name == "numpy.asfarray" else None


def _negative_infinity(node: ast.expr, edit: Editor) -> None:
    text = "-" + edit.name("numpy.inf", node)
    edit.replace(node, f"({text})" if isinstance(edit.module.parent(node), ast.BinOp | ast.UnaryOp) else text)


def _is_in(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("numpy.isin", call))
    edit.insert(edit.module.span(call)[1], ".ravel()")


def _item(call: ast.Call, edit: Editor) -> None:
    text = edit.module.text(call.args[0])
    is_atom = isinstance(call.args[0], ast.Name | ast.Attribute | ast.Call | ast.Subscript) and "\n" not in text
    edit.replace(call, f"{text}.item()" if is_atom else f"({text}).item()")


def _float_array(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("numpy.asarray", call))
    edit.add_argument(call, f"dtype={spell(edit, 'builtins.float', call)}")
