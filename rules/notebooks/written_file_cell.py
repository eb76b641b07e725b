"""A `%%writefile` cell holds TensorFlow 1 code, which is not migrated there."""

import re
from collections.abc import Iterator

from tf2migrate.api.table import Status, lookup
from tf2migrate.rule import Finding, Module, rule

_HEADER = re.compile(r"\s*%%(?:writefile|file)\s+(?:-\S+\s+)*(\S+\.py)\b")
_IMPORT = re.compile(r"^\s*import tensorflow(?: as (\w+))?\s*$", re.MULTILINE)


@rule("TFM603", "written-file-cell")
def check(module: Module) -> Iterator[Finding]:
    magics = module.source.magics()
    for magic in magics:
        header = _HEADER.match(magic.words)
        if header is None:
            continue
        code = "\n".join(line.words.partition("#")[0] for line in magics if line.cell == magic.cell)
        if lost := _first_lost_name(module, code):
            yield Finding(
                (magic.start, magic.end),
                f"this cell writes {header[1]}, which uses {lost}; TensorFlow 2 doesn't have it",
                why_no_fix=f"run the cell, run `tf2migrate fix --write {header[1]}`, and paste the result back",
            )


def _first_lost_name(module: Module, code: str) -> str | None:
    for alias in _IMPORT.findall(code):
        for name in re.finditer(rf"(?<![\w.]){alias or 'tensorflow'}(\.[\w.]*\w)", code):
            symbol = lookup("tensorflow" + name[1], module.settings.target_version)
            if symbol and symbol.status in (Status.V1_ONLY, Status.KERAS2, Status.GONE):
                return name[0]
    return None
