"""Finds and replaces values in a notebook's JSON text, so that all around them keeps its layout."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
_ESCAPE = re.compile(r"\\ud[89ab]\w\w\\u\w{4}|\\u\w{4}|\\.", re.IGNORECASE)
_WIDE_ESCAPE = re.compile(r"\\u(?<!\\\\u)(?!00[0-7])[0-9a-fA-F]{4}")


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    data: Any


def document_value(text: str) -> Value:
    return Value(len(text) - len(text.lstrip()), len(text.rstrip()), json.loads(text))


def items(text: str, container: Value) -> Iterator[Value]:
    """An array's items, or an object's keys and values in turn. `text` is known to be valid JSON."""
    position = container.start + 1
    while (position := _skip(text, position)) < container.end - 1:
        data, end = _DECODER.raw_decode(text, position)
        yield Value(position, end, data)
        position = end


def member(text: str, container: Value, key: str) -> Value:
    parts = list(items(text, container))
    return {name.data: value for name, value in zip(parts[::2], parts[1::2], strict=True)}[key]


def source_json(text: str, old: Value, source: str) -> str:
    """Spells a cell's new source the way that its old one is spelled."""
    raw = text[old.start : old.end]
    escapes = {json.loads(f'"{escape}"'): escape for escape in _ESCAPE.findall(raw)}
    ascii_only = _escapes_wide_characters(text)

    def spelled(line: str) -> str:
        return (
            '"' + "".join(escapes.get(char) or json.dumps(char, ensure_ascii=ascii_only)[1:-1] for char in line) + '"'
        )

    if isinstance(old.data, str):
        return spelled(source)
    lines = list(items(text, old))
    if not source:
        return "[]"
    opening = text[old.start : lines[0].start] if lines else "["
    closing = text[lines[-1].end : old.end] if lines else "]"
    between = text[lines[0].end : lines[1].start] if len(lines) > 1 else "," + (opening[1:] or _space_after_comma(text))
    known = {line.data: text[line.start : line.end] for line in lines}
    return opening + between.join(known.get(line) or spelled(line) for line in source_lines(source)) + closing


def cell_json(text: str, cells: Value, neighbour: Value, cell: dict[str, Any]) -> str:
    """A new cell and the comma after it, laid out to stand in front of `neighbour`."""
    ascii_only = _escapes_wide_characters(text)
    margin = text[cells.start + 1 : _skip(text, cells.start + 1)]
    if "\n" not in margin:
        space = _space_after_comma(text)
        return json.dumps(cell, ensure_ascii=ascii_only, separators=("," + space, ":" + space)) + "," + space
    step = text[neighbour.start + 1 : _skip(text, neighbour.start + 1)].removeprefix(margin)
    return json.dumps(cell, ensure_ascii=ascii_only, indent=step).replace("\n", margin) + "," + margin


def source_lines(source: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", source)


def _skip(text: str, position: int) -> int:
    match = _PUNCTUATION.match(text, position)
    return match.end() if match else position


def _escapes_wide_characters(text: str) -> bool:
    return text.isascii() and _WIDE_ESCAPE.search(text) is not None


def _space_after_comma(text: str) -> str:
    return " " if '"cells": ' in text else ""
