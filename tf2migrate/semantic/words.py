"""Which files hold a word in their code, found without parsing them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

_TO_WORDS = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) == "_")}
# Finds comments and strings without parsing, which is the point: it tells which files need no parse.
_PROSE = re.compile(
    r"""\#[^\n]*|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''|\"\"\"[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*\"\"\""""
    r"""|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\\\n]*(?:\\.[^"\\\n]*)*\"""",
    re.S,
)


def without_prose(text: str) -> str:
    return _PROSE.sub(_unless_prose, text)


def _unless_prose(match: re.Match[str]) -> str:
    """A string of one word may be a key or a name, and one with braces may be an f-string that holds code."""
    text = match[0]
    if text[0] == "#":
        return ""
    if "f" in match.string[match.start() - 2 : match.start()].lower() and "{" in text:
        return text.replace("import", "")
    return '""' if " " in text or "\n" in text else text


class WordIndex:
    """A set of files is a number with a bit for each, since a large project has thousands of overlapping programs."""

    def __init__(self, code: Callable[[Path], str]) -> None:
        self._code = code
        self._paths: list[Path] = []
        self._bits: dict[Path, int] = {}
        self._holding: defaultdict[str, int] = defaultdict(int)
        self._programs: dict[int, int] = {}
        self._lists: dict[int, list[Path]] = {}

    def files(self, program: list[Path], word: str) -> list[Path]:
        """Those that hold the whole word, of a list that the import graph keeps."""
        if id(program) not in self._programs:
            self._programs[id(program)] = sum(map(self._bit, program))
        found = self._programs[id(program)] & self._holding.get(word, 0)
        if found not in self._lists:
            places = (match.start() for match in re.finditer("1", f"{found:b}"[::-1]))
            self._lists[found] = sorted(map(self._paths.__getitem__, places), key=str)
        return self._lists[found]

    def _bit(self, path: Path) -> int:
        if path not in self._bits:
            bit = self._bits[path] = 1 << len(self._paths)
            self._paths.append(path)
            for word in set(self._code(path).translate(_TO_WORDS).split()):
                self._holding[word] |= bit
        return self._bits[path]
