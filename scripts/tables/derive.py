"""Turns what the probes saw into the rows of the tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tf2migrate.api.signature import Signature
from tf2migrate.api.table import Status, in_compat_v1

Described = dict[str, Any]
Names = dict[str, Described]
Row = tuple[str, ...]

LAZY_KERAS_MODULES = ("tensorflow.layers", "tensorflow.nn.rnn_cell")
# Keras has tables of its own, and nobody calls the generated fallbacks.
NOT_TABULATED = re.compile(r"^tensorflow\.(python|contrib)\.keras\.|_eager_fallback$|_pb2\._|_tensorflow_internal")


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def owner(name: str) -> str:
    return name.rpartition(".")[0]


def is_defined_at(name: str, found: Described) -> bool:
    return found["id"] == name if found["kind"] == "module" else found.get("home") == owner(name)


def identity(name: str, found: Described) -> tuple[Any, ...]:
    """Equal for two names of one thing. Unrelated constants can be one object, so theirs includes the name."""
    return (found["id"], last_part(name)) if found["kind"] == "value" else (found["id"],)


def by_identity(names: Names) -> dict[tuple[Any, ...], list[str]]:
    groups = defaultdict(list)
    for name, found in names.items():
        groups[identity(name, found)].append(name)
    return groups


def takes_old_calls(old: Described, new: Described) -> bool:
    if old.get("parameters") is None or new.get("parameters") is None:
        return True
    return Signature.of(new["parameters"]).takes_every_call_of(Signature.of(old["parameters"]))


def status_of(name: str, found: Names, with_keras2: Names) -> Status:
    old, new = found.get(in_compat_v1(name)), found.get(name)
    if old is None or (name in LAZY_KERAS_MODULES and found is not with_keras2):
        return Status.KERAS2 if in_compat_v1(name) in with_keras2 else Status.GONE
    if new is None:
        return Status.V1_ONLY
    return Status.SAME if old.get("inner") == new.get("inner") else Status.CHANGED


@dataclass
class Observations:
    public: Names  # these three are TensorFlow 1.15's
    contrib: Names
    private: Names
    current_public: Names  # these three are all that 2.22 has
    current_compat_v1: Names
    current_private: Names
    on_current: Names  # these three are the answers about names that were asked for
    on_keras2: Names
    on_215: Names

    def status(self, name: str) -> Status:
        return status_of(name, self.on_current, self.on_keras2)

    def symbol_rows(self) -> Iterator[Row]:
        for name, found in self.public.items():
            yield name, found["kind"], self.status(name).value, status_of(name, self.on_215, self.on_215).value
        for name, found in {**self.current_compat_v1, **self.current_public}.items():
            if name not in self.public and (owner(name) in self.public or owner(name) == "tensorflow"):
                status = Status.V2_ONLY if name in self.current_public else Status.V1_ONLY
                yield name, found["kind"], status.value, status.value

    @cached_property
    def _public_groups(self) -> dict[tuple[Any, ...], list[str]]:
        return by_identity(self.public)

    def public_name(self, name: str, found: Described) -> str:
        """The best public 1.15 name of the same thing, or the empty string."""

        def rank(other: str) -> tuple[Any, ...]:
            status = self.status(other)
            renamed = last_part(other) != last_part(name)
            return status is Status.GONE, ".raw_ops." in other, renamed, status is not Status.SAME, len(other), other

        return min(self._public_groups.get(identity(name, found), []), key=rank, default="")

    @cached_property
    def _current_definitions(self) -> dict[str, list[str]]:
        definitions = defaultdict(list)
        for name, found in self.current_private.items():
            if is_defined_at(name, found) and not NOT_TABULATED.search(name):
                definitions[last_part(name)].append(name)
        return definitions

    def new_home(self, name: str) -> str:
        """Where a private 1.15 definition moved: the one new place that has its name, its kind and its signature."""
        found = self.private[name]
        if found["kind"] == "module":
            return found["id"] if found["id"] != name and found["id"] in self.current_private else ""
        original = f"{found.get('home')}.{last_part(name)}"
        homes = [
            home
            for home in self._current_definitions[last_part(name)]
            if (home == original or home not in self.private)
            and self.current_private[home]["kind"] == found["kind"]
            and takes_old_calls(found, self.current_private[home])
        ]
        return original if original in homes else homes[0] if len(homes) == 1 else ""

    def _private_state(self, name: str, public: str, answers: Names) -> str:
        """`apart` is for a name that is still there, but no longer is the public object that it was."""
        if name not in answers:
            return "gone"
        now = answers.get(in_compat_v1(public)) if public else None
        is_layer = public.startswith(LAZY_KERAS_MODULES)
        return "apart" if is_layer and now and now.get("inner") != answers[name].get("inner") else "kept"

    def private_rows(self) -> Iterator[Row]:
        for name, found in self.private.items():
            public = self.public_name(name, found)
            states = [self._private_state(name, public, answers) for answers in (self.on_keras2, self.on_215)]
            if states == ["kept", "kept"] or NOT_TABULATED.search(name):
                continue
            home = "" if public else self.new_home(name)
            replacement = public or (home if home in self.on_215 else "")
            original = found["id"] if found["kind"] == "module" else f"{found.get('home')}.{last_part(name)}"
            is_own = original == name or (found["kind"] != "module" and original not in self.private)
            is_own = is_own and str(found.get("home", "tensorflow")).startswith(("tensorflow", "_pywrap"))
            # Programs took SWIG's classes from the module that re-exported them.
            is_own = is_own or (owner(name) == "tensorflow.python.pywrap_tensorflow" and found["kind"] == "class")
            # What a module only imported matters where it has a public name, and a lost module speaks for its members.
            if (public and ".raw_ops." not in public) or (is_own and (replacement or owner(name) in self.on_keras2)):
                yield name, found["kind"], *states, replacement.removeprefix("tensorflow.")

    @cached_property
    def offered_contrib(self) -> Names:
        """Contrib's names without the many that are only there because one of its modules imported them."""
        packages = {owner(name) for name, found in self.contrib.items() if found["id"] == name}
        offered = {}
        for name, found in self.contrib.items():
            home = self.contrib.get(owner(name), {"id": "tensorflow.contrib"})["id"]
            if NOT_TABULATED.search(name) or not home.startswith("tensorflow.contrib"):
                continue
            if ".python." in name:
                is_contribs = str(found.get("home", found["id"])).startswith("tensorflow.contrib")
                is_reexport = home in packages and (is_contribs or found["kind"] != "module")
                is_callable = found["kind"] in ("class", "function") and ".quantization." not in name
                is_core = is_callable and ".raw_ops." not in (self.public_name(name, found) or ".raw_ops.")
                if not (is_defined_at(name, found) or is_reexport or is_core):
                    continue
            offered[name] = found
        return offered

    def contrib_rows(self) -> Iterator[Row]:
        contrib_groups, private_groups = by_identity(self.offered_contrib), by_identity(self.private)
        for name, found in self.offered_contrib.items():
            key = identity(name, found)
            others = [other for other in contrib_groups[key] if ".python" not in other and other != name]
            others.sort(key=lambda other: (other.count("."), other))
            private = [other for other in private_groups.get(key, []) if is_defined_at(other, found)]
            same = [self.public_name(name, found), *others[:3], *private[:1]]
            # A name that ends in a dot goes on as this one ends.
            short = [owner(other) + "." if last_part(other) == last_part(name) else other for other in same if other]
            if short or ".python." not in name:
                yield name, found["kind"], " ".join(other.removeprefix("tensorflow.") or "." for other in short)

    def signature_rows(self) -> Iterator[Row]:
        """Functions and classes that are still there and no longer take every call that they took."""
        candidates = [(name, in_compat_v1(name), found) for name, found in self.public.items()]
        for name, found in self.private.items():
            if not NOT_TABULATED.search(name) and f"tensorflow.raw_ops.{last_part(name)}" not in self.public:
                candidates.append((name, name, found))
        for name, spelling, old in candidates:
            now = self.on_current.get(spelling) or self.on_keras2.get(spelling, {}), self.on_215.get(spelling, {})
            if not all(takes_old_calls(old, new) for new in now):
                before, current, on_215 = (", ".join(one.get("parameters") or old["parameters"]) for one in (old, *now))
                yield name, before, current, *([on_215] if on_215 != current else [])
