"""A call of pandas gives another result, because a default has changed."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant, dotted, has_star_arguments, last_word

_IS_PATTERN = re.compile(r"[\\\[\](){}.*+?|^$]")


@rule("TFM329", "pandas-default")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls("pandas.get_dummies"):
        if not argument(call, "dtype") and not has_star_arguments(call) and will_break(module, call):
            fix = Fix("pass its old dtype", lambda edit, call=call: _add(call, f"dtype={edit.string('uint8')}", edit))  # type: ignore[misc]
            yield Finding(call, "get_dummies gave numbers, and now gives booleans", fix)
    for call in module.method_calls("replace"):
        is_of_series = last_word(getattr(call.func, "value", None)) == "str" and dotted(call.func) != "str.replace"
        pattern = argument(call, "pat", 0) if is_of_series and not argument(call, "regex") else None
        if pattern and (flag := _regex_flag(module, pattern)) and will_break(module, call):
            fix = Fix(f"pass regex={flag}", partial(_add, call, f"regex={flag}"))
            yield Finding(call, "str.replace took this for a regular expression, and now takes it literally", fix)


def _regex_flag(module: Module, pattern: ast.expr) -> str | None:
    """One character was always taken literally."""
    text = constant(module, pattern)
    if isinstance(text, str):
        return "True" if len(text) > 1 and _IS_PATTERN.search(text) else None
    return f"len(str({name})) > 1" if (name := dotted(pattern)) else "True"


def _add(call: ast.Call, text: str, edit: Editor) -> None:
    edit.add_argument(call, text)
