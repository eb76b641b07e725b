"""What became of each Keras name. Names are relative to the Keras package; `generate_keras.py` writes the tables."""

from __future__ import annotations

from enum import Enum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tf2migrate.api.signature import Signature
from tf2migrate.api.table import Table, prefixes


class Api(Enum):
    EARLY = "e"  # keras 1.2, 2.0 or 2.1, and not 2.2.4
    OLD_STANDALONE = "k"  # keras 2.2.4
    OLD_TF = "t"  # tf.keras of 1.15
    OLD_PRIVATE = "p"  # tensorflow.python.keras of 1.15
    KERAS2 = "2"  # tf_keras, which has the API of Keras 2.15
    KERAS2_V1 = "1"  # tf.compat.v1.keras on Keras 2
    KERAS2_SOURCE = "s"  # tf_keras.src
    KERAS3 = "3"
    KERAS3_TF = "T"  # tf.keras on Keras 3, which keeps many old names
    PRIVATE = "P"  # the stale tensorflow.python.keras that TF2 still ships


class Entry(NamedTuple):
    name: str
    is_module: bool
    installs: str
    home: str | None  # the public name of the same thing
    source: str = ""  # where tf_keras.src has it, if that is under another name

    def is_in(self, *apis: Api) -> bool:
        return any(api.value in self.installs for api in apis)


NAMES = Table("keras_names.tsv")
_SIGNATURES = Table("keras_signatures.tsv")
_SIGNED = (Api.OLD_STANDALONE, Api.OLD_TF, Api.KERAS2, Api.KERAS3_TF)
_ROOT = Entry("", True, "".join(api.value for api in Api), "")
# Private packages of Keras 2.3 to 2.14, which no probed install has, and where their classes are public.
_LATER_PACKAGES = {"optimizer_v1": "optimizers", "optimizer_v2": "optimizers", "engine": "layers"}


@cache
def exact(name: str) -> Entry | None:
    row = NAMES.get(name) if name else None
    if row is None:
        return None if name else _ROOT
    kind, installs, home, *source = row
    return Entry(name, kind == "module", installs, {"=": name, "-": None}.get(home, home), *source)


@cache
def lookup(name: str) -> Entry | None:
    """The entry for `name`, or for the class or function that it is an attribute of. None if it is unknown."""
    if found := exact(name):
        return found
    known = next(filter(None, map(exact, prefixes(name))), _ROOT)
    if not known.is_module:
        return known
    package, leaf = name.partition(".")[0], name.rpartition(".")[2]
    rest = name.removeprefix(known.name).lstrip(".")
    if known.home and known.home != known.name and (moved := exact(f"{known.home}.{rest}")):
        return moved._replace(name=name, installs="")
    is_private_path = name.count(".") > 1 and not any(map(is_public, list(prefixes(name))[1:-1]))
    moved = exact(f"{_LATER_PACKAGES.get(package, package)}.{leaf}") if is_private_path else None
    return moved._replace(name=name, installs="") if moved and moved.is_in(Api.KERAS2) else None


@cache
def lost_members() -> list[str]:
    """What standalone Keras's models, layers, optimizers and callbacks had, and Keras 3's lack."""
    return Path(__file__).with_name("keras_members.tsv").read_text(encoding="utf-8").splitlines()[1:]


def is_public(name: str) -> bool:
    entry = exact(name)
    return entry is not None and entry.is_in(Api.KERAS2, Api.KERAS2_V1, Api.KERAS3, Api.KERAS3_TF)


@cache
def home(name: str) -> str:
    """The public spelling of a name: `layers.Dense` for `layers.core.Dense`. The name itself if it has none."""
    entry = lookup(name)
    return entry.home + name.removeprefix(entry.name) if entry and entry.home else name


@cache
def signature(name: str, api: Api) -> Signature | None:
    """None where the parameters are the same in every Keras, or that Keras lacks the name."""
    row = _SIGNATURES.get(name)
    words = row[_SIGNED.index(api)] if row else "-"
    return None if words == "-" else Signature.of(words.replace("=", "=...").split())
