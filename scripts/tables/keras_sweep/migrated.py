"""A probe as a program of its era, and what `fix` makes of it."""

from __future__ import annotations

import hashlib
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from scripts.tables.keras_sweep.installs import RESTORES
from tf2migrate.api.keras_results import Origin, Target
from tf2migrate.config import Settings
from tf2migrate.facts.keras import keras2_causes
from tf2migrate.run import migration

_IMPORTS = {
    Origin.STANDALONE: "import keras\nimport tensorflow as tf\n",
    Origin.TF1: "import tensorflow as tf\nfrom tensorflow import keras\n",
    Origin.KERAS2: "import tensorflow as tf\nfrom tensorflow import keras\n",
}
# Never called: these lines only show the era, and leave the program no other target.
_SHOWS = {
    Origin.STANDALONE: "tf.set_random_seed(1)",
    Origin.TF1: "tf.set_random_seed(1)",
    Origin.KERAS2: "keras.optimizers.SGD(lr=1.0)",
    Target.KERAS3: "pass",
    Target.KERAS2: "keras.layers.InputLayer(input_shape=(1,)).output_shape",
    Target.GRAPH: "keras.backend.placeholder()",
}
# What bench.py does for a probe, where a real program would show it.
_IN_BENCH = {
    "mask=True": "keras.layers.Masking()",
    "(2, 5, 6, 4": "keras.layers.Cropping2D()",
    "(6, 2, 2, 3": "keras.layers.Cropping2D()",
}
_PROBE_STARTS = "# probe\n"


class Job(NamedTuple):
    code: str
    origin: Origin
    target: Target


class Migrated(NamedTuple):
    text: str
    target: Target
    was_edited: bool
    has_finding: bool


def migrate(job: Job) -> Migrated:
    shown = [_SHOWS[job.origin], _SHOWS[job.target], *(line for sign, line in _IN_BENCH.items() if sign in job.code)]
    head = _IMPORTS[job.origin] + "\n    ".join(["def never():", *shown]) + f"\n{_PROBE_STARTS}"
    # A probe's own code is what is being measured, so it must not choose the target.
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(keras2_causes, "unmeasured", lambda _: iter(())):
        path = Path(folder).resolve() / "probe.py"
        path.write_text(f"{head}{job.code}\n")
        plan = migration.plan(
            [path], Settings(path.parent, from_version=None if job.origin is Origin.KERAS2 else "tf1")
        )
    text = plan.files[path].after.decode()
    target = Target.GRAPH if "disable_v2" in text else Target.KERAS2 if "TF_USE_LEGACY" in text else Target.KERAS3
    # Answers are kept by their program's text, which so has to change with the support modules.
    copied = hashlib.sha256(b"".join(change.after for change in plan.changes if change.path != path)).hexdigest()
    was_edited = text.partition(_PROBE_STARTS)[2].strip() != job.code.strip() or RESTORES in text
    return Migrated(f"{text}# {copied}\n", target, was_edited, bool(plan.remaining))
