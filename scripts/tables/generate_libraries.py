"""Writes the tables of what Python and the libraries around TensorFlow have dropped, from real installs.

    python -m scripts.tables.generate_libraries --old PY2017 PY2019 --current PY --newest-python PY --numpy-1 PY

Each is an interpreter: two with the libraries of TensorFlow 1's day (oldest first), one with today's, a bare one of
the newest Python, and one with the NumPy that TensorFlow 2.15 runs on.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from scripts.tables.probe_libraries import LIBRARIES
from tf2migrate.api import table

Names = dict[str, dict[str, Any]]
PROBE = Path(__file__).with_name("probe_libraries.py")
PRIVATE_NOW = ("numpy.core.", "numpy.lib.", "numpy.matlib.", "pandas.core.")
OUT = Path(table.__file__).parent


def probe(python: str, names: list[str] | None = None) -> tuple[str, Names]:
    with tempfile.TemporaryDirectory() as folder:
        out, asked = Path(folder, "out.json"), Path(folder, "names.json")
        asked.write_text(json.dumps(names))
        command = [python, str(PROBE), str(out), *([str(asked)] if names else [])]
        subprocess.run(command, check=True, cwd=folder, env={**os.environ, "MPLBACKEND": "Agg"})
        result = json.loads(out.read_text())
    return ", ".join(result["versions"]), result["names"]


def successors(old: Names, current: Names) -> dict[str, str]:
    """For each name that is gone, one that was the very same object and is still there."""
    by_object = defaultdict(list)
    for name, entry in old.items():
        if entry["kind"] != "member":
            # Unrelated constants share an object, and modules leak under any name, so these must share a name too.
            by_object[entry["id"], entry["kind"] != "function" and name.rpartition(".")[2]].append(name)
    found = {}
    for names in by_object.values():
        for name in (name for name in names if name not in current):
            root, last = name.partition(".")[0], name.rpartition(".")[2]
            homes = (root, "numpy") if root == "scipy" else (root,)
            left = [other for other in names if other in current and other.partition(".")[0] in homes]
            left = [other for other in left if not other.startswith(PRIVATE_NOW)]
            if left:
                found[name] = min(left, key=lambda each: (not each.endswith("." + last), each.count("."), each))
    return found


def name_rows(olds: list[Names], current: Names, numpy_1: Names) -> Iterator[list[str]]:
    moved = {name: new for old in olds for name, new in successors(old, current).items()}
    known = {name: entry for old in olds for name, entry in old.items()}
    for name in (name for name in known if name not in current and known[name]["kind"] != "member"):
        owner = name.rpartition(".")[0]
        # A row covers the names under it.
        if not owner or owner in current or name in moved or (name.startswith("numpy.") and owner in numpy_1):
            on_numpy_1 = "numpy1" if name.startswith("numpy.") and name in numpy_1 else ""
            yield [name, known[name]["kind"], moved.get(name, ""), on_numpy_1]


def member_rows(olds: list[Names], current: Names, numpy_1: Names) -> Iterator[list[str]]:
    owners = defaultdict(list)
    members = {name for old in olds for name, entry in old.items() if entry["kind"] == "member"}
    for owner, _, word in (name.rpartition(".") for name in sorted(members - set(current))):
        owners[word].append(owner)
    still_used = {name.rpartition(".")[2] for name in members if name in current}
    for word, classes in owners.items():
        on_numpy_1 = "numpy1" if f"numpy.ndarray.{word}" in numpy_1 else ""
        yield [word, " ".join(classes), "shared" if word in still_used else "", on_numpy_1]


def call_rows(olds: list[Names], current: Names) -> Iterator[list[str]]:
    for name in sorted(current):
        before = [old[name]["parameters"] for old in olds if name in old and old[name]["parameters"]]
        if not before or not current[name]["parameters"]:
            continue
        positional, keywords, takes_more, takes_any = current[name]["parameters"]
        dropped = {word for old in before for word in old[0] + old[1]} - {*positional, *keywords}
        # Only as far as every old version had the same order.
        orders = zip(*(old[0] for old in before if old[0] or not old[2]), strict=False)
        agreed = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, orders)]
        by_name = [] if takes_more else agreed[len(positional) :]
        if (dropped and not takes_any) or by_name:
            refused = [] if takes_any else sorted(dropped)
            yield [name, " ".join(refused), str(len(positional)), " ".join(by_name)]


def write(file_name: str, header: str, rows: Iterator[list[str]]) -> None:
    lines = sorted("\t".join(row) for row in rows)
    (OUT / file_name).write_text("\n".join([f"# {header}", *lines, ""]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--old", nargs="+", required=True)
    for option in ("--current", "--newest-python", "--numpy-1"):
        parser.add_argument(option, required=True)
    args = parser.parse_args()
    old_versions, olds = zip(*map(probe, args.old), strict=True)
    names = sorted({prefix for old in olds for name in old for prefix in table.prefixes(name)})
    versions, current = probe(args.current, names)
    newest_version, newest = probe(args.newest_python, names)
    current = {name: entry for name, entry in current.items() if name.startswith(LIBRARIES) or name in newest}
    _, numpy_1 = probe(args.numpy_1, [name for name in names if name.startswith("numpy")])
    origin = f"Written by generate_libraries.py from ({') and ('.join(old_versions)}) against ({versions})"
    origin += f" and {newest_version}. Columns: name,"
    columns = "kind, a name of the same object that is left, whether NumPy 1.26 has it"
    write("library_names.tsv", f"{origin} {columns}.", name_rows(list(olds), current, numpy_1))
    columns = "the classes that lost it, whether another class has it, whether NumPy 1.26 has it"
    write("library_members.tsv", f"{origin} {columns}.", member_rows(list(olds), current, numpy_1))
    columns = "refused keywords, positional parameters now, the former ones after those"
    write("library_calls.tsv", f"{origin} {columns}.", call_rows(list(olds), current))


if __name__ == "__main__":
    main()
