"""Where a file's support package goes, so that it can be imported however the file is run.

A library keeps it inside its own package, so that it ships with it. Everything else imports plain `tf1_support`,
which is copied to the highest of the folders that are on sys.path, for each way in which the file is run.
"""

from __future__ import annotations

import ast
import re
from pathlib import Path

from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE, Import, reachable
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import does_something
from tf2migrate.semantic.values import last_word


def support_package(project: Project, path: Path) -> str:
    """What the file writes between `from` and `import`."""
    graph = project.graph
    own = _top_package(project, path)
    if own and _is_library(project, own):
        relative = "." * len(path.relative_to(own).parts) + SUPPORT_PACKAGE
        if any(statement.level for statement in graph.statements(path)):
            return relative
        if any(edge.search_root == own.parent for edge in graph.edges(path)):
            return f"{own.name}.{SUPPORT_PACKAGE}"
        return SUPPORT_PACKAGE if _is_script(project, path) else relative
    if path.suffix != ".ipynb":
        for edge in graph.edges(path):
            used = _top_package(project, edge.path)
            if used and edge.search_root == used.parent and _is_library(project, used):
                return f"{used.name}.{SUPPORT_PACKAGE}"
    return SUPPORT_PACKAGE


def support_folders(project: Project, path: Path, statement: Import) -> list[Path]:
    """The copies that one of the file's imports of the support package may reach."""
    holder = statement.module.partition(SUPPORT_PACKAGE)[0].rstrip(".")
    if statement.level or holder:
        found = project.graph.find(path, holder, statement.level)
        package = found.path if found else path
        return [(package.parent if package.suffix == ".py" else package) / SUPPORT_PACKAGE]
    ways = [{root} | also for root in _search_roots(project, path) for also in _entry_paths(project, path)]
    if not ways or _is_script(project, path):
        ways.append(_own_path(project, path, None))
    inside = [{root for root in way if root.is_relative_to(project.root)} or {path.parent} for way in ways]
    return sorted({min(way, key=_preference) / SUPPORT_PACKAGE for way in inside})


def _preference(folder: Path) -> tuple[bool, int, Path]:
    """A copy that is there already comes first, so that a new one never hides it."""
    return not (folder / SUPPORT_PACKAGE).is_dir(), len(folder.parts), folder


def _entry_paths(project: Project, path: Path) -> list[set[Path]]:
    """For each file that starts a program with this module, the folders that are on sys.path when it gets there."""
    graph = project.graph
    entries = [user for user in graph.users(path)[1:] if _is_script(project, user) or not graph.importers(user)]
    return [_own_path(project, each, path) if _is_script(project, each) else set() for each in entries] or [set()]


def _own_path(project: Project, path: Path, wanted: Path | None) -> set[Path]:
    """The file's own folder, and those that its imports reach before `wanted`, or else the support package."""
    graph, text = project.graph, project.code(path)
    own = None if _is_script(project, path) else _top_package(project, path)
    folders = {own.parent if own else path.parent}
    for level, module, names in graph.statements(path):
        if wanted is None and SUPPORT_PACKAGE in module and "sys.path" in text:
            break
        found = graph.find(path, module, level)
        always_runs = re.search(rf"^(?:from|import) {re.escape(module)}\b", text, re.M)
        if found and found.search_root and found.path.suffix == ".py" and always_runs:
            folders.add(found.search_root)
        reached = [found.path, *(graph.submodule(found.path, name) for name in names)] if found else []
        if any(each and each.suffix == ".py" and wanted in graph.used(each) for each in reached):
            break
    return folders


def _is_script(project: Project, path: Path) -> bool:
    if any(statement.level for statement in project.graph.statements(path)):
        return False
    return path.suffix != ".py" or bool(project.fact(path, _runs_something))


def _runs_something(module: Module) -> bool:
    calls = (each.value for each in module.tree.body if isinstance(each, ast.Expr))
    return does_something(module) or any(isinstance(call, ast.Call) and last_word(call.func) == "run" for call in calls)


def _search_roots(project: Project, path: Path) -> set[Path]:
    """The sys.path entries from which other files import this one."""
    graph = project.graph

    def edges_to(member: Path) -> list[tuple[Path, Path | None]]:
        pairs = ((importer, edge) for importer in graph.importers(member) for edge in graph.edges(importer))
        return [(importer, edge.search_root) for importer, edge in pairs if edge.path == member]

    members = reachable([path], lambda member: [importer for importer, root in edges_to(member) if root is None])
    return {root for member in members for _, root in edges_to(member) if root}


def _top_package(project: Project, path: Path) -> Path | None:
    """The outermost package around the file. A folder that files import from is none, `__init__.py` or not."""
    top = None
    for folder in path.parents:
        is_package = folder.is_relative_to(project.root) and (folder / "__init__.py").is_file()
        if not is_package or _is_on_path(project, folder):
            break
        top = folder
    if top is None and any(statement.level for statement in project.graph.statements(path)):
        return path.parent
    return top


def _is_on_path(project: Project, folder: Path) -> bool:
    def judge() -> bool:
        inside = [path for path in project.graph.files if path.parent == folder]
        edges = [edge for path in inside for edge in project.graph.edges(path)]
        as_package = sum(edge.search_root != folder and edge.path.is_relative_to(folder) for edge in edges)
        return sum(edge.search_root == folder for edge in edges) > as_package

    return project.memo((_is_on_path, folder), judge)


def _is_library(project: Project, package: Path) -> bool:
    """Whether it is packaged for installing, or has no scripts beside it and nothing outside but tests imports it."""

    def judge() -> bool:
        home = package.parent.parent if package.parent.name == "src" else package.parent
        if (home / "setup.py").is_file() or _declares_project(home / "pyproject.toml"):
            return True
        if _is_on_path(project, package.parent):
            return False
        members = [path for path in project.graph.files if path.is_relative_to(package)]
        users = {user for member in members for user in project.graph.importers(member)} - set(members)
        return all(any(part.startswith("test") for part in user.relative_to(project.root).parts) for user in users)

    return project.memo((_is_library, package), judge)


def _declares_project(pyproject: Path) -> bool:
    return pyproject.is_file() and b"[build-system]" in pyproject.read_bytes()
