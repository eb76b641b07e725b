"""Which of a project's files import which.

Imports are found in the code without parsing it, so that checking one file doesn't cost a parse of the whole project.
"""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from tf2migrate.source.discover import project_files

SUPPORT_PACKAGE = "tf1_support"
# Tutorials keep folders with these names beside their scripts.
_ALWAYS_INSTALLED = {"tensorflow", "keras", "tf_keras", "tf_slim", "numpy", "scipy", *sys.stdlib_module_names}
_IMPORTED_NAMES = re.compile(r"import[ \t]*(?:\(([^)]*)\)|(?<=[ \t])((?:[\w.,* \t]|\\\n)+)|(\*))")
_BEFORE_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]*(\.*)[ \t]*([\w.]*)[ \t]+)?$")


class Import(NamedTuple):
    level: int
    module: str
    names: tuple[str, ...]


class Found(NamedTuple):
    """A project module (a folder, for a namespace package) and the sys.path entry that its name starts from."""

    path: Path
    search_root: Path | None


def scan_imports(text: str) -> list[Import]:
    found = []
    for match in _IMPORTED_NAMES.finditer(text):
        start = _BEFORE_IMPORT.search(text[text.rfind("\n", 0, match.start()) + 1 : match.start()])
        if start is None:
            continue
        listed = re.sub(r"#.*|\\", "", match[1] or match[2] or match[3] or "")
        names = tuple(item.split()[0] for item in listed.split(",") if item.strip())
        if start[1] is None:
            found += [Import(0, name, ()) for name in names]
        else:
            found.append(Import(len(start[1]), start[2], names))
    return found


def reachable(start: Iterable[Path], neighbours: Callable[[Path], Iterable[Path]]) -> list[Path]:
    """Nearest first."""
    order = list(dict.fromkeys(start))
    # Hashing a Path runs Python code; most edges lead to an object that has been met already.
    seen, met = set(order), {id(path): path for path in order}
    for path in order:
        for other in neighbours(path):
            if id(other) not in met:
                met[id(other)] = other
                if other not in seen:
                    seen.add(other)
                    order.append(other)
    return order


