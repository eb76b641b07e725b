"""Writes the API tables from real TensorFlow installs.

    python -m scripts.tables.generate --tf1 PYTHON --tf215 PYTHON --tf2 PYTHON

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

from scripts.tables.derive import Names, Observations, Row, takes_old_calls
from tf2migrate.api.table import in_compat_v1

HERE = Path(__file__).parent
TABLES = HERE.parents[1] / "tf2migrate" / "api"
PACKAGES = [
    ("tensorflow.contrib.slim", "tf_slim"),
    ("tensorflow.contrib.distributions", "tensorflow_probability.distributions"),
    ("tensorflow.contrib.distributions.bijectors", "tensorflow_probability.bijectors"),
]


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
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode:
                raise SystemExit(f"the probe failed under {self.python}:\n{done.stderr[-2000:]}")
        return json.loads(output.read_text())

    def resolve(self, names: Iterable[str]) -> dict[str, Any]:
        asked, text = self.folder / f"{self.label}-asked.json", json.dumps(sorted(set(names)))
        if not asked.exists() or asked.read_text() != text:
            (self.folder / f"{self.label}-names.json").unlink(missing_ok=True)
            asked.write_text(text)
        return self.probe("names", str(asked))


def write(name: str, stamp: str, columns: str, rows: Iterable[Row], author: str = "generate.py") -> None:
    lines = sorted({"\t".join(row).removeprefix("tensorflow.") for row in rows})
    (TABLES / name).write_text("\n".join([f"# Written by {author} from {stamp}. Columns: {columns}.", *lines, ""]))


def package_names(contrib: Names) -> list[str]:
    """Each contrib name as the package that took it over would spell it."""
    return [
        package + name.removeprefix(namespace)
        for namespace, package in PACKAGES
        for name in contrib
        if (name + ".").startswith(namespace + ".") and ".python" not in name.removeprefix(namespace)
    ]


def package_rows(seen: Observations) -> Iterator[Row]:
    for namespace, package in PACKAGES:
        for name, new in seen.on_keras2.items():
            old = seen.offered_contrib.get(namespace + name.removeprefix(package))
            if old and name in seen.on_215 and name.startswith(package):
                changed = [] if takes_old_calls(old, new) else [old["parameters"], new["parameters"]]
                yield name, new["kind"], *map(", ".join, changed)


def generate(tf1: Install, tf215: Install, tf2: Install) -> None:
    old, current = tf1.probe("everything"), tf2.probe("everything")
    public = [*old["public"], *map(in_compat_v1, old["public"])]
    everything = [*public, *old["private"], *current["private"], *package_names(old["contrib"])]
    middle = tf215.resolve(everything)
    seen = Observations(
        public=old["public"],
        contrib=old["contrib"],
        private=old["private"],
        current_public=current["public"],
        current_compat_v1=current["compat"],
        current_private=current["private"],
        on_current=tf2.resolve(public)["names"],
        on_keras2=Install(tf2.python, "keras2", tf2.folder, legacy_keras=True).resolve(everything)["names"],
        on_215=middle["names"],
    )
    stamp = f"TensorFlow {old['version']}, {middle['version']} and {current['version']}"
    write("symbols.tsv", stamp, "name, kind, status on 2.22, status on 2.15", seen.symbol_rows())
    write("contrib.tsv", stamp, "name, kind, other 1.15 names of the same object", seen.contrib_rows())
    write("private.tsv", stamp, "name, kind, state on 2.22, state on 2.15, replacement", seen.private_rows())
    write("signatures.tsv", stamp, "name, parameters on 1.15, on 2.22, on 2.15 if different", seen.signature_rows())
    write("packages.tsv", stamp, "name, kind, and if they differ its old and new parameters", package_rows(seen))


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
