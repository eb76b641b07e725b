"""Finds the modules that belong together, and tries the two tiers on them in turn."""

from __future__ import annotations

from pathlib import Path

from tf2migrate.native import compiler
from tf2migrate.native.boundary import convert as boundary
from tf2migrate.native.boundary.project_code import loaded_by_name
from tf2migrate.native.outcome import Outcome, involves_tensorflow
from tf2migrate.semantic.import_graph import reachable
from tf2migrate.semantic.project import Project


def outcome(project: Project, path: Path) -> Outcome:
    """For the modules that are joined to this one by imports, in either direction."""
    graph = project.graph
    loads = project.memo(loaded_by_name, lambda: {each: loaded_by_name(project, each) for each in graph.files})

    def neighbours(module: Path) -> list[Path]:
        # A module that has nothing to do with TensorFlow doesn't tie its importers together.
        shared = graph.importers(module) if involves_tensorflow(project, module) else []
        loaders = (loader for loader, loaded in loads.items() if module in loaded)
        return [*graph.imports(module), *shared, *loads.get(module, ()), *loaders]

    paths = tuple(sorted(reachable([path], neighbours)))
    return project.memo(("native", paths), lambda: _convert(project, paths, any(map(loads.get, paths))))


def _convert(project: Project, paths: tuple[Path, ...], loads_by_name: bool) -> Outcome:
    modules = {path: module for path in paths if (module := project.module(path))}
    unreadable = [path for path in paths if path not in modules]
    if loads_by_name or any(module.references("tf1_support.traced") for module in modules.values()):
        return boundary.convert(project, modules) or Outcome()
    compiled = compiler.convert(project, modules, unreadable)
    return (compiled.obstacles and boundary.convert(project, modules)) or compiled
