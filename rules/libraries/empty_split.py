"""`re.split` has a pattern that can match nothing, and so now splits between all characters."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument

_ONE_CLASS = r"(?:\\[a-zA-Z]|\[[^]]+\]|[ ,])"
# `(\W+)?` and `\s*`, which matched as `(\W+)` and `\s+` do.
_OPTIONAL = re.compile(rf"\({_ONE_CLASS}\+\)(\?)|\(?{_ONE_CLASS}(\*)\)?")


@rule("TFM324", "empty-split")
def check(module: Module) -> Iterator[Finding]:
    patterns = [argument(call, "pattern", 0) for call in module.calls("re.split")]
    patterns += [argument(call, "pattern", 0) for call in module.calls("re.compile") if _only_splits(module, call)]
    for pattern in patterns:
        match = _OPTIONAL.fullmatch(str(pattern.value)) if isinstance(pattern, ast.Constant) else None
        if pattern and match and will_break(module, pattern):
            fix = Fix("make it match at least one character", partial(_require, pattern, match[1] or match[2]))
            yield Finding(pattern, "until Python 3.7, split passed over this pattern's empty matches", fix)


def _only_splits(module: Module, compiled: ast.Call) -> bool:
    holders = (home.parent(use) for home, use in flow.copies(module, compiled))
    return {holder.attr for holder in holders if isinstance(holder, ast.Attribute)} == {"split"}


def _require(pattern: ast.expr, repeat: str, edit: Editor) -> None:
    at = edit.module.source.text.rindex(repeat, *edit.module.span(pattern))
    edit.replace_range(at, at + 1, "+" if repeat == "*" else "")
