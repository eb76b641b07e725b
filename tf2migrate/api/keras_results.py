"""Whether each Keras name still gives the results that it gave. `scripts/tables/keras_sweep` writes the table."""

from __future__ import annotations

from enum import Enum
from functools import cache

from tf2migrate.api import support_modules
from tf2migrate.api.table import Table


class Origin(Enum):
    STANDALONE = "standalone Keras 2.2"
    TF1 = "TF1's tf.keras"
    KERAS2 = "Keras 2"


class Target(Enum):
    KERAS3 = "Keras 3"
    KERAS2 = "tf_keras"
    GRAPH = "tf_keras in graph mode"


class Verdict(Enum):
    EQUAL = "="
    FIXED = "f"  # equal once `fix` has run
    DIFFERS = "x"
    RAISES = "!"
    NOT_MEASURED = "-"


MOVES = (
    *((origin, target) for origin in (Origin.STANDALONE, Origin.TF1) for target in Target),
    (Origin.KERAS2, Target.KERAS3),
)
# After the name, each column has one verdict for each move, and then the conditions that they hold under.
RESULTS = Table("keras_results.tsv")
# A name that one of these support modules offers takes the place of Keras's.
_STAND_INS = {
    "backend": ("keras_backend",),
    "callbacks": ("keras_callbacks",),
    "layers": ("keras_layers", "keras_batch_norm"),
    "losses": ("keras_losses",),
    "metrics": ("keras_losses",),
    "preprocessing.image": ("keras_images",),
}


@cache
def verdicts(name: str, origin: Origin, target: Target) -> dict[str, Verdict]:
    """By condition. A name that the origin lacked is taken from the next Keras that had it."""
    columns = [column.split(" ", 1) for column in RESULTS.get(name) or ()]
    for later in list(Origin)[list(Origin).index(origin) :]:
        index = MOVES.index((later, target)) if (later, target) in MOVES else None
        found = {
            condition: Verdict(letters[index])
            for letters, conditions in columns
            if index is not None and letters[index] != Verdict.NOT_MEASURED.value
            for condition in conditions.split("; ")
        }
        if found:
            return found
    return {}


def stand_in_for(name: str) -> str | None:
    family, _, leaf = name.rpartition(".")
    offered = (f"{support_modules.PACKAGE}.{home}.{leaf}" for home in _STAND_INS.get(family, ()))
    return next(filter(support_modules.offers, offered), None)
