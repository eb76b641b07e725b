"""`tf2migrate cache`."""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.report.terminal import Line, byte_size, show
from tf2migrate.verify.reference.original import need_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--remove", nargs="+", metavar="NAME", help="remove these, by their names in the list")
    add("--clear", action="store_true", help="remove everything")


def run(args: argparse.Namespace, settings: Settings) -> int:
    need_extra()
    from tf2migrate.verify.reference import store

    if not (args.remove or args.clear):
        show(_listing(), sys.stdout)
        return 0
    present = list(dict.fromkeys(entry.name for entry in store.entries()))
    present += [store.DOWNLOADS] if (store.cache_folder() / store.DOWNLOADS).exists() else []
    if missing := [name for name in args.remove or () if name not in present]:
        raise UsageError(f"the cache has no {missing[0]!r}; `tf2migrate cache` lists the names")
    removed = {name: store.remove(name) for name in args.remove or present}
    lines = [f"Removed {name}." if done else f"Kept {name}: a run is using it." for name, done in removed.items()]
    show(([line] for line in lines or ["The cache is empty."]), sys.stdout)
    return 0 if all(removed.values()) else 2


def _listing() -> Iterator[Line]:
    from tf2migrate.verify.reference import store

    yield [(str(store.cache_folder()), "bold")]
    for name, folder, built, last_used in store.entries():
        state = time.strftime("last used %Y-%m-%d", time.localtime(last_used)) if built else "unfinished"
        yield [(f"  {name:<10}", "bold cyan"), f"  {_size(folder):>8}  {state}"]
        if built:
            yield [f"      Python {built.python}", *(f", {each} {number}" for each, number in built.packages.items())]
            yield [(f"      {store.python_in(folder)}", "dim")]
    if (downloads := store.cache_folder() / store.DOWNLOADS).exists():
        yield [(f"  {store.DOWNLOADS:<10}", "bold cyan"), f"  {_size(downloads):>8}  conda packages, for later builds"]
    elif not store.entries():
        yield ["  The cache is empty. `tf2migrate verify --tf1 SCRIPT` fills it."]


def _size(folder: Path) -> str:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return byte_size(sum(os.lstat(path).st_size for path in paths if os.path.lexists(path)))
