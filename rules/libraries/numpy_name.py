"""A name that NumPy has dropped, such as np.float, np.Inf or np.asscalar."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api.libraries import NUMPY_1, NUMPY_2
from tf2migrate.edit.moved_names import spell
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import has_star_arguments

from ._library_names import findings, type_family_tests

_NUMPY_2_HAS_AGAIN = ("numpy.bool", "numpy.long")
_NEWLY_STARRED = ("abs", "bool", "max", "min", "pow", "round")


@rule("TFM301", "numpy-name")
def check(module: Module) -> Iterator[Finding]:
    changes = NUMPY_1 if module.settings.target_version == "2.15" else NUMPY_2
    if changes is NUMPY_2 and module.references(*_NUMPY_2_HAS_AGAIN) and dialect_of(module) is Dialect.TF2:
        changes = changes._replace(moved={k: v for k, v in changes.moved.items() if k not in _NUMPY_2_HAS_AGAIN})
    left_to_302 = [kind for _, kind, _ in type_family_tests(module)]
    yield from (finding for finding in findings(module, changes, "NumPy", _rewrite) if finding.at not in left_to_302)
    if module.settings.target_version != "2.15":
        yield from _hidden_builtins(module)


def _hidden_builtins(module: Module) -> Iterator[Finding]:
    for star in (reference.node for reference in module.names.references.get("numpy", ())):
        if not isinstance(star, ast.alias) or star.name != "*" or dialect_of(module) is Dialect.TF2:
            continue
        used = [
            word for word in _NEWLY_STARRED if any(not module.bindings(n) for n in module.index.loads.get(word, ()))
        ]
        if used and will_break(module, star):
            words = ", ".join(used)
            fix = Fix("import Python's again", partial(_restore_builtins, module.statement(star), words))
            yield Finding(star, f"this import now hides Python's {words}", fix)


def _restore_builtins(statement: ast.stmt, words: str, edit: Editor) -> None:
    edit.insert_after(statement, f"from builtins import {words}")


def _rewrite(module: Module, node: ast.expr, name: str) -> Fix | None:
    if name == "numpy.NINF":
        return Fix("use -np.inf", partial(_negative_infinity, node))
    match module.parent(node):
        case ast.Subscript() as cast if name == "numpy.cast" and (call := module.call_of(cast)):
            return Fix("use astype", partial(_as_type, call, cast))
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


def _as_type(call: ast.Call, cast: ast.Subscript, edit: Editor) -> None:
    edit.replace(cast, edit.name("numpy.asarray", call))
    edit.insert(edit.module.span(call)[1], f".astype({edit.module.text(cast.slice)})")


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
