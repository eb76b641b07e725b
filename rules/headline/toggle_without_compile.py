"""`fit` and `train_on_batch` ignore a change of `.trainable` made after the model first trained."""

from collections.abc import Iterator
from functools import partial

from tf2migrate.edit import retrace
from tf2migrate.facts.era.dialect import runs_in_graph
from tf2migrate.facts.toggles.toggles import problems
from tf2migrate.rule import Finding, Fix, Module, rule

from ._stale_traces import ONLY_COMPILE, whereabouts


@rule("TFM143", "toggle-without-compile")
def check(module: Module) -> Iterator[Finding]:
    found = module.memo(problems)
    for began, toggle in found.stale_fits.values() if found else ():
        if began.module is not module:
            continue
        at = toggle.node if toggle.module is module else began.node
        message = (
            f"the model has already trained when `.trainable` changes{whereabouts(module, toggle)}, "
            "and isn't compiled again, so training ignores the change"
        )
        if runs_in_graph(module):
            yield Finding(at, message, why_no_fix=ONLY_COMPILE)
        else:
            fix = Fix(
                "have training follow the flags", partial(retrace.follow_toggles, began.node), changes_results=True
            )
            yield Finding(at, message, fix)
