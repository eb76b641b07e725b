"""A Jupyter notebook, read as one Python text: its code cells in order, each followed by a blank line."""

import ast
import codecs
import json
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from tf2migrate.source import notebook_json, setup_cell
from tf2migrate.source.cell import Cell, read_cell
from tf2migrate.source.notebook_json import Value
from tf2migrate.source.syntax import merge_conflict, parse_python
from tf2migrate.source.text import Edit, Location, Magic, Source, SourceError, in_order, splice

_SETUP_CELL_ID = "tf1-support-setup"


class Notebook(Source):
    is_notebook = True

    def __init__(self, path: Path, data: bytes) -> None:
        self._data = data
        self._json, self._document = _load(data)
        sources = _code_cells(self._document.data)
        self._setup = next((cell for cell in sources.items() if cell[1].startswith(setup_cell.HEADER)), None)
        self._cells = [read_cell(*cell) for cell in sources.items() if cell != self._setup]
        problems = [cell.problem for cell in self._cells if cell.problem]
        self._by_number = {cell.number: cell for cell in self._cells}
        self._cells = [cell for cell in self._cells if cell.text]
        self._starts = [0, *accumulate(len(cell.text) + 1 for cell in self._cells)][:-1]
        super().__init__(path, "".join(cell.text + "\n" for cell in self._cells), problems)

    def parse(self) -> ast.Module:
        try:
            return parse_python(self.text)
        except SourceError as error:
            # Each cell has parsed alone, so this is a limit, which has no place.
            raise SourceError(error.message) from None

    def locate(self, offset: int) -> Location:
        if not self._cells:
            return Location(1, 1, 1)
        index = self._index(offset)
        return self._cells[index].locate(offset - self._starts[index])

    def line_at(self, offset: int) -> str:
        if not self._cells:
            return ""
        index = self._index(offset)
        return self._cells[index].line_at(offset - self._starts[index])

    def code(self, cell: int | None) -> str:
        return self._by_number[cell].code if cell in self._by_number else ""

    def with_python3_syntax(self) -> "Notebook":
        converted = {cell.number: cell.with_python3_syntax() for cell in self._by_number.values() if cell.problem}
        return self._with_sources({number: stored for number, stored in converted.items() if stored})

    def magics(self) -> list[Magic]:
        return [magic for start, cell in zip(self._starts, self._cells, strict=True) for magic in cell.magics(start)]

    def edited(self, edits: Iterable[Edit]) -> "Notebook":
        return self._with_sources({cell.number: cell.edited(own) for cell, own in self._by_cell(edits).items()})

    def validate(self, edits: Iterable[Edit]) -> None:
        for cell, own in self._by_cell(edits).items():
            cell.validate(own)

    def file_line(self, location: Location) -> int:
        """The line of the JSON file that holds a place in a cell."""
        if location.cell is None:
            return location.line
        source = notebook_json.member(self._json, self._cell_values[location.cell - 1], "source")
        lines = list(notebook_json.items(self._json, source)) if isinstance(source.data, list) else []
        holder = lines[min(location.line, len(lines)) - 1] if lines else source
        return self._json.count("\n", 0, holder.start) + 1

    def _by_cell(self, edits: Iterable[Edit]) -> dict[Cell, list[Edit]]:
        by_cell: dict[Cell, list[Edit]] = {}
        for edit in in_order(edits):
            if not self._cells:
                raise SourceError("has no code cell to hold the fix")
            index = self._index(edit.start)
            start, length = self._starts[index], len(self._cells[index].text)
            if self.text[start + length : edit.end].strip("\n"):
                raise SourceError("the fix would span two cells", self.locate(edit.start))
            inside = Edit(min(edit.start - start, length), min(edit.end - start, length), edit.text)
            by_cell.setdefault(self._cells[index], []).append(inside)
        return by_cell

    def to_bytes(self) -> bytes:
        return self._data

    def with_dependencies(self, files: dict[str, str], packages: list[str]) -> "Notebook":
        packages = [package for package in packages if package != "tensorflow"]
        if not (files or packages) or not self._cells:
            return self
        if self._setup:
            number, source = self._setup
            wanted = setup_cell.extended(source, files, packages)
            return self if wanted == source else self._with_sources({number: wanted})
        cell: dict[str, Any] = {
            "cell_type": "code",
            "execution_count": None,
            "id": _SETUP_CELL_ID,
            "metadata": {"cellView": "form", "jupyter": {"source_hidden": True}},
            "outputs": [],
            "source": notebook_json.source_lines(setup_cell.extended("", files, packages)),
        }
        if self._document.data.get("nbformat_minor") in range(5):
            del cell["id"]  # Not allowed before format 4.5, and required since.
        first = self._cell_values[self._cells[0].number - 1]
        inserted = notebook_json.cell_json(self._json, self._cell_list, first, cell)
        return self._with_json([Edit(first.start, first.start, inserted)])

    def _index(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    @cached_property
    def _cell_list(self) -> Value:
        return notebook_json.member(self._json, self._document, "cells")

    @cached_property
    def _cell_values(self) -> list[Value]:
        return list(notebook_json.items(self._json, self._cell_list))

    def _with_sources(self, sources: dict[int, str]) -> "Notebook":
        edits = []
        for number, source in sources.items():
            old = notebook_json.member(self._json, self._cell_values[number - 1], "source")
            edits.append(Edit(old.start, old.end, notebook_json.source_json(self._json, old, source)))
        return self._with_json(edits) if edits else self

    def _with_json(self, edits: list[Edit]) -> "Notebook":
        encoding = "utf-8-sig" if self._data.startswith(codecs.BOM_UTF8) else "utf-8"
        return Notebook(self.path, splice(self._json, in_order(edits)).encode(encoding))


def _load(data: bytes) -> tuple[str, Value]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SourceError(f"is not UTF-8, as a notebook must be (byte {error.start:,}: {error.reason})") from None
    if not text.strip():
        return text, Value(0, 0, {"cells": []})
    if text.startswith("version https://git-lfs"):
        raise SourceError("is a Git LFS pointer, not the notebook itself; run `git lfs pull`")
    try:
        return text, notebook_json.document_value(text)
    except json.JSONDecodeError as error:
        message = f"is not valid JSON ({error.msg.removesuffix(' starting at').removesuffix(' at')})"
        raise merge_conflict(text) or SourceError(message, Location(error.lineno, error.colno)) from None
    except (RecursionError, ValueError):
        raise SourceError("has JSON that is nested too deeply, or a number that is too long") from None


def _code_cells(document: Any) -> dict[int, str]:
    """Each Python cell's source, by its number among all cells."""
    match document:
        case {"worksheets": _}:
            raise SourceError("is in notebook format 3; run `jupyter nbconvert --to notebook --inplace` on it first")
        case {"cells": list(cells)}:
            pass
        case _:
            raise SourceError('is not a notebook: it has no list of "cells"')
    if not _is_python(document):
        return {}
    sources = {}
    for number, cell in enumerate(cells, 1):
        match cell:
            case {"metadata": {"vscode": {"languageId": language}}} if language != "python":
                pass
            case {"cell_type": "code", "source": str(parts) | list(parts)} if all(isinstance(p, str) for p in parts):
                sources[number] = "".join(parts)
            case {"cell_type": str(kind)} if kind != "code":
                pass
            case _:
                raise SourceError("has a cell without a type or a source", Location(1, 1, number))
    return sources


def _is_python(document: Any) -> bool:
    match document.get("metadata"):
        case {"language_info": {"name": str(language)}} | {"kernelspec": {"language": str(language)}} if language:
            return "python" in language.lower()
        case {"kernelspec": {"name": "ir"}}:
            return False
    return True
