"""StopIteration used to end the generator that it passed through, and since Python 3.7 is a RuntimeError."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit import layout
from tf2migrate.facts.libraries.builtin_names import builtin_calls
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import last_word, value_of, words_in

_MESSAGE = "a StopIteration here no longer ends the generator, but raises RuntimeError"
_CATCHERS = {"StopIteration", "Exception", "BaseException"}


@rule("TFM332", "generator-stop")
def check(module: Module) -> Iterator[Finding]:
    generators = set(map(module.function, module.nodes(ast.Yield, ast.YieldFrom)))
    stops = [*_raises(module), *_exhausted(module)] if generators else []
    ending: dict[ast.stmt, None] = {}
    for stop in stops:
        function = module.function(stop)
        if function is None or _is_caught(module, stop):
            continue
        if function in generators:
            ending[module.statement(stop)] = None
        elif getattr(function, "name", "next").strip("_") != "next":
            stops += [call for home, call in flow.callers(module, function) if home is module and call not in stops]
    for statement in (each for each in ending if will_break(module, each)):
        if isinstance(statement, ast.Raise):
            code = " ".join(["return", *map(module.text, getattr(statement.exc, "args", [])[:1])])
            fix = Fix("return", partial(Editor.replace_statement, statement=statement, code=code))
            yield Finding(statement, _MESSAGE, fix)
        elif hasattr(statement, "body") or not (
            layout.starts_line(module, statement) and layout.ends_line(module, statement)
        ):
            yield Finding(statement, _MESSAGE, why_no_fix="catch StopIteration around this, and return")
        else:
            yield Finding(statement, _MESSAGE, Fix("catch it and return", partial(_catch, statement)))


def _raises(module: Module) -> list[ast.AST]:
    statements = (module.statement(word) for word in module.index.loads.get("StopIteration", ()))
    raises = [each for each in statements if isinstance(each, ast.Raise)]
    return [each for each in raises if last_word(getattr(each.exc, "func", each.exc)) == "StopIteration"]


def _exhausted(module: Module) -> Iterator[ast.AST]:
    """`next` of an `iter(...)`, in a loop that only its end can stop."""
    for call in builtin_calls(module, "next"):
        loop = module.enclosing(call, ast.While)
        if len(call.args) != 1 or loop is None or not isinstance(loop.test, ast.Constant):
            continue
        is_left = any(isinstance(node, ast.Break | ast.Return) for node in ast.walk(loop))
        if not is_left and value_of(module, call.args[0]) in builtin_calls(module, "iter"):
            yield call


def _is_caught(module: Module, node: ast.AST) -> bool:
    function = module.function(node)
    for outer in module.ancestors(node):
        if outer is function:
            break
        if not isinstance(outer, ast.Try) or not any(module.contains(each, node) for each in outer.body):
            continue
        if any(not each.type or words_in(each.type) & _CATCHERS for each in outer.handlers):
            return True
    return False


def _catch(statement: ast.stmt, edit: Editor) -> None:
    start, end = edit.module.span(statement)
    has_long_text = any(
        isinstance(node, ast.Constant) and node.end_lineno != node.lineno for node in ast.walk(statement)
    )
    edit.insert(start, f"try:\n{layout.indentation(edit.module, statement)}{edit.indent}")
    for line in () if has_long_text else re.compile(r"\n(?=.)").finditer(edit.module.source.text, start, end):
        edit.insert(line.end(), edit.indent)
    edit.insert_after(statement, "except StopIteration:\n    return")
    edit.claim(statement)
