"""Part of an old Keras program computes something else now, and a small change brings its results back."""

from collections.abc import Iterator

from tf2migrate.api.keras_results import Origin, Verdict
from tf2migrate.facts.keras.keras_differences import differences, differences_if_tf1, origin_of
from tf2migrate.facts.keras.keras_target import target_of
from tf2migrate.rule import Finding, Module, doubts, rule

from ._repairs import repair


@rule("TFM429", "keras-old-result")
def check(module: Module) -> Iterator[Finding]:
    origin = origin_of(module)
    if origin is None:
        return
    if origin is Origin.KERAS2 and (first := next(differences_if_tf1(module, target_of(module)), None)):
        yield from doubts(module, first.site.node, f"{first.what} gave other results on {first.origin.value}")
    target, seen = target_of(module), set()
    for each in differences(module, target):
        fix = repair(module, each) if each.verdict is Verdict.FIXED else None
        if fix and (each.site.node, fix.title) not in seen:
            seen.add((each.site.node, fix.title))
            message = f"{each.what} doesn't do on {target.value} what it did on {each.origin.value}"
            yield Finding(each.site.node, message, fix)
