"""Findings for a program: JSON, GitHub's annotations and SARIF."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tf2migrate import __version__
from tf2migrate.report.readable import remedy
from tf2migrate.report.terminal import printable, shown_path
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.registry import all_rules
from tf2migrate.source.notebook import Notebook
from tf2migrate.source.read import read_source
from tf2migrate.source.text import Location, SourceError

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    def position(location: Location | None) -> dict[str, int | None] | None:
        return {"cell": location.cell, "line": location.line, "column": location.column} if location else None

    findings = [
        {
            "path": shown_path(each.path),
            "code": each.code,
            "name": each.name,
            "message": each.message,
            "start": position(each.start),
            "end": position(each.end),
            "source_line": each.line,
            "fix": each.fix,
            "changes_results": each.changes_results,
            "why_no_fix": each.why_no_fix,
            "note": each.note,
        }
        for each in diagnostics
    ]
    return json.dumps(findings, indent=2) + "\n"


def as_github(diagnostics: Sequence[Diagnostic]) -> str:
    names = {"startLine": "line", "endLine": "endLine", "startColumn": "col", "endColumn": "endColumn"}
    lines = []
    for each, region in _with_regions(diagnostics):
        if region.get("endLine") != region.get("startLine"):  # GitHub takes columns only within one line.
            region = {key: value for key, value in region.items() if key.endswith("Line")}
        properties = {"file": shown_path(each.path), "title": f"{each.code} {each.name}"}
        properties |= {names[key]: str(value) for key, value in region.items()}
        listed = ",".join(
            f"{key}={_github_text(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
        )
        lines.append(f"::{'notice' if each.note else 'error'} {listed}::{_github_text(_whole_message(each))}\n")
    return "".join(lines)


def as_sarif(diagnostics: Sequence[Diagnostic]) -> str:
    summaries = {rule.code: rule.summary for rule in all_rules()}
    rules = [
        {
            "id": code,
            "name": name,
            "shortDescription": {"text": summaries.get(code, name)},
            "help": {"text": f"Run `tf2migrate explain {code}`."},
        }
        for code, name in sorted({(each.code, each.name) for each in diagnostics})
    ]
    results = [
        {
            "ruleId": each.code,
            "level": "note" if each.note else "error",
            "message": {"text": _sarif_text(_whole_message(each))},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": _uri(each.path)}, "region": region}}],
        }
        for each, region in _with_regions(diagnostics)
    ]
    driver = {"name": "tf2migrate", "version": __version__, "rules": rules}
    run: dict[str, Any] = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _whole_message(diagnostic: Diagnostic) -> str:
    start = diagnostic.start
    cell = f"cell {start.cell}, line {start.line}: " if start and start.cell else ""
    return f"{cell}{diagnostic.message}\n{': '.join(filter(None, remedy(diagnostic)))}"


def _with_regions(diagnostics: Sequence[Diagnostic]) -> Iterator[tuple[Diagnostic, dict[str, int]]]:
    """Regions count in the file as stored, which for a notebook is its JSON."""
    notebook: Notebook | None = None
    for each in diagnostics:
        start, end = each.start or Location(1, 1), each.end
        if start.cell:
            try:
                if notebook is None or notebook.path != each.path:
                    source = read_source(each.path)
                    notebook = source if isinstance(source, Notebook) else None
                line = notebook.file_line(start) if notebook else 1
            except SourceError:
                line = 1
            yield each, {"startLine": line}
        elif each.start and end:
            yield (
                each,
                {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
            )
        else:
            yield each, {"startLine": start.line}


def _github_text(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _sarif_text(text: str) -> str:
    """Escapes what SARIF would read as a link, `[a](b)`, or as a placeholder, `{0}`."""
    return re.sub(r"\{\d+\}", r"{\g<0>}", re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", text))


def _uri(path: Path) -> str:
    shown = Path(shown_path(path))
    return shown.as_uri() if shown.is_absolute() else quote(os.fsencode(shown.as_posix()))
