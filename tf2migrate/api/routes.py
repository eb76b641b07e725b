"""Where a name that current TensorFlow lacks can be had instead, and what to do when it can't."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

from tf2migrate.api import support_modules
from tf2migrate.api.signature import Signature
from tf2migrate.api.table import SYMBOLS, Status, Table, lookup, prefixes

CONTRIB = Table("contrib.tsv")
PRIVATE = Table("private.tsv")
PRIVATE_EARLY = Table("private_early.tsv")
SIGNATURES = Table("signatures.tsv")
PROBABILITY = "tensorflow_probability"
_GRAPH_TRANSFORMS = "tensorflow.tools.graph_transforms"
_PRIVATE_PACKAGES = ("tensorflow.python.", "tensorflow.core.")


class Loss(Enum):
    """Why a name doesn't work."""

    CONTRIB = "contrib"  # tensorflow.examples and the graph transform tool too
    ESTIMATOR = "estimator"
    REMOVED = "removed"  # any other public name of 1.15
    UNKNOWN = "unknown"  # 1.15 didn't have it either
    PRIVATE = "private"
    APART = "apart"  # private, and now a stale copy of the public class that it was


@cache
def overrides() -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    return tomllib.loads(Path(__file__).with_name("overrides.toml").read_text(encoding="utf-8"))


def overridden(section: str, name: str) -> Iterator[tuple[Any, str]]:
    """The section's entries for the name and its prefixes, longest first, each with the rest of the name."""
    entries = overrides()[section]
    for prefix in prefixes(name):
        if (key := prefix.removeprefix("tensorflow.")) in entries:
            yield entries[key], name[len(prefix) :]


def _private_row(name: str, version: str) -> tuple[str, str] | None:
    """The state of the name, and what replaces it."""
    for prefix in prefixes(name):
        if row := PRIVATE.get(prefix) or PRIVATE_EARLY.get(prefix):
            state, replacement = row[2 if version == "2.15" else 1], row[3]
            return state, replacement and f"tensorflow.{replacement}{name[len(prefix) :]}"
    return None


@cache
def loss(name: str, version: str) -> Loss | None:
    if name.startswith(_PRIVATE_PACKAGES):
        state, _ = _private_row(name, version) or ("kept", "")
        return {"gone": Loss.PRIVATE, "apart": Loss.APART}.get(state)
    if name.startswith(_GRAPH_TRANSFORMS):
        return Loss.CONTRIB
    symbol = lookup(name, version)
    if symbol is None:
        return None
    if symbol.status is Status.GONE:
        if symbol.name in ("tensorflow.contrib", "tensorflow.examples"):
            return Loss.CONTRIB
        return Loss.ESTIMATOR if name.startswith("tensorflow.estimator") else Loss.REMOVED
    is_beyond = symbol.is_module and symbol.name != name and not name[len(symbol.name) :].startswith("._")
    is_listed = symbol.status is not Status.V2_ONLY and (symbol.name == "tensorflow" or SYMBOLS.has_under(symbol.name))
    return Loss.UNKNOWN if is_beyond and is_listed else None


def kind(name: str) -> str | None:
    """Module, class, function or value, for a name of TensorFlow 1.15."""
    if (
        name.startswith(("tensorflow.examples", "tensorflow.contrib.keras", _GRAPH_TRANSFORMS))
        or name == "tensorflow.contrib"
    ):
        return "module" if name.rpartition(".")[2] in overrides()["untabulated_modules"] else None
    row = CONTRIB.get(name) if name.startswith("tensorflow.contrib.") else SYMBOLS.get(name)
    row = row or PRIVATE.get(name) or PRIVATE_EARLY.get(name)
    return row[0] if row else None


def spellings(name: str) -> list[str]:
    """The name, then its other names in TensorFlow 1.15."""
    found = [name]
    for prefix in prefixes(name) if name.startswith("tensorflow.contrib.") else ():
        last, rest = prefix.rpartition(".")[2], name[len(prefix) :]
        for other in (CONTRIB.get(prefix) or ["", ""])[1].split():
            found.append("tensorflow." + (other + last if other.endswith(".") else other).lstrip(".") + rest)
    return list(dict.fromkeys(found))


def exists(name: str, version: str) -> bool:
    if name.startswith(support_modules.PACKAGE):
        return support_modules.offers(name)
    if name.startswith(PROBABILITY):
        return support_modules.PACKAGES.get(".".join(name.split(".")[:3])) is not None
    if name.startswith("tensorboard."):
        return ".".join(name.split(".")[:4]) in overrides()["in_tensorboard"]
    if (symbol := lookup(name)) and symbol.is_module and name.startswith(symbol.name + "._"):
        return False
    return loss(name, version) is None and not name.startswith("tensorflow.python.keras")


