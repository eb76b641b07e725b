"""Every probe, for the names that the installed versions of Keras really have."""

from __future__ import annotations

from pathlib import Path

from scripts.tables.generate_keras import INSTALLS, probe
from scripts.tables.keras_sweep import probes
from scripts.tables.keras_sweep.probes import Probe
from tf2migrate.api.keras_table import Api, home

_OLD = (Api.OLD_STANDALONE, Api.OLD_TF, Api.KERAS2)


def catalog(pythons: dict[str, str], folder: Path) -> list[Probe]:
    installs = [probe(pythons[INSTALLS[api][0]], api, folder)["names"] for api in (*_OLD, Api.KERAS3_TF)]
    signatures: dict[str, list[str]] = {}
    for names in installs[:-1]:
        for name, entry in names.items():
            if entry["kind"] == "callable" and _is_own_name(name):
                words = signatures.setdefault(name, [])
                known = [word.removesuffix("=...") for word in words]
                more = [word for word in entry["parameters"] or () if word.removesuffix("=...") not in known]
                words += [word for word in more if not known or "=" in word]
    # Names of one object share their programs, which then run once.
    first_names: dict[tuple[int | None, ...], str] = {}
    found = {}
    for each in (*probes.generated(signatures), *probes.written()):
        identity = tuple(names.get(each.name, {}).get("id") for names in installs)
        first = first_names.setdefault(identity, each.name) if each.name in signatures else each.name
        found[each.name, each.condition] = each._replace(code=each.code.replace(f".{each.name}(", f".{first}("))
    return list(found.values())


def _is_own_name(name: str) -> bool:
    """Not `layers.core.Dense` or `optimizers.adam`, which the fix respells."""
    return name.count(".") == 1 + ("schedules" in name) and home(name) == name
