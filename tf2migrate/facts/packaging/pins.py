"""The versions of packages that a project's files ask for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tf2migrate.semantic.project import Project

TENSORFLOW = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
REQUIREMENT_FILES = ("*requirements*.txt", "requirements/*.txt")
OTHER_FILES = ("pyproject.toml", "setup.cfg", "Pipfile", "environment*.yml", "environment*.yaml")

_CLAUSE = re.compile(r"(===?|~=|<=?|>=?|!=|=|\^|~)[ \t]*(\d+(?:\.\d+)*)([\w.*+]*)")
_NAME = r"(?P<name>[A-Za-z][\w.-]*)(?P<extras>\[[\w, -]*\])?"
_VERSIONS = rf"(?:[ \t]*,?[ \t]*{_CLAUSE.pattern})*"
_LINE = re.compile(rf"^\ufeff?[ \t]*{_NAME}{_VERSIONS}(?=[ \t]*(?:[#;\\\r]|--|$))", re.M)
# `"tensorflow<2"`, conda's `- tensorflow=1.15` and Poetry's `tensorflow = "^1.15"`.
_MENTION = re.compile(
    rf"(?<![\w./-])(?=(?i:tensorflow)){_NAME}"
    rf"""(?:"?[ \t]*=[ \t]*(?:\{{[ \t]*version[ \t]*=[ \t]*)?["'](?P<bare>\d[\d.*]*)?)?{_VERSIONS}"""
)


class Pin(NamedTuple):
    """A package's name and its versions, at a span of a file's text."""

    package: str
    start: int
    end: int
    extras: str
    clauses: list[tuple[str, tuple[int, ...], bool]]  # operator, version, and whether that is only a prefix

    @property
    def is_capped(self) -> bool:
        return any(operator not in (">", ">=", "!=") for operator, _, _ in self.clauses)

    @property
    def major(self) -> int | None:
        """1 or 2, if only that major version of TensorFlow will do."""
        if not self.allows_from((2,)):
            return 1
        return 2 if any(operator[0] not in "<!" and version >= (2,) for operator, version, _ in self.clauses) else None

    def allows_from(self, oldest: tuple[int, ...]) -> bool:
        """Whether it lets in this version or a later one."""
        for operator, version, is_prefix in self.clauses:
            if operator == "<":
                allowed = _padded(version) > _padded(oldest)
            elif operator in ("~=", "^", "~") or (is_prefix and operator != "!="):
                fixed = {"~=": len(version) - 1, "^": 1, "~": 2}.get(operator, len(version))
                allowed = version[:fixed] >= oldest[:fixed]
            else:
                allowed = operator in (">", ">=", "!=") or _padded(version) >= _padded(oldest)
            if not allowed:
                return False
        return True


def listed_pins(text: str) -> list[Pin]:
    """The lines of a requirements file that name a package from an index."""
    return [_pin(match) for match in _LINE.finditer(text)]


def mentioned_pins(text: str) -> list[Pin]:
    """TensorFlow's pins, outside comments, in text of any other format."""
    found = (_pin(match) for match in _MENTION.finditer(text))
    pins = (pin for pin in found if pin.package in TENSORFLOW and pin.clauses)
    return [pin for pin in pins if "#" not in text[text.rfind("\n", 0, pin.start) + 1 : pin.start]]


def files_in(folder: Path, patterns: tuple[str, ...]) -> Iterator[tuple[Path, str]]:
    """The readable files that match, with their text. Bytes that aren't UTF-8 survive the way back."""
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        try:
            yield path, path.read_bytes().decode("utf-8", "surrogateescape")
        except OSError:
            continue


def wanted_requirement(pin: Pin, target_version: str) -> str:
    name = ("tensorflow-cpu" if pin.package == "tensorflow-cpu" else "tensorflow") + pin.extras
    is_exact = target_version == "2.15" or any(operator.startswith("=") for operator, _, _ in pin.clauses)
    return f"{name}=={target_version}.*" if is_exact else f"{name}>={target_version}"


def _pin(match: re.Match[str]) -> Pin:
    after_name = match.string[match.end("extras" if match["extras"] else "name") : match.end()]
    if bare := match.groupdict().get("bare"):
        after_name = "==" + bare
    clauses = [
        (operator, tuple(map(int, digits.split("."))), operator == "=" or suffix == ".*")
        for operator, digits, suffix in _CLAUSE.findall(after_name)
    ]
    package = re.sub(r"[-_.]+", "-", match["name"].lower())
    return Pin(package, match.start("name"), match.end(), match["extras"] or "", clauses)


def _padded(version: tuple[int, ...]) -> tuple[int, ...]:
    return (*version, 0, 0)[:3]


def pinned_major(root: Path) -> int | None:
    """The major version of TensorFlow that all the pins at the top of a project agree on."""
    found = [pin for _, text in files_in(root, REQUIREMENT_FILES) for pin in listed_pins(text)]
    found += [pin for _, text in files_in(root, (*OTHER_FILES, "setup.py")) for pin in mentioned_pins(text)]
    majors = {pin.major for pin in found if pin.package in TENSORFLOW} - {None}
    return majors.pop() if len(majors) == 1 else None


def pinned_version(project: Project) -> int | None:
    """The major version of TensorFlow that the project's requirements ask for."""
    return project.memo(pinned_major, lambda: pinned_major(project.root))
