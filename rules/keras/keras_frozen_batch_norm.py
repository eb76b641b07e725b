"""A frozen BatchNormalization used the batch's statistics in TF1 training, and uses the moving ones on TF2."""

from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_imports import spell
from tf2migrate.facts.keras.keras_batch_norm import BATCH_NORM, frozen_by_flag, frozen_in_tf1, frozen_untrained
from tf2migrate.facts.keras.keras_version import is_keras2
from tf2migrate.facts.models.keras_uses import V1_KERAS, Use
from tf2migrate.rule import Editor, Finding, Fix, Module, doubts, rule

_MODE_CHANGED = "while frozen, this layer normalized by the training batch on TF1; TF2 uses its moving statistics"


@rule("TFM425", "keras-frozen-batch-norm")
def check(module: Module) -> Iterator[Finding]:
    in_tf1 = frozen_in_tf1(module)
    certain = in_tf1 or frozen_untrained(module)
    for use in () if certain else frozen_by_flag(module):
        if use.root != V1_KERAS:
            yield from doubts(module, use.node, _MODE_CHANGED)
    for use in certain:
        if in_tf1:
            message = _MODE_CHANGED
        else:
            message = (
                "this layer is frozen before it has statistics, and nothing loads any: on TF2 it does nothing,"
                " where TF1 normalized by the training batch"
            )
        if not is_keras2(module, use):
            yield Finding(
                use.node, message, why_no_fix="Keras 3 has no such mode; make the layer trainable, or remove it"
            )
        elif use.root != V1_KERAS:
            yield Finding(
                use.node, message, Fix("use compat.v1's layer", partial(_use_v1, use), changes_results=not in_tf1)
            )


def _use_v1(use: Use, edit: Editor) -> None:
    edit.replace(use.node, spell(edit, f"{V1_KERAS}.{BATCH_NORM}", use.node))
