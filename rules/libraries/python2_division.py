"""`/` rounded down between integers in Python 2, and `round` took halves away from zero."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.builtin_names import builtin_calls, has_future
from tf2migrate.facts.libraries.library_guards import has_python2_meaning
from tf2migrate.facts.libraries.number_kinds import Kind, kind_of
from tf2migrate.facts.libraries.python_version import ran_on_python2
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module, Stage, rule

Division = ast.BinOp | ast.AugAssign
_TAKE_INTEGERS = ("range", "xrange")


@rule("TFM314", "python2-division", Stage.PYTHON2)
def check(module: Module) -> Iterator[Finding]:
    operations: list[Division] = [*module.nodes(ast.BinOp), *module.nodes(ast.AugAssign)]
    divisions = [] if has_future(module, "division") else [n for n in operations if isinstance(n.op, ast.Div)]
    for node in divisions if divisions and ran_on_python2(module) else ():
        # To the flow, the statement `a /= b` stands for the value that `a` had before it.
        left, right = _operands(node)
        kinds = {kind_of(module, left if isinstance(node, ast.BinOp) else node), kind_of(module, right)}
        if Kind.FLOAT in kinds or not has_python2_meaning(module, node):
            continue
        if kinds == {Kind.INTEGER} or _must_be_integer(module, node):
            yield Finding(node, "in Python 2 this division rounded down", Fix("use //", partial(_floor, node)))
        else:
            fix = Fix("use py2.div, which looks at the values", partial(_by_value, node))
            yield Finding(node, "in Python 2 this division rounded down if both sides were integers", fix)
    for call in builtin_calls(module, "round"):
        if len(call.args) == 1 and not call.keywords and has_python2_meaning(module, call):
            message = "in Python 2 this gave a float, and rounded halves away from zero"
            yield Finding(call, message, Fix("use py2.round", partial(_round, call)))


def _operands(node: Division) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def _must_be_integer(module: Module, node: ast.AST) -> bool:
    """Whether a float would have been an error here."""
    parent = module.parent(node)
    while isinstance(parent, ast.UnaryOp) or (
        isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub | ast.Mult)
    ):
        parent = module.parent(parent)
    return isinstance(parent, ast.Slice) or parent in builtin_calls(module, *_TAKE_INTEGERS)


def _operator(module: Module, node: Division) -> int:
    """The offset of the slash. Only brackets, space and comments lie between it and the left operand."""
    text, offset = module.source.text, module.span(_operands(node)[0])[1]
    while text[offset] != "/":
        offset = text.index("\n", offset) if text[offset] == "#" else offset + 1
    return offset


def _floor(node: Division, edit: Editor) -> None:
    slash = _operator(edit.module, node)
    edit.replace_range(slash, slash + 1, "//")


def _by_value(node: Division, edit: Editor) -> None:
    module, text = edit.module, edit.module.source.text
    slash = _operator(module, node)
    start, end = module.span(node)
    if isinstance(node, ast.AugAssign):
        if any(isinstance(part, ast.Call) for part in ast.walk(node.target)):
            raise CannotFix("the target would be evaluated twice; write //= if both sides are integers")
        edit.replace_range(slash, slash + 1, "")
        value = end - len(text[slash + 2 : end].lstrip(" \t"))
        edit.insert(value, f"{edit.name('tf1_support.py2.idiv', node)}({module.text(node.target)}, ")
        edit.insert(end, ")")
        return
    before, after = start + len(text[start:slash].rstrip(" \t")), end - len(text[slash + 1 : end].lstrip(" \t"))
    starts_line = text[before - 1] == "\n"
    edit.replace_range(slash if starts_line else before, after, "," if text[after] == "\n" else ", ")
    edit.wrap(node, edit.name("tf1_support.py2.div", node) + "(", ")")


def _round(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("tf1_support.py2.round", call))
