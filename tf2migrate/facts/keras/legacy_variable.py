"""Whether code sets TF_USE_LEGACY_KERAS, and does so before TensorFlow is loaded."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from tf2migrate.semantic.import_graph import Import
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import does_something, may_be_started, scripts_of
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import constant, last_word

VARIABLE = "TF_USE_LEGACY_KERAS"
LOADS_TENSORFLOW = re.compile(r"tensorflow|keras|^tf|^sonnet|^graph_nets|^edward")
_TRUE = ("1", "true", "True")
_SETS_IN_MAGIC = re.compile(rf"%?(?:set_)?env\s+{VARIABLE}[\s=]+(?:1|[Tt]rue)")


def sets_variable(module: Module) -> bool:
    """Whether the file asks TensorFlow for Keras 2."""
    return bool(_settings(module)) or any(_SETS_IN_MAGIC.match(magic.words) for magic in module.source.magics())


def is_set_for(module: Module) -> bool:
    """Whether each way of getting to the module sets the variable first: its script, or the package that it is in."""
    project, path = module.project, module.path
    return all(_starts_with_it(project, script) for script in scripts_of(project, path))


def _starts_with_it(project: Project, script: Path) -> bool:
    if project.any_has([script], sets_variable, VARIABLE) or _sets_first(project, script):
        return True
    package = _package_around(project, script)
    if not (package and _sets_first(project, package)):
        return False
    return not (may_be_started(project, script) and project.fact(script, does_something))


def _package_around(project: Project, path: Path) -> Path | None:
    """The outermost `__init__.py`, which runs before the module can be imported."""
    found = None
    for folder in path.parents:
        package = project.graph.submodule(folder.parent, folder.name)
        if not (package and package.name == "__init__.py"):
            break
        found = package
    return found


def _sets_first(project: Project, start: Path) -> bool:
    def follow() -> bool:
        pending: list[Path | bool] = [start] if project.mentioning(project.graph.used(start), VARIABLE) else []
        seen = set()
        while pending:
            event = pending.pop()
            if isinstance(event, bool):
                return event
            if event not in seen:
                seen.add(event)
                pending += reversed(project.fact(event, _events) or ())
        return False

    return project.memo((_sets_first, start), follow)


def _events(module: Module) -> list[Path | bool]:
    """What importing the module does, in order: it runs a file, sets the variable (True) or loads TensorFlow."""
    events: list[Path | bool] = []
    nodes = [*_settings(module), *module.nodes(ast.Import, ast.ImportFrom)]
    for node in sorted((node for node in nodes if module.function(node) is None), key=position):
        if isinstance(node, ast.Import):
            statements = [Import(0, alias.name, ()) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            statements = [Import(node.level, node.module or "", tuple(alias.name for alias in node.names))]
        else:
            statements = []
            events.append(True)
        for statement in statements:
            files = [each.path for each in module.project.graph.run_by(module.path, statement)]
            events += files or ([False] if LOADS_TENSORFLOW.search(statement.module) else [])
    return events


def _settings(module: Module) -> list[ast.expr]:
    values: list[ast.expr | None] = [each.value for each in module.nodes(ast.keyword) if each.arg == VARIABLE]
    for name in (text for text in module.strings if text.value == VARIABLE):
        match module.parent(name):
            case ast.Subscript() as item:
                values.append(module.assigned(item))
            case ast.Call(func=function, args=[_, value]) if last_word(function) in ("setdefault", "putenv"):
                values.append(value)
            case ast.Dict(keys=keys, values=items) if name in keys:
                values.append(items[keys.index(name)])
    return [value for value in values if value and constant(module, value) in _TRUE]
