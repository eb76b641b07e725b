"""Examples and labels are zipped into one array, which NumPy now refuses if their shapes differ."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.programs import program_uses
from tf2migrate.semantic.values import dotted


@rule("TFM308", "ragged-array")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls("numpy.array"):
        if len(call.args) != 1 or call.keywords or not isinstance(call.args[0], ast.Name | ast.Call):
            continue
        made = flow.origins(module, call.args[0]) if program_uses(module, "zip") else ()
        if any(_is_zipped_examples(*site) for site in made) and will_break(module, call):
            message = "NumPy made an array of objects from pairs of unlike shapes, and now raises ValueError"
            yield Finding(call, message, Fix("fall back to dtype=object", partial(_use_fallback, call)))


def _is_zipped_examples(module: Module, value: ast.expr) -> bool:
    """`list(zip(x, y))`, in a module that takes such pairs apart again with `zip(*batch)`."""
    match value:
        case ast.Call(func=ast.Name(id="list"), args=[ast.Call(func=zipper, args=[_, _, *_])]) if (
            dotted(zipper) == "zip"
        ):
            calls = filter(None, map(module.call_of, module.index.loads["zip"]))
            return any(isinstance(item, ast.Starred) for call in calls for item in call.args)
    return False


def _use_fallback(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("tf1_support.ragged.array", call))
