"""Writes docs/coverage.md from the tables: python -m scripts.tables.coverage > docs/coverage.md"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from tf2migrate.api import routes
from tf2migrate.api.table import SYMBOLS, Status

TARGET = "2.22"
ROUTES = ("core", "support module", "TF Probability", "private module", "reported")
# Families whose public names are mostly what their modules happened to import.
_LEAKY = ("quantization", "specs", "testing", "grid_rnn")
_STATUSES = {
    Status.SAME: "is the same on TF2 | nothing needed",
    Status.CHANGED: "means something else on TF2 | `compat.v1`",
    Status.V1_ONLY: "is only in `compat.v1` | `compat.v1`",
    Status.KERAS2: "is in `compat.v1`, with Keras 2 | `compat.v1` and `tf_keras`",
    Status.GONE: "is gone | see below",
}
_INTRODUCTION = """\
# Coverage of TensorFlow 1.15's names

What `fix` does for each public function, class and constant, leaving out `tf.keras`. This page is generated from the
API tables with `python -m scripts.tables.coverage`; [Development](development.md#the-api-tables) says how those are
made.
"""


def route_of(name: str) -> str:
    found = routes.routes(name, TARGET)
    if not found:
        return "reported"
    return "private module" if found[0].startswith("tensorflow.python.") else ROUTES[routes.distance(found[0])]


def lost_names() -> dict[str, list[str]]:
    """The public names that 2.22 lacks, by family."""
    families = defaultdict(list)
    for name, (kind, status, _) in SYMBOLS.under("tensorflow"):
        if kind != "module" and status == Status.GONE.value:
            families["tf.estimator" if ".estimator." in name else "the rest of core"].append(name)
    for name, (kind, *_) in routes.CONTRIB.under("tensorflow.contrib"):
        _, _, family, *rest = name.split(".")
        if kind != "module" and len(rest) == 1 and not rest[0].startswith("_") and family not in _LEAKY:
            families[f"tf.contrib.{family}"].append(name)
    return dict(sorted(families.items()))


def lines() -> Iterator[str]:
    yield _INTRODUCTION
    rows = [row for _, row in SYMBOLS.under("tensorflow") if row[0] != "module"]
    yield from ("## Outside contrib", "", "| A name that | Route | Target 2.22 | Target 2.15 |", "|---|---|--:|--:|")
    for status, text in _STATUSES.items():
        yield f"| {text} | {' | '.join(str(sum(row[i] == status.value for row in rows)) for i in (1, 2))} |"
    families = lost_names()
    counts = {family: Counter(map(route_of, names)) for family, names in families.items()}
    yield from ("", "## What is gone on 2.22", "", "Each name is counted under the first route that has it.", "")
    yield from (f"| Family | {' | '.join(ROUTES)} |", "|---|" + "--:|" * len(ROUTES))
    served = [family for family, count in counts.items() if set(count) != {"reported"} or "core" in family]
    for family, count in [
        *((family, counts[family]) for family in served),
        ("**All**", sum(counts.values(), Counter())),
    ]:
        yield f"| {family} | {' | '.join(str(count[route] or '') for route in ROUTES)} |"
    others = ", ".join(family.rpartition(".")[2] for family in families if family not in served)
    yield from ("", f"The total includes the contrib families in which every name is reported: {others}.")
    yield from ("", "`tensorflow.examples.tutorials.mnist.input_data` has a support module too.")
    yield from ("", "## Reported names in the families above", "")
    for family in served:
        reported = [name.rpartition(".")[2] for name in families[family] if route_of(name) == "reported"]
        if reported:
            yield f"- **{family}**: {', '.join(f'`{name}`' for name in reported)}"


def page() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    print(page(), end="")
