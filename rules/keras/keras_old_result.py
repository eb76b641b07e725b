"""Part of an old Keras program computes something else now, and a small change brings its results back."""

from collections.abc import Iterator

from tf2migrate.api.keras_results import Verdict
from tf2migrate.facts.keras.keras_differences import differences, origin_of
from tf2migrate.facts.keras.keras_target import target_of
from tf2migrate.rule import Finding, Module, rule

from ._repairs import repair


@rule("TFM429", "keras-old-result")
def check(module: Module) -> Iterator[Finding]:
    if origin_of(module) is None:
        return
    target, seen = target_of(module), set()
    for each in differences(module, target):
        fix = repair(module, each) if each.verdict is Verdict.FIXED else None
        if fix and (each.site.node, fix.title) not in seen:
            seen.add((each.site.node, fix.title))
            message = f"{each.what} doesn't do on {target.value} what it did on {each.origin.value}"
            yield Finding(each.site.node, message, fix)
