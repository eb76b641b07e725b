"""A NumPy number is turned into text with repr, which now gives `np.float32(0.5)` for `0.5`."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.imports import last_of_imports
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.libraries.builtin_names import builtin_calls
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.facts.libraries.numpy_scalars import holds_numpy_number
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, value_of

_CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?([^%])")
_CONTAINERS = (ast.List, ast.Tuple, ast.Dict, ast.ListComp)


@rule("TFM321", "numpy-scalar-text")
def check(module: Module) -> Iterator[Finding]:
    if module.settings.target_version == "2.15" or any(
        argument(call, "legacy") for call in module.calls("numpy.set_printoptions")
    ):
        return
    for value in _represented(module):
        if dialect_of(module) is not Dialect.TF2 and will_break(module, value) and holds_numpy_number(module, value):
            message = "NumPy 2 writes a number here as np.float32(0.5), where it used to write 0.5"
            yield Finding(value, message, Fix("ask NumPy for its old way", partial(_print_as_before, value)))
            return


def _represented(module: Module) -> Iterator[ast.expr]:
    """What is given to repr, by itself or as the item of a container. A printed list is only for the eye."""
    yield from (call.args[0] for call in builtin_calls(module, "repr") if call.args)
    for call in builtin_calls(module, "str"):
        if call.args and isinstance(value_of(module, call.args[0]), _CONTAINERS):
            yield call.args[0]
    for node in module.nodes(ast.BinOp):
        match node:
            case ast.BinOp(left=ast.Constant(value=str() as text), op=ast.Mod(), right=right) if "%r" in text:
                values = right.elts if isinstance(right, ast.Tuple) else [right]
                kinds = _CONVERSION.findall(text.replace("%%", ""))
                yield from (value for kind, value in zip(kinds, values, strict=False) if kind == "r")
    for field in module.nodes(ast.FormattedValue):
        if field.conversion == ord("r") and "!r" in module.text(module.statement(field)):  # `{x=}` is for the eye too
            yield field.value


def _print_as_before(value: ast.expr, edit: Editor) -> None:
    module = edit.module
    holder = next(statement for statement in module.tree.body if module.contains(statement, value))
    earlier = module.tree.body[: module.tree.body.index(holder)]
    imports = [statement for statement in earlier if isinstance(statement, ast.Import | ast.ImportFrom)]
    if not imports:
        edit.insert_before(holder, f"{edit.name('numpy', holder)}.set_printoptions(legacy={edit.string('1.25')})")
        return
    last = last_of_imports(module, imports[-1])
    following = module.tree.body[module.tree.body.index(last) + 1]
    edit.insert_after(last, f"\n{edit.name('numpy', following)}.set_printoptions(legacy={edit.string('1.25')})")
