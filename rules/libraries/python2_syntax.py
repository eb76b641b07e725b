"""Syntax that only Python 2 has, such as the print statement."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.builtin_names import print_statements
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.facts.libraries.python_version import ran_on_python2
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.source.python2 import Converted, conversion
from tf2migrate.source.text import splice


@rule("TFM313", "python2-syntax", Stage.PYTHON2)
def check(module: Module) -> Iterator[Finding]:
    if isinstance(module.source, Converted):
        first, *others = module.source.changed_offsets()
        line = module.source.text[first:].partition("\n")[0]
        more = f", here and on {len(others)} more line{'s' * (len(others) > 1)}" if others else ""
        # The module's text is the converted one already; `fix` only has to keep it.
        at = first + len(line) - len(line.lstrip()), first + len(line)
        yield Finding(at, f"Python 2 syntax{more}", Fix("convert it to Python 3", lambda edit: None))
    for statement in print_statements(module):
        is_bare = isinstance(statement.value, ast.Name)
        if ran_on_python2(module) if is_bare else will_break(module, statement):
            yield Finding(statement, "this is Python 2's print statement", Fix("call print", partial(_call, statement)))


def _call(statement: ast.Expr, edit: Editor) -> None:
    text = edit.module.text(statement)
    edits = conversion(text)
    if not edits:
        raise CannotFix("it is valid in neither Python; write it as one call")
    edit.replace(statement, splice(text, edits))
