"""Writes the Keras tables from real installs.

    python -m scripts.tables.generate_keras --tf1 PYTHON --tf2 PYTHON --early PYTHON...

The first interpreter has TensorFlow 1.15 and Keras 2.2.4, and the second current TensorFlow and tf_keras. The early
ones have TensorFlow 1.15 too, each with an older Keras, newest first.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tf2migrate.api.keras_table import Api

HERE = Path(__file__).parent
TABLES = HERE.parents[1] / "tf2migrate" / "api"
Names = dict[str, dict[str, Any]]
# What to probe: the interpreter, the package, whether its private modules count, and TF_USE_LEGACY_KERAS.
INSTALLS = {
    Api.OLD_STANDALONE: ("tf1", "keras", True, "0"),
    Api.EARLY: ("early", "keras", True, "0"),
    Api.OLD_TF: ("tf1", "tensorflow.keras", False, "0"),
    Api.OLD_PRIVATE: ("tf1", "tensorflow.python.keras", True, "0"),
    Api.KERAS2: ("tf2", "tf_keras", False, "1"),
    Api.KERAS2_V1: ("tf2", "tensorflow.compat.v1.keras", False, "1"),
    Api.KERAS2_SOURCE: ("tf2", "tf_keras.src", True, "1"),
    Api.KERAS3: ("tf2", "keras", False, "0"),
    Api.KERAS3_TF: ("tf2", "tensorflow.keras", False, "0"),
    Api.PRIVATE: ("tf2", "tensorflow.python.keras", True, "0"),
}
PUBLIC = (Api.KERAS3, Api.KERAS3_TF, Api.KERAS2, Api.KERAS2_V1)
OLD = (Api.OLD_STANDALONE, Api.OLD_TF, Api.OLD_PRIVATE, Api.KERAS2, Api.KERAS2_V1, Api.EARLY)
SIGNED = (Api.OLD_STANDALONE, Api.OLD_TF, Api.KERAS2, Api.KERAS3_TF)
WITH_MEMBERS = (Api.OLD_STANDALONE, Api.KERAS3)
# The same thing under a new name, which identity within one install can't show.
RENAMED = {
    "backend.lesser": "backend.less",
    "backend.lesser_equal": "backend.less_equal",
    "engine.Network": "Model",
    "engine.network.Network": "Model",
    "engine.topology.Container": "Model",
    "engine.topology.Network": "Model",
    "initializers.normal": "initializers.RandomNormal",
    "initializers.uniform": "initializers.RandomUniform",
    **{
        f"{package}.Atrous{spelling}{rank}D": f"layers.Conv{rank}D"
        for package in ("layers", "layers.convolutional", "legacy.layers")
        for spelling in ("Conv", "Convolution")
        for rank in "12"
    },
    "objectives": "losses",
    "regularizers.WeightRegularizer": "regularizers.L1L2",
    "regularizers.activity_l1": "regularizers.l1",
    "regularizers.activity_l1l2": "regularizers.l1_l2",
    "regularizers.activity_l2": "regularizers.l2",
    "regularizers.l1l2": "regularizers.l1_l2",
    "utils.visualize_util": "utils",
    "utils.visualize_util.plot": "utils.plot_model",
}
# Keras 1.2 has these, and can't import them with a current pydot.
NOT_IMPORTABLE = {"utils.visualize_util": "module", "utils.visualize_util.plot": "callable"}


def probe(python: str, api: Api, folder: Path, label: str = "") -> dict[str, Any]:
    _, package, private, legacy = INSTALLS[api]
    output = folder / f"{api.name}{label}.json"
    if not output.exists():
        command = [python, "-I", str(HERE / "probe_keras.py"), package, str(output), *["--private"] * private]
        command += ["--members"] * (api in WITH_MEMBERS)
        subprocess.run(command, env={**os.environ, "TF_USE_LEGACY_KERAS": legacy}, check=True, capture_output=True)
    return json.loads(output.read_text())


def probe_early(pythons: list[str], folder: Path) -> dict[str, Any]:
    """Several releases as one install, in which the newest that has a name speaks for it."""
    releases = [probe(python, Api.EARLY, folder, str(index)) for index, python in enumerate(pythons)]
    names = {
        name: entry | {"id": (release["version"], entry["id"])}
        for release in reversed(releases)
        for name, entry in release["names"].items()
        # What a module only imported for itself would be taken for the meaning of names in a star import.
        if entry["is_own"] or (entry["kind"] != "module" and (name.count(".") == 1 or name.startswith("engine.")))
    }
    names |= {name: {"id": name, "kind": kind} for name, kind in NOT_IMPORTABLE.items()}
    return {"version": " and ".join(release["version"] for release in releases), "names": names}


class Homes:
    """The public name that serves best for each old one."""

    def __init__(self, installs: dict[Api, Names]) -> None:
        self._installs = installs
        self._synonyms: dict[tuple[Api, int], list[str]] = {}
        self._in_source: dict[str, list[str]] = {}
        for name in installs[Api.KERAS2_SOURCE]:
            self._in_source.setdefault(name.rpartition(".")[2].lstrip("_"), []).append(name)
        for api in OLD:
            for name, entry in installs[api].items():
                self._synonyms.setdefault((api, entry["id"]), []).append(name)

    def of(self, name: str) -> str:
        if name in RENAMED:
            return RENAMED[name]
        leaf = name.rpartition(".")[2]
        entries = [(api, self._installs[api][name]) for api in OLD if name in self._installs[api]]
        entries = entries[:-1] if entries[1:] and entries[-1][0] is Api.EARLY else entries
        same = {name, *(other for api, entry in entries for other in self._synonyms[api, entry["id"]])}
        # A name that Keras 2 still has keeps it, unless Keras 3 has the same object elsewhere.
        for apis in (PUBLIC[:2], PUBLIC[2:3], PUBLIC[3:]):
            public = [other for other in same if any(other in self._installs[api] for api in apis)]
            if public:
                return min(public, key=lambda other: self._distance(name, leaf, other))
        if entries[0][1]["kind"] == "module":
            package = name.partition(".")[0]
            return package if package in ("layers", "utils", "backend", "callbacks") else ""
        return ""

    def in_source(self, name: str) -> str:
        """Where Keras 2's source has a private helper: one of that name, and with the same parameters first."""
        old = self._installs[Api.OLD_STANDALONE].get(name) or self._installs[Api.EARLY].get(name) or {}
        wanted = _named(old.get("parameters"))
        source = self._installs[Api.KERAS2_SOURCE]
        alike = [
            other
            for other in self._in_source.get(name.rpartition(".")[2].lstrip("_"), ())
            if old.get("parameters")
            and source[other].get("parameters")
            and _named(source[other]["parameters"])[: len(wanted)] == wanted
            and source[other]["is_own"]
        ]
        return alike[0] if len(alike) == 1 else ""

    def _distance(self, name: str, leaf: str, other: str) -> tuple[object, ...]:
        package, other_leaf = name.partition(".")[0], other.rpartition(".")[2]
        in_both = other in self._installs[Api.KERAS2] and other in self._installs[Api.KERAS3]
        spelled_alike = other_leaf.lower() == leaf.lower()
        return other != name, other_leaf != leaf, not spelled_alike, not in_both, not other.startswith(package), other


