"""One package and its versions, as pip, conda or Poetry writes them."""

from __future__ import annotations

import re
from typing import NamedTuple

_CLAUSE = r"(===?|~=|<=?|>=?|!=|=|\^|~|)[ \t]*(\d+(?:\.\d+)*)([\w.*+]*)"
NAME = r"(?P<name>[A-Za-z][\w.-]*)(?P<extras>\[[\w, -]*\])?"
VERSIONS = r"(?P<versions>(?:[ \t]*,?[ \t]*(?:===?|~=|<=?|>=?|!=|=)[ \t]*\d[\w.*+]*)*)"


class Pin(NamedTuple):
    """At a span of a file's text."""

    package: str
    start: int
    end: int
    extras: str
    versions: str  # as written
    joint: str = ""  # what a table puts between the two, as in `tensorflow = "`
    has_build: bool = False  # conda's `=py36_0`

    @classmethod
    def of(cls, match: re.Match[str]) -> Pin:
        package = re.sub(r"[-_.]+", "-", match["name"].lower())
        parts = match.groupdict("")
        has_build = bool(parts.get("build"))
        end = match.end("build" if has_build else "versions")
        versions = match["versions"].strip().removeprefix("*")
        return cls(package, match.start("name"), end, parts["extras"], versions, parts.get("joint", ""), has_build)

    def spelled(self, package: str, versions: str) -> str:
        return package + self.extras + self.joint + (versions or ("*" if self.joint else ""))

    def allows(self, version: str) -> bool:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            return SpecifierSet(self.for_pip).contains(version, True)
        except InvalidSpecifier:
            return True

    def allows_from(self, oldest: str) -> bool:
        """Whether it lets in this version or a later one. If any, then one at or just past a bound."""
        bounds = [digits + tail for _, digits, _ in self._clauses for tail in ("", ".0.0.1")]
        return any(self.allows(each) for each in (oldest, "9999", *bounds) if _numbers(each) >= _numbers(oldest))

    @property
    def for_pip(self) -> str:
        return ",".join(_for_pip(*clause) for clause in self._clauses)

    @property
    def is_capped(self) -> bool:
        return not self.allows("9999")

    @property
    def is_exact(self) -> bool:
        return any(operator in ("", "=", "==", "===") for operator, _, _ in self._clauses)

    @property
    def major(self) -> int | None:
        """1 or 2, if only that major version of TensorFlow will do."""
        if not self.allows_from("2"):
            return 1
        floors = (digits for operator, digits, _ in self._clauses if not operator.startswith(("<", "!")))
        return 2 if any(_numbers(floor) >= (2,) for floor in floors) else None

    @property
    def _clauses(self) -> list[tuple[str, str, str]]:
        return re.findall(_CLAUSE, self.versions)


def _for_pip(operator: str, digits: str, suffix: str) -> str:
    """conda's `=1.14` and Poetry's `^1.15`, `~1.15` and `1.15`, in pip's words."""
    numbers = _numbers(digits)
    if operator in ("^", "~"):
        fixed = numbers[: 1 if operator == "^" and numbers[0] else 2]
        return f">={digits},=={'.'.join(map(str, fixed))}.*"
    if operator == "=":
        return f"=={digits}.*"
    return (operator or "==") + digits + (".*" if suffix.endswith("*") else "")


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
