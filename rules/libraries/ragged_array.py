"""Things of unlike shapes are made into one array, which NumPy now refuses."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.facts.models.phrases import says
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import call_receiving, dotted, last_word

_FALLBACK = "tf1_support.ragged.array"
_MESSAGE = "NumPy made an array of objects from items of unlike shapes, and now raises ValueError"
_TITLE = "fall back to dtype=object"
_REWARD = re.compile(r"r|rewards?|done|terminal")


@rule("TFM308", "ragged-array", first_look_settles=True)
def check(module: Module) -> Iterator[Finding]:
    calls = [call for call in module.calls("numpy.array") if len(call.args) == 1 and not call.keywords]
    project = module.project
    # There are far fewer zips than arrays, so they are followed first.
    zipping = project.mentioning(project.graph.circle(module.path), "zip(*") if calls else ()
    is_reached = any(module.path in (project.fact(path, _files_reached) or ()) for path in zipping)
    for call in calls if calls and will_break(module, module.tree) else ():
        is_zipped = is_reached and any(_is_zipped_examples(*site) for site in flow.origins(module, call.args[0]))
        if (is_zipped or _has_ragged_rows(module, call.args[0])) and will_break(module, call):
            yield Finding(call, _MESSAGE, Fix(_TITLE, partial(_use_fallback, call)))
    yield from _weights(module)


def _weights(module: Module) -> Iterator[Finding]:
    """A model's kernels and biases."""
    made = [call for call in module.method_calls("get_weights") if will_break(module, call)]
    for use in dict.fromkeys(use for call in made for home, use in flow.copies(module, call) if home is module):
        call = call_receiving(module, use)
        if not call or call.args[-1:] != [use]:
            continue
        if module.called(call) in ("numpy.array", "numpy.asarray") and not call.keywords:
            yield Finding(call, _MESSAGE, Fix(_TITLE, partial(_use_fallback, call)))
        elif module.called(call) == "numpy.save":
            yield Finding(use, _MESSAGE, Fix(_TITLE, partial(_through_fallback, use)))


def _has_ragged_rows(module: Module, rows: ast.expr) -> bool:
    """The words of sentences, or the steps of a replay memory."""
    if not module.memo(_may_have_ragged_rows):
        return False
    for home, row in flow.sources(module, rows, flow.EACH).sites:
        row = row.args[0] if home.called(row) == "numpy.array" and row.args else row  # type: ignore[attr-defined]
        if isinstance(row, ast.Call) and not row.args and last_word(row.func) == "split":
            return True
        if len(parts := getattr(row, "elts", ())) > 3 and any(_REWARD.fullmatch(last_word(each)) for each in parts):
            return True
    return False


def _may_have_ragged_rows(module: Module) -> bool:
    return says(module, "reward", "rewards", "done", "memory") or any(
        not call.args for call in module.method_calls("split")
    )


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
    edit.replace(call.func, edit.name(_FALLBACK, call))


def _through_fallback(value: ast.expr, edit: Editor) -> None:
    edit.wrap(value, edit.name(_FALLBACK, value) + "(", ")")