class ImportGraph:
    def __init__(
        self, root: Path, text: Callable[[Path], str], code: Callable[[Path], str], known: Iterable[Path] = ()
    ) -> None:
        # One object for each file, because comparing two equal Paths is slow and dictionaries try identity first.
        self._paths = {str(path): path for path in known}
        self.root = root
        self._text, self._code = text, code
        self.statements = cache(self._statements)
        self.edges = cache(self._edges)
        self.imports = cache(self._imports)
        self._imported = cache(lambda path: frozenset(self.imports(path)))
        self.importers = cache(self._importers)
        # Both start with the module itself and go on, nearest first, to any depth.
        self.users = cache(lambda path: reachable([path], self.importers))
        self.used = cache(lambda path: reachable([path], self.imports))
        self.program = cache(self._program)
        self.circle = cache(self._circle)
        self._circles: dict[frozenset[Path], list[Path]] = {}
        self._module_in = cache(self._look_in)
        self._find = cache(self._find_from)

    @cached_property
    def files(self) -> list[Path]:
        return [self._paths.setdefault(str(path), path) for path in project_files(self.root)]

    def find(self, importer: Path, module: str, level: int = 0) -> Found | None:
        found = self._find(importer.parent, module, level)
        return None if found and level == 0 and found.path == importer else found

    def submodule(self, package: Path, name: str) -> Path | None:
        if package.suffix == ".py" and package.name != "__init__.py":
            return None
        return self._module_in(package.parent if package.suffix == ".py" else package, name)

    def run_by(self, path: Path, statement: Import) -> list[Found]:
        """The project files that one import of this file runs, in order, the packages on the way included."""
        level, module, names = statement
        # A package may import its own modules by their full names.
        found = self._find(path.parent, module, level) if path.stem == "__init__" else self.find(path, module, level)
        if found is None:
            return []
        parts = module.split(".")
        packages = [self.find(path, ".".join(parts[:count]), level) for count in range(1, len(parts))]
        members = [self.submodule(found.path, name) for name in names]
        files = (*(package.path for package in packages if package), found.path, *members)
        return [Found(other, found.search_root) for other in files if other and other != path and other.suffix == ".py"]

    def is_imported_from(self, path: Path, name: str) -> bool:
        """Whether another module may take `name` from this one, so that it is in use even if unread here."""
        stem = module_stem(path)
        for importer in self.importers(path):
            text = self._code(importer)
            for statement in self.statements(importer):
                found = self.find(importer, statement.module, statement.level)
                taken = name in statement.names or ("*" in statement.names and re.search(rf"\b{name}\b", text))
                if found and found.path == path and taken:
                    return True
            aliases = [stem, *re.findall(rf"\b{re.escape(stem)}\s+as\s+(\w+)", text)]
            if any(re.search(rf"\b{re.escape(alias)}\.{name}\b", text) for alias in aliases):
                return True
        return False

    def _statements(self, path: Path) -> list[Import]:
        return scan_imports(self._code(path))

    def _edges(self, path: Path) -> list[Found]:
        return list(dict.fromkeys(each for statement in self.statements(path) for each in self.run_by(path, statement)))

    def _imports(self, path: Path) -> list[Path]:
        return list(dict.fromkeys(edge.path for edge in self.edges(path)))

    def _importers(self, path: Path) -> list[Path]:
        candidates = self._files_importing.get(module_stem(path), ())
        return [other for other in candidates if path in self._imported(other)]

    def _program(self, path: Path) -> list[Path]:
        """The module, whatever imports it, and everything that those import: nearest first."""
        return reachable(self.users(path), self.imports)

    def _circle(self, path: Path) -> list[Path]:
        """The program in no special order. Modules with the same program get the same list, and can share answers."""
        members = frozenset(self.program(path))
        return self._circles.get(members) or self._circles.setdefault(members, sorted(members, key=str))

    @cached_property
    def _files_importing(self) -> dict[str, list[Path]]:
        by_word = defaultdict(list)
        for path in self.files:
            statements = scan_imports(self._text(path))  # with the quoted ones, which `imports` then weeds out
            for word in {word for item in statements for word in (*item.module.split("."), *item.names)}:
                by_word[word].append(path)
        return by_word

    @cached_property
    def _folders_holding(self) -> dict[str, list[Path]]:
        by_stem = defaultdict(list)
        for path in self.files:
            if path.suffix == ".py":
                by_stem[module_stem(path)].append(path.parent.parent if path.stem == "__init__" else path.parent)
        return by_stem

    def _find_from(self, folder: Path, module: str, level: int) -> Found | None:
        parts = module.split(".") if module else []
        if SUPPORT_PACKAGE in parts:
            return None
        if level:
            base = folder.joinpath(*[".."] * (level - 1))
            base = Path(os.path.normpath(base))
            path = self._descend(self._module_in(base.parent, base.name, True), parts)
            return Found(path, None) if path else None
        if not parts or parts[0] in _ALWAYS_INSTALLED:
            return None
        for search_root in self._search_roots(folder, parts[0]):
            path = self._descend(self._module_in(search_root, parts[0]), parts[1:])
            if path:
                return Found(path, search_root)
        return None

    def _search_roots(self, folder: Path, top_name: str) -> Iterable[Path]:
        """The folders that may be on sys.path, likeliest first."""
        above = [parent for parent in (folder, *folder.parents) if parent.is_relative_to(self.root)] or [folder]
        if folder.name == top_name and self._imports_itself_by_name(folder):
            yield folder.parent
        yield from above
        if self.root.name == top_name:
            yield self.root.parent
        # Scripts reach other folders through PYTHONPATH or sys.path; follow that where only one can be meant.
        elsewhere = self._folders_holding.get(top_name, [])
        if len(elsewhere) == 1:
            yield elsewhere[0]

    def _imports_itself_by_name(self, folder: Path) -> bool:
        """Whether `gan` in `gan/train.py` means the package, although there is a `gan/gan.py`."""
        if not self._module_in(folder, folder.name):
            return False
        return any(
            not level and (module.startswith(folder.name + ".") or self._are_modules(folder, module, names))
            for path in self.files
            if path.parent == folder
            for level, module, names in self.statements(path)
        )

    def _are_modules(self, folder: Path, module: str, names: tuple[str, ...]) -> bool:
        others = [name for name in names if name != folder.name]  # `from gan import gan` may be a class
        return module == folder.name and any(self._module_in(folder, name) for name in others)

    def _descend(self, path: Path | None, parts: list[str]) -> Path | None:
        for part in parts:
            path = path and self.submodule(path, part)
        return path

    def _look_in(self, folder: Path, name: str, package_only: bool = False) -> Path | None:
        base = os.path.join(folder, name)
        for candidate in (os.path.join(base, "__init__.py"), *([] if package_only else [base + ".py"])):
            if os.path.isfile(candidate):
                return self._paths.setdefault(candidate, Path(candidate))
        return Path(base) if (name.isidentifier() or package_only) and os.path.isdir(base) else None


def module_stem(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem
