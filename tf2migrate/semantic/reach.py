"""Which scripts run a module, and which of its functions each of them may call.

A function counts as called when code that runs names it, so the answer errs towards yes.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.values import dotted, words_in

# What must be called for a piece of code to run: nothing, a function, a class and its method, or the file itself.
Holders = tuple[str, ...]
_AS_SCRIPT: Holders = ("__main__",)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOKS_UP_GLOBALS = frozenset({"globals", "locals", "eval", "exec", "modules", "Fire"})


def scripts_of(project: Project, path: Path) -> list[Path]:
    """The files that are run, or that nothing imports, and that lead to this one. Nearest first."""

    def find() -> list[Path]:
        return [user for user in project.graph.users(path) if may_be_started(project, user)] or [path]

    return project.memo((scripts_of, path), find)


def may_be_started(project: Project, path: Path) -> bool:
    def look() -> bool:
        return not project.graph.importers(path) or project.any_has([path], _has_main, "__main__")

    return project.memo((may_be_started, path), look)


def holders_of(module: Module, node: ast.AST) -> Holders:
    around = [*module.ancestors(node)][::-1]
    inner = [*around[1:], node]
    names: list[str] = []
    for outer, child in zip(around, inner, strict=True):
        if not names and _is_main_guard(outer) and child in outer.body:  # type: ignore[attr-defined]
            return _AS_SCRIPT
        if isinstance(outer, _DEFINITIONS) and isinstance(child, ast.stmt):
            if not isinstance(outer, ast.ClassDef):
                return _called_for(outer, names, module)
            names.append(outer.name)
    return ()


def _called_for(function: ast.FunctionDef | ast.AsyncFunctionDef, classes: list[str], module: Module) -> Holders:
    holder = module.parent(function)
    if not isinstance(holder, ast.ClassDef):
        return (*classes[:1], function.name)[:1]
    # A base class, or Python itself, may call a method without naming it here.
    is_implicit = function.name.startswith("__") or any(dotted(base) != "object" for base in holder.bases)
    return (classes[0],) if is_implicit else (classes[0], function.name)


def is_run(module: Module, node: ast.AST) -> bool:
    """Whether a script of the project, and not only a library's unknown user, may run this code."""
    project, holders = module.project, holders_of(module, node)
    scripts = [script for script in scripts_of(project, module.path) if project.fact(script, does_something)]
    return any(runs(project, script, module.path, holders) for script in scripts)


def runs(project: Project, script: Path, path: Path, holders: Holders) -> bool:
    """Whether starting from `script` may run the code that has these holders in the file at `path`."""
    known: dict[tuple[Path, Holders], bool] = project.memo((runs, script), dict)
    pending = [(path, holders)]
    seen = set(pending)
    for place in pending:
        home, names = place
        if (
            known.get(place)
            or not names
            or (home == script and (names == _AS_SCRIPT or _is_offered(project, script, names[0])))
        ):
            known[path, holders] = True
            return True
        if place in known or names == _AS_SCRIPT or (names[1:] and not _is_class_used(project, script, home, names[0])):
            continue
        fresh = [each for each in _named_in(project, script, home, names) if each not in seen]
        seen.update(fresh)
        pending += fresh
    known.update(dict.fromkeys(seen, False))
    return False


def _is_class_used(project: Project, script: Path, home: Path, name: str) -> bool:
    known: dict[tuple[Path, str], bool] = project.memo((_is_class_used, script), dict)
    if (home, name) not in known:
        known[home, name] = True  # while a method of the class is on the way to the answer
        known[home, name] = runs(project, script, home, (name,))
    return known[home, name]


def does_something(module: Module) -> bool:
    """Whether the file is a script: its top level does more than define things and set up libraries."""
    for statement in module.tree.body:
        call = statement.value if isinstance(statement, ast.Expr) else None
        is_own_call = isinstance(call, ast.Call) and not module.called(call)
        if is_own_call or isinstance(statement, ast.For | ast.While | ast.With) or _is_main_guard(statement):
            return True
    return False


def _is_offered(project: Project, script: Path, name: str) -> bool:
    """Whether something outside the project calls this definition: a library's user, a test runner, a framework."""
    return not project.fact(script, does_something) or name in (project.fact(script, _found_by_runners) or ())


def _found_by_runners(module: Module) -> set[str]:
    definitions = (each for each in module.tree.body if isinstance(each, _DEFINITIONS))
    return {
        each.name for each in definitions if each.decorator_list or each.name == "main" or "test" in each.name.lower()
    }


def _named_in(project: Project, script: Path, home: Path, names: Holders) -> Iterator[tuple[Path, Holders]]:
    """The places in the script's program that name a function, a class or a method."""
    program = project.memo((_named_in, script), lambda: frozenset(project.graph.used(script)))
    for path in filter(program.__contains__, project.naming(home, names[-1])):
        found = project.memo((_references, path, home, names), partial(_references, project, path, home, names))
        yield from ((path, each) for each in found)
    for path in filter(program.__contains__, (home, *project.graph.importers(home))):
        if home in (project.fact(path, _searched_modules) or ()):
            yield path, ()


def _references(project: Project, path: Path, home: Path, names: Holders) -> set[Holders]:
    module, name = project.module(path), names[-1]
    if module is None:
        return {()}
    found: list[ast.AST] = [text for text in module.strings if text.value == name]
    if names[1:]:
        found += module.attributes(name)
    else:
        imports = [alias for alias in module.nodes(ast.alias) if alias.name == name]
        found += imports if path.stem == "__init__" and not project.graph.importers(path) else ()
        reads = [
            *module.index.loads.get(name, ()),
            *(use for alias in imports if alias.asname for use in module.uses(alias)),
        ]
        for node in (*reads, *module.attributes(name)):
            target = module.names.target(node)
            is_unresolved = target is None and (
                path == home or isinstance(node, ast.Attribute) or not module.bindings(node) or imports
            )
            found += [node] if is_unresolved or (target and target.path == home) else []
    return {holders_of(module, node) for node in found}


def _searched_modules(module: Module) -> set[Path]:
    """The project's modules in which this one may look things up by a computed name."""
    found = {module.path} if module.vocabulary & _LOOKS_UP_GLOBALS else set()
    for name in module.names.alias_names():
        for node in module.index.loads[name]:
            whole: ast.AST = node
            while isinstance(holder := module.parent(whole), ast.Attribute) and holder.attr != "__dict__":
                whole = holder
            target = module.names.target(whole)
            if target and target.path and (not target.name or found):
                found.add(target.path)
    return found


def _has_main(module: Module) -> bool:
    return any(map(_is_main_guard, module.tree.body))


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__name__" in words_in(node.test)
