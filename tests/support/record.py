"""Record what the programs in programs/ give on TensorFlow 1.15.

TF2MIGRATE_TF1_PYTHON=... python -m tests.support.record [NAME ...]
"""

import json
import math
import os
import sys
import tempfile
from pathlib import Path

from tests.warm_python import WarmPython

HERE = Path(__file__).resolve().parent
PROGRAMS = {path.stem: path for path in sorted((HERE / "programs").glob("*.py")) if path.stem != "recording"}
TOLERANCE = 2e-4


def run(python, name):
    """The program's records by label. It runs in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        result = python.run(folder, PROGRAMS[name])
    if result.returncode:
        raise RuntimeError(f"{name} failed:\n{result.stderr[-4000:]}")
    return parse(result.stdout)


def parse(output):
    pairs = [json.loads(line.removeprefix("RECORD ")) for line in output.splitlines() if line.startswith("RECORD ")]
    labels = [label for label, _ in pairs]
    if repeated := {label for label in labels if labels.count(label) > 1}:
        raise ValueError(f"labels recorded twice: {sorted(repeated)}")
    return dict(pairs)


def recorded(name):
    return json.loads((HERE / "recorded" / f"{name}.json").read_text())


def same(got, want):
    if isinstance(want, dict):
        return isinstance(got, dict) and got.keys() == want.keys() and all(same(got[key], want[key]) for key in want)
    if isinstance(want, list):
        return isinstance(got, list) and len(got) == len(want) and all(map(same, got, want))
    if isinstance(want, float) and isinstance(got, float):
        both_nan = math.isnan(got) and math.isnan(want)
        return both_nan or math.isclose(got, want, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 10)
    return type(got) is type(want) and got == want


def differences(got, want):
    return [
        f"{label}\n   here: {got.get(label, 'missing')}\n   1.15: {want.get(label, 'missing')}"
        for label in {**want, **got}
        if label not in got or label not in want or not same(got[label], want[label])
    ]


def save(name, records):
    lines = [f"{json.dumps(label)}: {json.dumps(value)}" for label, value in records.items()]
    (HERE / "recorded" / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    tf1 = WarmPython(os.environ["TF2MIGRATE_TF1_PYTHON"])
    for program in sys.argv[1:] or PROGRAMS:
        save(program, run(tf1, program))
