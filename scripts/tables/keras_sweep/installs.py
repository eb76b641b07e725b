"""Running probes on the installed versions of Keras, and comparing what they give."""

from __future__ import annotations

import json
import math
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

Outcome = dict[str, Any]  # has "result" or "error"
RESTORES = "keras_insides.restore()"  # changes Keras for the rest of the process, so such programs run last
_BENCH = Path(__file__).with_name("bench.py")


class Install(NamedTuple):
    interpreter: str  # the command line's option that names it
    legacy: str  # TF_USE_LEGACY_KERAS
    mode: tuple[str, ...] = ()


INSTALLS = {
    "standalone": Install("tf1", "0", ("standalone",)),
    "standalone again": Install("tf1", "0", ("standalone",)),
    "tf1": Install("tf1", "0"),
    "keras3": Install("tf2", "0"),
    "keras2": Install("tf2", "1"),
    "graph": Install("tf2", "1", ("graph",)),
}


def outcomes(name: str, programs: Iterable[str], pythons: dict[str, str], folder: Path) -> dict[str, Outcome]:
    """What each program gives on one install. Those that `folder` has answers for are not run again."""
    install, results, jobs = INSTALLS[name], folder / f"{name}.jsonl", folder / "jobs.json"
    results.touch()

    def known() -> dict[str, Outcome]:
        return dict(map(json.loads, results.read_text().splitlines()))

    wanted = sorted(dict.fromkeys(programs), key=lambda program: RESTORES in program)
    while True:
        found = known()
        missing = [program for program in wanted if program not in found]
        if not missing:
            return found
        jobs.write_text(json.dumps(missing))
        command = [pythons[install.interpreter], str(_BENCH), str(jobs), str(results), *install.mode]
        settings = {"TF_USE_LEGACY_KERAS": install.legacy, "PYTHONPATH": str(folder), "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True, check=False)
        if done.returncode > 0:
            raise RuntimeError(done.stderr[-2000:])
        if done.returncode:  # some arguments make TensorFlow abort
            found = known()
            with results.open("a") as file:
                culprit = next(program for program in missing if program not in found)
                print(json.dumps([culprit, {"error": "the process died"}]), file=file)


def is_same(old: Any, new: Any, tolerance: float = 2e-5) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        if "about" in old:  # statistics of random draws, the deviation first
            return old["shape"] == new["shape"] and is_same(old["about"], new["about"], old["about"][0] * 0.08 + 1e-9)
        return old.keys() == new.keys() and all(is_same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(is_same(a, b, tolerance) for a, b in zip(old, new, strict=True))
    if isinstance(old, int | float) and isinstance(new, int | float):
        return math.isclose(old, new, rel_tol=1e-3, abs_tol=tolerance) or (math.isnan(old) and math.isnan(new))
    return bool(old == new)
