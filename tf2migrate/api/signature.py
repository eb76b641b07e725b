"""Signatures as the tables spell them: `a, b=1, *args, c=None, **kwargs`, with `...` for a default that isn't plain."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Signature(NamedTuple):
    positional: list[str]
    defaults: dict[str, str | None]  # every named parameter; None where it is required
    more_positional: bool
    more_keywords: bool

    @classmethod
    def of(cls, words: Iterable[str]) -> Signature:
        positional: list[str] = []
        defaults: dict[str, str | None] = {}
        stars: list[str] = []
        for word in words:
            if word.startswith("*"):
                stars.append(word)
            elif word:
                name, _, default = word.partition("=")
                defaults[name] = default or None
                if not stars:
                    positional.append(name)
        more_keywords = any(star.startswith("**") for star in stars)
        return cls(positional, defaults, any(star.count("*") == 1 and star != "*" for star in stars), more_keywords)

    def changed_defaults(self, old: Signature) -> dict[str, str]:
        """The old default of each parameter that now has another, or none."""
        return {
            name: default
            for name, default in old.defaults.items()
            if default and name != "name" and not _same_default(default, self.defaults.get(name, default))
        }

    def takes_every_call_of(self, old: Signature) -> bool:
        if not self.defaults and self.more_positional and self.more_keywords:
            return True  # a wrapper, which says nothing
        if not old.defaults and old.more_positional and old.more_keywords:
            return True
        return (
            self.positional[: len(old.positional)] == old.positional
            and all(name in self.defaults or self.more_keywords for name in old.defaults)
            and all(default or name in old.defaults for name, default in self.defaults.items())
            and not self.changed_defaults(old)
        )


def _same_default(old: str, new: str | None) -> bool:
    return "..." in (old, new) or old.removesuffix(".0") == (new or "").removesuffix(".0")