def _named(parameters: list[str] | None) -> list[str]:
    return [word.partition("=")[0] for word in parameters or () if word[0] != "*"]


def name_rows(installs: dict[Api, Names]) -> Iterator[tuple[str, ...]]:
    homes = Homes(installs)
    only_early = installs[Api.EARLY].keys() - installs[Api.OLD_STANDALONE].keys()
    old = {name for api in OLD for name in installs[api]}
    for name in old | installs[Api.KERAS3_TF].keys() | installs[Api.KERAS3].keys():
        having = [api for api in INSTALLS if name in installs[api] and (api is not Api.EARLY or name in only_early)]
        home = homes.of(name) if name in old else name
        kind = installs[having[0]][name]["kind"]
        row = name, kind, "".join(api.value for api in having), "=" if home == name else home or "-"
        source = "" if home or Api.KERAS2_SOURCE in having else homes.in_source(name)
        yield (*row, source) if source else row


def signature_rows(installs: dict[Api, Names]) -> Iterator[tuple[str, ...]]:
    for name, entry in installs[Api.KERAS3_TF].items():
        words = [installs[api].get(name, {}).get("parameters") for api in SIGNED]
        if entry["kind"] != "module" and words[-1] and any(old and old != words[-1] for old in words):
            yield name, *(" ".join(each or ["-"]).replace("=...", "=") for each in words)


def write(file_name: str, header: str, rows: Iterator[tuple[str, ...]]) -> None:
    (TABLES / file_name).write_text("\n".join([header, *sorted(map("\t".join, rows)), ""]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tf1", required=True)
    parser.add_argument("--tf2", required=True)
    parser.add_argument("--early", required=True, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the probes' answers between runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        found = {Api.EARLY: probe_early(args.early, folder)}
        found |= {api: probe(getattr(args, INSTALLS[api][0]), api, folder) for api in INSTALLS if api not in found}
    installs = {api: each["names"] for api, each in found.items()}
    versions = ", ".join(f"{INSTALLS[api][1]} {found[api]['version']}" for api in (Api.EARLY, *SIGNED[:3], Api.KERAS3))
    stamp = f"# Written by generate_keras.py from {versions}. Columns: name, "
    write("keras_names.tsv", stamp + "kind, installs that have it, public home, private home.", name_rows(installs))
    write("keras_signatures.tsv", stamp + "parameters in each of those.", signature_rows(installs))
    old, new = (set(found[api]["members"]) for api in WITH_MEMBERS)
    write("keras_members.tsv", stamp + "of an attribute that Keras 3 lacks.", ((name,) for name in old - new))


if __name__ == "__main__":
    main()
