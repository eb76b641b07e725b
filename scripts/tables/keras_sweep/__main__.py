"""Writes keras_results.tsv: what each Keras name gives on today's versions, against the one that it came from.

    python -m scripts.tables.keras_sweep --tf1 PYTHON --tf2 PYTHON --keep FOLDER

The first interpreter has TensorFlow 1.15 and Keras 2.2.4, and the second current TensorFlow and tf_keras. Each probe
that differs is also migrated and run again, which is how the table knows what `fix` repairs.
"""

from __future__ import annotations

import argparse
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scripts.tables.generate_keras import TABLES, probe
from scripts.tables.keras_sweep.catalog import catalog
from scripts.tables.keras_sweep.installs import Outcome, is_same, outcomes
from scripts.tables.keras_sweep.migrated import Job, Migrated, migrate
from scripts.tables.keras_sweep.probes import Probe
from tf2migrate import support
from tf2migrate.api.keras_results import MOVES, Origin, Target, Verdict, stand_in_for
from tf2migrate.api.keras_table import Api

_INSTALL = {
    Origin.STANDALONE: "standalone",
    Origin.TF1: "tf1",
    Origin.KERAS2: "keras2",
    Target.KERAS3: "keras3",
    Target.KERAS2: "keras2",
    Target.GRAPH: "graph",
}
_TABLE = TABLES / "keras_results.tsv"
_NEEDS_A_GPU = re.compile("NHWC|NDHWC|CPU")
_UNEQUAL = (Verdict.DIFFERS, Verdict.RAISES)