def distance(target: str) -> int:
    """0 for TensorFlow's own names, 1 for a support module's, 2 for TensorFlow Probability's."""
    return 1 if target.startswith(support_modules.PACKAGE) else 2 if target.startswith(PROBABILITY) else 0


def _candidates(name: str, version: str) -> Iterator[str]:
    names = spellings(name)
    private = [other for other in names if other.startswith(_PRIVATE_PACKAGES)]
    replacements = [row[1] for other in private if (row := _private_row(other, version)) and row[1]]
    names += replacements
    renamed = [target + rest for other in names for target, rest in overridden("renames", other)]
    names = [*renamed, *names]
    yield from renamed
    yield from (other for other in names if not other.startswith(_PRIVATE_PACKAGES))
    listed = [
        target + rest for other in names for targets, rest in overridden("namespaces", other) for target in targets
    ]
    yield from sorted(listed, key=lambda target: (distance(target), distance(target) and target.count(".")))
    allowed = (*_PRIVATE_PACKAGES, *(f"tensorflow.{prefix}" for prefix in overrides()["private_routes"]))
    if name.replace(".python.tfe.", ".").startswith(allowed):
        yield from (other for other in names if other.startswith(_PRIVATE_PACKAGES))


@cache
def routes(name: str, version: str) -> tuple[str, ...]:
    """The names that do the same, best first: TensorFlow's own, a support module's, a package's, a private one."""
    return tuple(dict.fromkeys(target for target in _candidates(name, version) if exists(target, version)))


def advice(name: str, version: str) -> str:
    """What a person can do about a name with no route."""
    if version != "2.15" and not loss(name, "2.15") and not name.startswith(_PRIVATE_PACKAGES):
        fallback = "TensorFlow 2.15 still has it: use --target-version 2.15"
    elif version != "2.15" and routes(name, "2.15"):
        fallback = f"TensorFlow 2.15 still has it as {short(routes(name, '2.15')[0])}: use --target-version 2.15"
    else:
        fallback = ""
    found = [entry for other in spellings(name) for entry in overridden("advice", other)]
    text, rest = min(found, key=lambda entry: entry[1].count("."))
    return text if not fallback else fallback if rest else f"{text}. {fallback}"


def short(name: str) -> str:
    return "tf" + name.removeprefix("tensorflow") if name.startswith("tensorflow.") else name


def stand_ins(module: str, version: str) -> tuple[str, ...]:
    """The modules that can take the place of a lost one. The last has the most names."""
    for name in spellings(module):
        listed = overrides()["namespaces"].get(name.removeprefix("tensorflow."), ())
        if found := tuple(target for target in listed if exists(target, version)):
            return found
    return routes(module, version)[:1]


def former_name(name: str) -> str | None:
    """The contrib or Estimator name that a name in a support module, or in TensorFlow Probability, stands for."""
    for old, targets in overrides()["namespaces"].items():
        for target in targets:
            if name.startswith(target + ".") and kind(former := f"tensorflow.{old}{name[len(target) :]}"):
                return former
    return None


def can_import(name: str) -> bool:
    """Whether `from a.b import c` gives `a.b.c`."""
    owner = name.rpartition(".")[0]
    if name.startswith(support_modules.PACKAGE):
        return support_modules.is_module(owner)
    if name.startswith(("tensorflow.keras", "tensorboard.", *_PRIVATE_PACKAGES)):
        return owner.islower()
    # Importing from rnn_cell loads a stale copy of the cells, and puts it in place of the real ones.
    is_core_module = owner == "tensorflow" or (kind(owner) == "module" and owner != "tensorflow.nn.rnn_cell")
    return owner == PROBABILITY or is_core_module


@cache
def changed_signature(name: str, version: str) -> tuple[Signature, Signature] | None:
    """The old and the new parameters of something that no longer takes every call that it took."""
    if name.startswith(PROBABILITY):
        columns = (support_modules.PACKAGES.get(name) or [])[1:]
    else:
        columns = SIGNATURES.get(name) or [] if name.startswith("tensorflow.") else []
    if not columns:
        return None
    return Signature.of(columns[0].split(", ")), Signature.of(columns[-1 if version == "2.15" else 1].split(", "))
