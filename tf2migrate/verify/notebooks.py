"""A notebook as the probe runs it: one Python text, with its magics and its set-up cell on the side."""

import json
import re
from typing import Any

from tf2migrate.source import setup_cell
from tf2migrate.source.text import Source
from tf2migrate.verify.probe.magics import SUPPORTED

_HARMLESS = ("%matplotlib", "%load_ext", "%reload_ext", "%autoreload", "%config", "%tensorflow_version")


def for_probe(source: Source) -> dict[str, Any]:
    return {"magics": {line: text for line, (_, text) in _magics(source).items()}, "setup": _setup(source)}


def cells_with_skipped_lines(source: Source) -> list[int]:
    return sorted(
        {cell for cell, text in _magics(source).values() if text and not text.startswith(SUPPORTED + _HARMLESS)}
    )


def _magics(source: Source) -> dict[int, tuple[int, str]]:
    """By line of the Python text: the cell, and the magic. A cell magic's first line has the whole cell."""
    magics = {}
    whole_cell = None
    for magic in source.magics():
        line, cell, text = source.lines.locate(magic.start).line, magic.cell, magic.words.strip()
        if cell == whole_cell:
            text = ""
        elif text.startswith("%%"):
            whole_cell = cell
            starts = [start for start in source.lines.starts[line - 1 : -1] if source.locate(start).cell == cell]
            text = "\n".join(map(source.line_at, starts[:-1]))
        magics[line] = cell, text
    return magics


def _setup(source: Source) -> str:
    """The cell that writes the support files, less its installs: the interpreter is the user's to change."""
    cells = json.loads(source.to_bytes() or "{}").get("cells", [])
    texts = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    text = next((text for text in texts if text.startswith(setup_cell.HEADER)), "")
    return re.sub(r"^( +)%pip .*", r"\1pass", text, flags=re.MULTILINE)