class Sweep:
    def __init__(self, pythons: dict[str, str], folder: Path, only: str) -> None:
        self.pythons, self.folder = pythons, folder
        self.probes = [each for each in catalog(pythons, folder) if re.match(only, each.name)]
        self.kept = [line for line in _TABLE.read_text(encoding="utf-8").splitlines()[1:] if not re.match(only, line)]
        codes = [each.code for each in self.probes]
        training = [code for code in codes if "compile(" in code]
        self.found = {name: self.run(name, codes) for name in ("standalone", "tf1", "keras2", "keras3")}
        # Only `compile` and `fit` are other code in graph mode, where `fix` always takes the legacy optimizers.
        legacy = {code: re.sub(r"optimizers\.(?=[A-Z])", "optimizers.legacy.", code) for code in training}
        in_graph = self.run("graph", list(legacy.values()))
        self.found["graph"] = self.found["keras2"] | {code: in_graph[legacy[code]] for code in training}
        for code, again in self.run("standalone again", [code for code in training if ".fit" in code]).items():
            if code in codes and not is_same(again, self.found["standalone"][code]):
                self.found["standalone"][code] = {"error": "it disagrees with itself"}
        self.verdicts = {
            job: self.compare(job, self.found[_INSTALL[job.target]][job.code])
            for job in (Job(code, *move) for code in codes for move in MOVES)
        }

    def run(self, install: str, programs: list[str]) -> dict[str, Outcome]:
        return outcomes(install, programs, self.pythons, self.folder)

    def compare(self, job: Job, new: Outcome) -> Verdict:
        old = self.found[_INSTALL[job.origin]][job.code]
        # tf_keras ignores lr=, which the releases that programs were written for did not.
        if (
            "error" in old
            or (job.origin is Origin.KERAS2 and "(lr=" in job.code)
            or _NEEDS_A_GPU.search(new.get("error", ""))
        ):
            return Verdict.NOT_MEASURED
        return Verdict.RAISES if "error" in new else Verdict.EQUAL if is_same(old, new) else Verdict.DIFFERS

    def try_fixes(self) -> None:
        unequal = [job for job, verdict in self.verdicts.items() if verdict in _UNEQUAL]
        self.write(self.verdicts | dict.fromkeys(unequal, Verdict.FIXED))  # so that every repair is attempted
        # A stand-in serves all of a name's conditions, so it must also keep what was equal.
        replaced = {each.code for each in self.probes if stand_in_for(each.name)}
        equal = (job for job, verdict in self.verdicts.items() if verdict is Verdict.EQUAL)
        jobs = unequal + [job for job in equal if job.code in replaced and job.origin is Origin.STANDALONE]
        fixed = dict(zip(jobs, _migrated(jobs), strict=True))
        shutil.copytree(Path(support.__file__).parent, self.folder / "tf1_support", dirs_exist_ok=True)
        for target in Target:
            # An unedited probe that raised may still run, since it now has its own imports.
            worth = (job for job in jobs if fixed[job].was_edited or self.verdicts[job] is Verdict.RAISES)
            texts = {job: fixed[job].text for job in worth if job.target is target is fixed[job].target}
            found = self.run(_INSTALL[target], list(texts.values()))
            for job, text in texts.items():
                verdict, was_equal = self.compare(job, found[text]), self.verdicts[job] is Verdict.EQUAL
                self.verdicts[job] = Verdict.FIXED if verdict is Verdict.EQUAL and not was_equal else verdict
        self.write(self.verdicts)

    def silent(self) -> list[Job]:
        """The differences that `fix` neither repairs, nor reports, nor avoids by choosing another Keras."""
        left = [job for job, verdict in self.verdicts.items() if verdict in _UNEQUAL]
        pairs = zip(left, _migrated(left), strict=True)
        return [job for job, each in pairs if each.target is job.target and not each.has_finding]

    def write(self, verdicts: dict[Job, Verdict]) -> None:
        rows: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for each in self.probes:
            letters = "".join(verdicts[Job(each.code, *move)].value for move in MOVES)
            if letters.strip(Verdict.NOT_MEASURED.value):
                rows[each.name][letters].append(each.condition)
        lines = (
            "\t".join([name, *(f"{letters} {'; '.join(conditions)}" for letters, conditions in columns.items())])
            for name, columns in rows.items()
        )
        _TABLE.write_text("\n".join([self._stamp(), *sorted([*self.kept, *lines]), ""]), encoding="utf-8")

    def _stamp(self) -> str:
        installs = {"keras": Api.OLD_STANDALONE, "tf.keras": Api.OLD_TF, "tf_keras": Api.KERAS2, "Keras": Api.KERAS3}
        python = {api: self.pythons["tf1" if api.name.startswith("OLD") else "tf2"] for api in installs.values()}
        versions = ", ".join(
            f"{name} {probe(python[api], api, self.folder)['version']}" for name, api in installs.items()
        )
        return f"# Written by keras_sweep from {versions}. See keras_results.py for the columns."

    def counts(self, origin: Origin, target: Target) -> str:
        found = Counter(self.verdicts[Job(each.code, origin, target)] for each in self.probes)
        exists = sum("error" not in self.found[_INSTALL[origin]][each.code] for each in self.probes)
        measured = [found[Verdict.EQUAL], found[Verdict.FIXED], found[Verdict.DIFFERS] + found[Verdict.RAISES]]
        return " | ".join(map(str, ["", origin.value, target.value, *measured, exists - sum(measured), ""])).strip()


def _migrated(jobs: list[Job]) -> list[Migrated]:
    with ProcessPoolExecutor(1) as fresh:  # which reads the table as it is now
        return list(fresh.map(migrate, jobs, chunksize=50))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tf1", required=True)
    parser.add_argument("--tf2", required=True)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the probes' answers between runs")
    parser.add_argument("--only", default="", help="a pattern for the start of the names to measure; other rows stay")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sweep = Sweep({"tf1": args.tf1, "tf2": args.tf2}, (args.keep or Path(scratch)).resolve(), args.only)
        sweep.try_fixes()
    print("| From | To | Equal | Fixed | Not equal | Not measured |")
    print(*(sweep.counts(*move) for move in MOVES), sep="\n")
    titles: dict[str, Probe] = {each.code: each for each in sweep.probes}
    silent = sweep.silent()
    for job in silent:
        print(
            f"silent: {titles[job.code].name} ({titles[job.code].condition}), {job.origin.value} to {job.target.value}"
        )
    return int(bool(silent))


if __name__ == "__main__":
    sys.exit(main())
