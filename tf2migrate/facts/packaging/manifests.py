"""The files that list what a project needs, read as spans of text so that an edit keeps their layout."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tf2migrate.facts.packaging.pin import NAME, VERSIONS, Pin
from tf2migrate.source.text import Edit

Extend = Callable[[list[str]], Edit]

_PIP_LINE = re.compile(rf"^\ufeff?[ \t]*{NAME}{VERSIONS}(?=[ \t]*(?:[#;\\\r]|--|$))", re.M)
_PIP_ITEM = re.compile(rf"[ \t]*{NAME}{VERSIONS}(?=[ \t]*(?:[#;\r\n]|$))")
_CONDA_LINE = re.compile(
    rf"^[ \t]*-[ \t]+[\"']?(?:[\w-]+::)?{NAME}{VERSIONS}(?P<build>=\w+)?(?=[\"']?[ \t]*(?:[#\r]|$))", re.M
)
_TABLE_LINE = re.compile(
    rf"""^{NAME}(?P<joint>[ \t]*=[ \t]*(?:\{{[ \t]*version[ \t]*=[ \t]*)?["'])(?P<versions>[^"'\n]*)""", re.M
)
_TABLE = re.compile(r"^\[(packages|dev-packages|tool\.poetry\.[\w.-]*dependencies)\].*\n((?:(?!\[).*\n?)*)", re.M)
_INI_LIST = re.compile(r"^(\w[\w-]*)[ \t]*=(.*(?:\n[ \t]+\S.*)*)", re.M)
_TOKEN = re.compile(
    r"""#.*|'''[\s\S]*?'''|\"\"\"[\s\S]*?\"\"\"|(?P<key>[\w-]+)["']?[ \t]*[=:]\s*(?P<alias>[A-Za-z_]\w*\b(?![.("']))?"""
    r"""|(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?P<bracket>[][(){}])"""
)
# Such a list says nothing about the rest of the project, and is meant to stay as it is.
_KEPT_FOR_OLD_CODE = re.compile(r"(?i)(?:^|[-_.])(?:legacy|old|archived?|tf-?1\w*|v1)(?:$|[-_.])")
_ENDS_ITEM = re.compile(r"(?:\s|#.*\n)*[],)]")
_MAIN_KEYS = ("install_requires", "dependencies")


class Manifest(NamedTuple):
    path: Path
    text: str
    pins: list[Pin]
    add_requirements: Extend | None  # None: it has no list that is known to be the main one
    shipped: tuple[str, ...] = ()  # the project's own packages, where it lists them by name
    add_shipped: Extend | None = None
    is_conda: bool = False


def manifests_in(folder: Path, for_old_code: bool = False) -> list[Manifest]:
    found = []
    for path, read in sorted(
        {path: read for pattern, read in _READERS.items() for path in folder.glob(pattern)}.items()
    ):
        if bool(_KEPT_FOR_OLD_CODE.search(path.stem)) != for_old_code:
            continue
        try:
            found.append(read(path, as_text(path.read_bytes())))
        except OSError:
            continue
    return found


def as_text(data: bytes) -> str:
    """Bytes that aren't UTF-8 survive the way back."""
    return data.decode("utf-8", "surrogateescape")


def requirements_file(path: Path, text: str) -> Manifest:
    def add(names: list[str]) -> Edit:
        lines = names if not text or text.endswith("\n") else ["", *names]
        return Edit(len(text), len(text), _newline(text).join([*lines, ""]))

    return Manifest(path, text, list(map(Pin.of, _PIP_LINE.finditer(text))), add)


def _conda(path: Path, text: str) -> Manifest:
    """New packages go to pip, since conda's channels lack some of them."""
    pins = list(map(Pin.of, _CONDA_LINE.finditer(text)))
    section = re.search(r"^[ \t]*-[ \t]+pip:.*\n(?=([ \t]*-[ \t]+))", text, re.M)
    pins = [pin for pin in pins if pin.start > text.find("dependencies:")]

    def add(names: list[str]) -> Edit:
        if section:
            return _lines_after(text, section.start(), [section[1] + name for name in names])
        item = re.match(r"[ \t]*-[ \t]+", text[text.rfind("\n", 0, pins[-1].start) + 1 :])
        dash = item[0] if item else "- "
        header = [dash + "pip:"] if any(pin.package == "pip" for pin in pins) else [dash + "pip", dash + "pip:"]
        return _lines_after(text, pins[-1].end, header + [f"  {dash}{name}" for name in names])

    return Manifest(path, text, pins, add if pins else None, is_conda=True)


def _setup_cfg(path: Path, text: str) -> Manifest:
    pins: list[Pin] = []
    adders: dict[str, Extend] = {}
    shipped: tuple[str, ...] = ()
    extras = re.search(r"^\[options\.extras_require\](?:\n(?!\[).*)*", text.replace("\r", " "), re.M)
    for entry in _INI_LIST.finditer(text):
        margin = re.findall(r"\n([ \t]+)", entry[2]) or ["    "]
        adders[entry[1]] = partial(_indented_after, text, entry.end(), margin[-1])
        if entry[1] == "packages" and "find" not in entry[2]:
            shipped = tuple(re.findall(r"[\w.]+", entry[2]))
        if entry[1] == "install_requires" or (extras and extras.start() < entry.start() < extras.end()):
            starts = [entry.start(2), *(entry.start(2) + line.end() for line in re.finditer("\n", entry[2]))]
            pins += [Pin.of(item) for start in starts if (item := _PIP_ITEM.match(text, start))]
    return Manifest(path, text, pins, adders.get("install_requires"), shipped, adders.get("packages"))


def _with_string_lists(path: Path, text: str) -> Manifest:
    """setup.py and pyproject.toml both have `key = ["a", "b"]`. Poetry and Pipenv have tables instead."""
    lists = list(_string_lists(text))
    aliases = [token["alias"] for token in _TOKEN.finditer(text) if token["key"] in _MAIN_KEYS]
    pins: list[Pin] = []
    main: Extend | None = None
    shipped: list[re.Match[str]] = []
    for key, strings in lists:
        items = (_PIP_ITEM.match(text, each.start() + 1, each.end() - 1) for each in strings)
        is_main = key in (*_MAIN_KEYS, *aliases)
        pins += [pin for item in items if item and ((pin := Pin.of(item)).versions or is_main)]
        main = main or (partial(_strings_after, text, strings[-1]) if is_main else None)
        shipped = strings if key == "packages" else shipped
    for table in _TABLE.finditer(text):
        rows = [Pin.of(row) for row in _TABLE_LINE.finditer(text, *table.span(2))]
        pins += rows
        if rows and table[1] in ("packages", "tool.poetry.dependencies"):
            main = partial(_rows_after, text, rows[-1])
    add_shipped = partial(_strings_after, text, shipped[-1]) if shipped else None
    return Manifest(path, text, pins, main, tuple(each[0][1:-1] for each in shipped), add_shipped)


def _string_lists(text: str) -> Iterator[tuple[str, list[re.Match[str]]]]:
    """The strings that are whole items of each list, with the key that the list directly follows."""
    key, key_end = "", -1
    brackets: list[tuple[str | None, list[re.Match[str]]]] = []
    for token in _TOKEN.finditer(text):
        if token["key"]:
            key, key_end = token["key"], token.end()
        elif token["bracket"] in ("[", "(", "{"):
            is_keyed = token.start() == key_end
            is_list = token[0] == "[" or (token[0] == "(" and is_keyed)
            brackets.append((key * is_keyed if is_list else None, []))
        elif token["bracket"] and brackets:
            name, strings = brackets.pop()
            if name is not None and strings:
                yield name, strings
        elif token["string"] and brackets and _is_item(text, token):
            brackets[-1][1].append(token)


def _is_item(text: str, string: re.Match[str]) -> bool:
    before = text[text.rfind("\n", 0, string.start()) + 1 : string.start()].rstrip()
    return before[-1:] in "[(," and _ENDS_ITEM.match(text, string.end()) is not None


def _strings_after(text: str, last: re.Match[str], names: list[str]) -> Edit:
    quoted = [last[0][0] + name + last[0][0] for name in names]
    margin = text[text.rfind("\n", 0, last.start()) + 1 : last.start()]
    if margin.strip():
        return Edit(last.end(), last.end(), "".join(f", {item}" for item in quoted))
    if re.compile(r",[ \t]*(#.*)?\r?$", re.M).match(text, last.end()):
        return _lines_after(text, last.end(), [f"{margin}{item}," for item in quoted])
    return Edit(last.end(), last.end(), "".join(f",{_newline(text)}{margin}{item}" for item in quoted))


def _rows_after(text: str, last: Pin, names: list[str]) -> Edit:
    return _lines_after(text, last.end, [f'{name} = "*"' for name in names])


def _indented_after(text: str, offset: int, margin: str, names: list[str]) -> Edit:
    return _lines_after(text, offset - 1, [margin + name for name in names])


def _lines_after(text: str, offset: int, lines: list[str]) -> Edit:
    """After the line that holds the offset."""
    ending = re.compile(r"\r?\n|\Z").search(text, offset)
    end = ending.start() if ending else len(text)
    return Edit(end, end, "".join(_newline(text) + line for line in lines))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


_READERS = {
    **dict.fromkeys(("*requirements*.txt", "requirements/*.txt"), requirements_file),
    **dict.fromkeys(("environment*.yml", "environment*.yaml", "conda*.yml", "conda*.yaml"), _conda),
    **dict.fromkeys(("setup.py", "pyproject.toml", "Pipfile"), _with_string_lists),
    "setup.cfg": _setup_cfg,
}


def reread(manifest: Manifest, data: bytes) -> Manifest:
    """setup.py, as the rules have left it."""
    return _with_string_lists(manifest.path, as_text(data))
