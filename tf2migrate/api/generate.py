"""Writes the API tables from real TensorFlow installs.

    python -m tf2migrate.api.generate --tf1 PYTHON --tf215 PYTHON --tf2 PYTHON

The TF2 interpreters need tf_slim and tensorflow_probability, and the newer one tf_keras.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tf2migrate.api.table import Status, in_compat_v1

HERE = Path(__file__).parent
Names = dict[str, dict[str, Any]]
Row = tuple[str, ...]


@dataclass
class Install:
    """One interpreter; `folder` keeps what it answered, so that a rerun asks only what is new."""

    python: str
    label: str
    folder: Path
    legacy_keras: bool = False

    def probe(self, what: str, *arguments: str) -> dict[str, Any]:
        output = self.folder / f"{self.label}-{what}.json"
        if not output.exists():
            environment = {**os.environ, "TF_USE_LEGACY_KERAS": str(int(self.legacy_keras))}
            command = [self.python, "-I", "-W", "ignore", str(HERE / "probe.py"), str(output), what, *arguments]
            subprocess.run(command, env=environment, check=True, capture_output=True)
        return json.loads(output.read_text())

    def resolve(self, names: Iterable[str]) -> dict[str, Any]:
        asked, text = self.folder / f"{self.label}-asked.json", json.dumps(sorted(set(names)))
        if not asked.exists() or asked.read_text() != text:
            (self.folder / f"{self.label}-names.json").unlink(missing_ok=True)
            asked.write_text(text)
        return self.probe("names", str(asked))


def status_of(name: str, found: Names, with_keras2: Names) -> Status:
    old, new = found.get(in_compat_v1(name)), found.get(name)
    if old is None or (name in ("tensorflow.layers", "tensorflow.nn.rnn_cell") and found is not with_keras2):
        return Status.KERAS2 if in_compat_v1(name) in with_keras2 else Status.GONE
    if new is None:
        return Status.V1_ONLY
    return Status.SAME if old.get("inner") == new.get("inner") else Status.CHANGED


def symbol_rows(old: Names, current: dict[str, Any], keras2: Names, tf215: Names) -> Iterator[Row]:
    for name, found in old.items():
        yield name, found["kind"], status_of(name, current["names"], keras2).value, status_of(name, tf215, tf215).value
    for name, found in current["public"].items():
        owner = name.rpartition(".")[0]
        if name not in old and (owner in old or owner == "tensorflow"):
            yield name, found["kind"], Status.V2_ONLY.value, Status.V2_ONLY.value


def write(name: str, stamp: str, columns: str, rows: Iterable[Row]) -> None:
    lines = sorted("\t".join(row).removeprefix("tensorflow.") for row in rows)
    (HERE / name).write_text("\n".join([f"# Written by generate.py from {stamp}. Columns: {columns}.", *lines, ""]))


def generate(tf1: Install, tf215: Install, tf2: Install) -> None:
    old = tf1.probe("public")
    public: Names = old["public"]
    asked = [*public, *map(in_compat_v1, public)]
    current, middle = tf2.resolve(asked), tf215.resolve(asked)
    keras2 = Install(tf2.python, "keras2", tf2.folder, legacy_keras=True).resolve(map(in_compat_v1, public))["names"]
    stamp = f"TensorFlow {old['version']}, {middle['version']} and {current['version']}"
    rows = symbol_rows(public, current, keras2, middle["names"])
    write("symbols.tsv", stamp, "name, kind, status on 2.22, status on 2.15", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for version in ("tf1", "tf215", "tf2"):
        parser.add_argument(f"--{version}", required=True, metavar="PYTHON")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the probes' answers here and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        generate(*(Install(getattr(arguments, version), version, folder) for version in ("tf1", "tf215", "tf2")))


if __name__ == "__main__":
    main()
