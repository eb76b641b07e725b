"""The project on disk, read on demand and never executed."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakSet

from tf2migrate.config import Settings
from tf2migrate.semantic.import_graph import ImportGraph
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import Target
from tf2migrate.semantic.words import WordIndex, without_prose
from tf2migrate.source.python2 import as_python3
from tf2migrate.source.read import read_source
from tf2migrate.source.text import Source, SourceError

T = TypeVar("T")
_UNSET = object()
# An indexed tree takes about 45 bytes for each character of source.
_USUAL_CHARACTERS_PARSED, _MOST_CHARACTERS_PARSED = 1_000_000, 15_000_000


class Project:
    """`overlay` stands in for files on disk, and `selected` are the files that this run may change."""

    def __init__(
        self, settings: Settings, selected: Iterable[Path] = (), overlay: Mapping[Path, Source] | None = None
    ) -> None:
        self.settings = settings
        self.root = settings.root
        self.selected = frozenset(selected)
        self.graph = ImportGraph(self.root, self.text, self.code, self.selected)
        self._overlay = overlay or {}
        self._texts: dict[Path, str] = {}
        self._code: dict[Path, str] = {}
        self._mentions: dict[tuple[Path, tuple[str, ...]], bool] = {}
        self._modules: OrderedDict[Path, Module] = OrderedDict()
        self._dropped: WeakSet[Module] = WeakSet()
        self._characters_parsed = 0
        self._room = _USUAL_CHARACTERS_PARSED
        self._while_parsed: dict[Hashable, Any] = {}
        self.exports_underway = 0  # while above 0, a name may resolve to a stand-in that breaks a cycle
        self._words = WordIndex(self._names_code)
        self._unparsable: set[Path] = set()
        self._memo: dict[Hashable, Any] = {}
        self._facts: defaultdict[Path, dict[Callable[..., Any], Any]] = defaultdict(dict)

    def source(self, path: Path) -> Source:
        return self._overlay.get(path) or read_source(path)

    def shown(self, path: Path) -> str:
        """The path from the root, for a message."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def text(self, path: Path) -> str:
        """The file's Python text, or "" if it can't be read. Search this before paying for a parse."""
        if path not in self._texts:
            try:
                self._texts[path] = self.source(path).text
            except SourceError:
                self._texts[path] = ""
        return self._texts[path]

    def code(self, path: Path) -> str:
        """The text without its comments, docstrings and other prose."""
        if path not in self._code:
            self._code[path] = without_prose(self.text(path))
        return self._code[path]

    def mentions(self, path: Path, *words: str) -> bool:
        """Whether the file's code holds any of these, and so is worth parsing. It never decides a finding."""
        key = (path, words)
        found = self._mentions.get(key)
        if found is None:
            text = self.text(path)
            found = self._mentions[key] = any(word in text and word in self.code(path) for word in words)
        return found

    def load(self, path: Path) -> Module:
        """Raises SourceError if the file can't be read or parsed."""
        if path in self._modules:
            self._modules.move_to_end(path)
            return self._modules[path]
        module = self._modules[path] = Module(as_python3(self.source(path)), self)
        self._characters_parsed += len(module.source.text)
        if self._characters_parsed > self._room:
            # A program's trees are needed together, and would be parsed again and again.
            needed = sum(len(self.text(each)) for each in self.graph.circle(path)) * 3 // 2
            self._room = min(max(self._room, needed), _MOST_CHARACTERS_PARSED)
        if self._characters_parsed > self._room:
            self._while_parsed = {}
            while self._characters_parsed > self._room // 2 and len(self._modules) > 1:
                _, oldest = self._modules.popitem(last=False)
                self._characters_parsed -= len(oldest.source.text)
                self._dropped.add(oldest)
            # A question that was under way may have used one that was dropped earlier, and made new cycles.
            for each in list(self._dropped):
                each.release()
        return module

    def module(self, path: Path) -> Module | None:
        """The file before any fix. Trees are dropped to bound memory, so keep facts, not nodes."""
        if path not in self._unparsable:
            try:
                return self.load(path)
            except SourceError:
                self._unparsable.add(path)
        return None

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        result: T = self._memo.get(key, _UNSET)
        if result is _UNSET:
            result = self._memo[key] = compute()
        return result

    def while_parsed(self, make: Callable[[], T]) -> T:
        """One shared object that may hold nodes. A new one is made once trees have been dropped."""
        result: T = self._while_parsed.get(make) or self._while_parsed.setdefault(make, make())
        return result

    def mentioning(self, paths: list[Path], *words: str) -> list[Path]:
        """Those worth parsing for these words, of a list that the import graph keeps."""
        key = (id(paths), words)
        if key not in self._memo:
            self._memo[key] = [path for path in paths if self.mentions(path, *words)], paths
        found: list[Path] = self._memo[key][0]
        return found

    def naming(self, path: Path, name: str) -> list[Path]:
        """The files of this one's program that are worth parsing for a whole identifier."""
        program = self.graph.circle(path)
        return program if len(program) == 1 else self._words.files(program, name)

    def _names_code(self, path: Path) -> str:
        # The fields of a named tuple are the one place where names hide in a string with spaces.
        return self.text(path) if "namedtuple" in self.code(path) else self.code(path)

    def fact(self, path: Path, analyse: Callable[[Module], T]) -> T | None:
        """`analyse` of the file before any fix, computed once; None if it can't be parsed."""
        known = self._facts[path]
        if analyse not in known:
            module = self.module(path)
            known[analyse] = analyse(module) if module else None
        result: T | None = known[analyse]
        return result

    def any_has(self, paths: Iterable[Path], fact: Callable[[Module], object], *words: str) -> bool:
        """Whether the fact holds of any of these files. Only those that mention one of the words are parsed."""
        return any(self.mentions(path, *words) and self.fact(path, fact) for path in paths)

    def program(self, path: Path) -> list[Path]:
        """The modules that may run in one process with this one, itself first."""
        return self.graph.program(path)

    def export(self, path: Path, name: str) -> Target | None:
        """What `module.name` is, for the project module or package at this path."""
        key = ("export", path, name)
        if key not in self._memo:
            submodule = self.graph.submodule(path, name)
            # Also the answer while a cycle of imports is being followed.
            self._memo[key] = Target("", submodule) if submodule else None
            text = self.code(path) if path.suffix == ".py" else ""
            if f"\ndef {name}(" in text or f"\nclass {name}(" in text or f"\nclass {name}:" in text:
                self._memo[key] = Target(name, path)
                return Target(name, path)
            module = self.module(path) if name in text or "import *" in text else None
            self.exports_underway += 1
            self._memo[key] = (module and module.names.export(name)) or self._memo[key]
            self.exports_underway -= 1
        found: Target | None = self._memo[key]
        return found
