"""The files of one run, and the project that they are judged in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from tf2migrate.config import Settings
from tf2migrate.facts.keras.keras_version import loads_tensorflow
from tf2migrate.facts.keras.legacy_variable import LOADS_TENSORFLOW
from tf2migrate.facts.packaging.pins import pinned_era
from tf2migrate.run import originals
from tf2migrate.run.workers import Progress, map_files
from tf2migrate.semantic.import_graph import reachable
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.source.discover import discover
from tf2migrate.source.python2 import as_python3
from tf2migrate.source.read import read_source, source_from_bytes
from tf2migrate.source.syntax import is_valid
from tf2migrate.source.text import Source, SourceError

_PACKAGES = ("tensorflow", "keras", "import tf", "from tf", "sonnet", "graph_nets", "edward")


class Selection:
    """`project` has every file as it was before the migration began, which may have been in an earlier run."""

    def __init__(self, paths: Sequence[Path], settings: Settings) -> None:
        self.settings = settings
        self.files = discover(paths, settings.root, settings.exclude)
        self.project = Project(settings, self.files)
        found = originals.recorded({*self.files, *self.project.graph.files})
        # A run that was killed recorded files that it never got to.
        self.recorded_in = {path.parent for path in found}
        self.earlier = {path: original for path, original in found.items() if original.before != path.read_bytes()}
        if self.earlier:
            self.project = self._with_originals_of(self.earlier)

    def load(self, path: Path) -> Module:
        """The file as it is on disk. Raises SourceError if it can't be read or parsed."""
        if path not in self.earlier:
            return self.project.load(path)
        if path in self.edited_since:
            return self._without_edited.load(path)
        return Module(as_python3(read_source(path)), self.project)

    @cached_property
    def edited_since(self) -> set[Path]:
        """Their originals still speak for other files, but no longer for themselves."""
        return {path for path, each in self.earlier.items() if originals.digest(path.read_bytes()) != each.fixed}

    def fixed_earlier(self) -> dict[Path, Source]:
        return {path: read_source(path) for path in self.earlier}

    def connected_to(self, paths: Iterable[Path]) -> list[Path]:
        graph = self.project.graph
        return reachable(paths, lambda path: (*graph.importers(path), *graph.imports(path)))

    def worth_analysing(self, progress: Progress | None) -> list[Path]:
        """In a project with no TensorFlow, only what doesn't parse can get a finding, with the code around it."""
        if self._may_use_tensorflow():
            return self.files
        results = map_files(self._parses, self.files, progress)
        around = set(self.connected_to(path for path, parses in zip(self.files, results, strict=True) if not parses))
        return [path for path in self.files if path in around]

    def _may_use_tensorflow(self) -> bool:
        project, settings = self.project, self.settings
        if settings.from_version or settings.era or self.earlier:
            return True
        paths = dict.fromkeys((*self.files, *project.graph.files))
        folders = {path.parent: path for path in self.files}
        return any(map(self._names_tensorflow, paths)) or any(pinned_era(project, path) for path in folders.values())

    def _names_tensorflow(self, path: Path) -> bool:
        project = self.project
        if path.suffix == ".ipynb" or project.mentions(path, "'tensorflow.", '"tensorflow.'):
            return True
        if not project.mentions(path, *_PACKAGES) or not loads_tensorflow(project, path):
            return False
        # A module of the project with a name like `.tfqmr` is asked about itself. No suspect means `tf1_support`.
        suspects = [each for each in project.graph.statements(path) if LOADS_TENSORFLOW.search(each.module)]
        return not suspects or not all(
            each.level and project.graph.find(path, each.module, each.level) for each in suspects
        )

    def _parses(self, path: Path) -> bool:
        text = self.project.text(path)
        if text:
            return is_valid(text)
        try:
            return not read_source(path).text
        except SourceError:
            return False

    @cached_property
    def _without_edited(self) -> Project:
        return self._with_originals_of(self.earlier.keys() - self.edited_since)

    def _with_originals_of(self, paths: Iterable[Path]) -> Project:
        overlay = {path: source_from_bytes(path, self.earlier[path].before) for path in paths}
        return Project(self.settings, {*self.files, *self.earlier}, overlay)
