"""Examples and labels are zipped into one array, which NumPy now refuses if their shapes differ."""

import ast
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import call_receiving, dotted


@rule("TFM308", "ragged-array")
def check(module: Module) -> Iterator[Finding]:
    calls = [call for call in module.calls("numpy.array") if len(call.args) == 1 and not call.keywords]
    project = module.project
    # There are far fewer zips than arrays, so they are followed first.
    zipping = project.mentioning(project.graph.circle(module.path), "zip(*") if calls else ()
    for call in calls if any(module.path in (project.fact(path, _files_reached) or ()) for path in zipping) else ():
        if any(_is_zipped_examples(*site) for site in flow.origins(module, call.args[0])) and will_break(module, call):
            message = "NumPy made an array of objects from pairs of unlike shapes, and now raises ValueError"
            yield Finding(call, message, Fix("fall back to dtype=object", partial(_use_fallback, call)))


def _files_reached(module: Module) -> set[Path]:
    """Those where the pairs that this module zips become an array."""
    lists = filter(None, map(module.call_of, module.index.loads.get("list", ())))
    sites = (site for made in lists if _is_zipped_examples(module, made) for site in flow.copies(module, made))
    return {home.path for home, node in sites if home.called(call_receiving(home, node)) == "numpy.array"}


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
