"""The modules that are converted together: their scripts, what each script may run, and what each call may call."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tf2migrate.native.record import shapes
from tf2migrate.semantic import flow
from tf2migrate.semantic.import_graph import reachable
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DYNAMIC_IMPORTS = ("importlib.import_module", "imp.load_source")
# Every container has these, so the name alone says nothing about which method is meant.
COMMON_METHODS = frozenset(name for kind in (list, dict, set, str) for name in dir(kind))


class Unit(NamedTuple):
    """Statements that run together: a module's, its `__main__` block's, or a function's."""

    module: Module
    node: Any


def own_nodes(root: ast.AST) -> Iterator[ast.AST]:
    """What running this node evaluates, lambdas included, but not the bodies of the functions that it defines."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, _DEFINITIONS):
            pending += [*node.decorator_list, node.args]
        else:
            pending += reversed(list(ast.iter_child_nodes(node)))


def loaded_by_name(project: Project, path: Path) -> list[Path]:
    """The modules that `import_module(...)` may give this one: those that define everything it calls on the result."""
    module = project.module(path) if project.mentions(path, "import_module", "load_source") else None
    found = []
    for call in module.calls(*_DYNAMIC_IMPORTS) if module else ():
        assert module is not None
        holders = ((home, home.parent(node)) for home, node in flow.copies(module, call))
        used = {node.attr for home, node in holders if isinstance(node, ast.Attribute) and home.call_of(node)}
        for other in project.graph.files if used else ():
            if other.suffix == ".py" and all(project.mentions(other, name) for name in used):
                candidate = project.module(other)
                found += [other] if candidate and used <= candidate.index.top.bindings.keys() else []
    return [other for other in found if other != path]


class Code:
    def __init__(self, project: Project, modules: dict[Path, Module]) -> None:
        self.project, self.modules = project, modules
        self.live = cache(self._live)
        self.callees = cache(self._callees)
        self.nodes = cache(lambda unit: list(self._nodes(unit)))

    @cached_property
    def units(self) -> list[Unit]:
        return [
            Unit(module, node)
            for module in self.modules.values()
            for node in (module.tree, *self._guards(module), *module.nodes(*_DEFINITIONS))
        ]

    @cached_property
    def scripts(self) -> list[Path]:
        imported = {other for path in self.modules for other in self._imports(path)}
        return [path for path, module in self.modules.items() if path not in imported or self._guards(module)]

    def used(self, script: Path) -> list[Path]:
        return [path for path in reachable([script], self._imports) if path in self.modules]

    def unit(self, module: Module, node: ast.AST) -> Unit:
        outer = [*module.ancestors(node)]
        for inner, holder in zip([node, *outer], outer, strict=False):
            is_unit = isinstance(holder, _DEFINITIONS) or holder in self._guards(module)
            if is_unit and inner in holder.body:  # type: ignore[attr-defined]
                return Unit(module, holder)
        return Unit(module, module.tree)

    def functions_named(self, name: str) -> list[Unit]:
        return self._functions.get(name, [])

    def _nodes(self, unit: Unit) -> Iterator[ast.AST]:
        guards = self._guards(unit.module)
        for statement in unit.node.body:
            yield from () if statement in guards else own_nodes(statement)

    def _guards(self, module: Module) -> list[ast.stmt]:
        return module.memo(_main_guards)

    def _imports(self, path: Path) -> list[Path]:
        by_name = self.project.memo((loaded_by_name, path), lambda: loaded_by_name(self.project, path))
        return [*self.project.graph.imports(path), *by_name]

    @cached_property
    def _functions(self) -> dict[str, list[Unit]]:
        """By each name whose mention may lead to the function running: its own, and for some, its class's."""
        found: dict[str, list[Unit]] = defaultdict(list)
        for unit in (unit for unit in self.units if isinstance(unit.node, _DEFINITIONS)):
            name, holder = unit.node.name, unit.module.parent(unit.node)
            is_special = name.startswith("__") and name.endswith("__")
            found[name] += [] if is_special else [unit]
            if isinstance(holder, ast.ClassDef) and (is_special or installed_bases(unit.module, holder)):
                found[holder.name].append(unit)
        return found

    def _live(self, script: Path) -> set[Unit]:
        """What the script may run. A function counts as soon as live code says its name."""
        modules = [self.modules[path] for path in self.used(script)]
        order = [Unit(module, module.tree) for module in modules]
        order += [Unit(modules[0], guard) for guard in self._guards(modules[0])]
        tests = (unit for unit in self.units if unit.module is modules[0] and hasattr(unit.node, "name"))
        order += [unit for unit in tests if is_called_by_a_framework(unit)]
        live = set(order)
        said: set[str] = set()
        for unit in order:
            names = {name for node in self.nodes(unit) if (name := _mentioned(node))} - said
            said |= names
            fresh = {other for name in names for other in self.functions_named(name) if other.module in modules} - live
            fresh |= {other for node in self.nodes(unit) for other in self._looked_up(unit.module, node)} - live
            live |= fresh
            order += fresh
        return live

    def _callees(self, module: Module, function: ast.expr) -> list[Unit]:
        """The project's functions that calling this may run. Where its owner is unknown, any of that name."""
        found, complete = flow.callees(module, function)
        units = [Unit(each.module, each.function) for each in found]
        if not complete:
            units += [unit for made in flow.origins(module, function) for unit in self._looked_up(*made)]
        if units or complete or not isinstance(function, ast.Attribute) or function.attr in COMMON_METHODS:
            return units
        named = self.functions_named(function.attr)
        if not named or module.qualname(function):
            return []
        owners = flow.origins(module, function.value)
        is_foreign = owners and all(_is_installed(*owner) for owner in owners)
        return [] if is_foreign else named

    def _looked_up(self, module: Module, node: ast.AST) -> list[Unit]:
        """What `getattr(owner, name)`, `eval(name)` or `globals()[name]` may give, if it is called."""
        home: Module | None = module
        match node:
            case ast.Call(func=ast.Name(id="getattr"), args=[owner, name, *_]) if not isinstance(name, ast.Constant):
                target, made = module.names.target(owner), flow.class_of(module, owner)
                if made:
                    methods = ((m, each) for m, holder in flow.lineage(*made) for each in holder.body)
                    return [
                        Unit(*each)
                        for each in methods
                        if isinstance(each[1], _DEFINITIONS) and not each[1].name.startswith("__")
                    ]
                home = self.modules.get(target.path) if target and target.path and not target.name else None
            case ast.Call(func=ast.Name(id="eval")) | ast.Subscript(value=ast.Call(func=ast.Name(id="globals"))):
                pass
            case _:
                return []
        if home is None or not any(other.call_of(use) for other, use in flow.copies(module, node)):
            return []
        bindings = (
            each for some in home.index.top.bindings.values() for each in some if not isinstance(each, ast.Name)
        )
        found = (Unit(each.module, each.function) for binding in bindings for each in flow.callees(home, binding)[0])  # type: ignore[arg-type]
        # It isn't the code that does the looking up.
        return [unit for unit in found if unit.module is not module or not module.contains(unit.node, node)]


def installed_bases(module: Module, definition: ast.ClassDef) -> list[str]:
    bases = ((home, base) for home, each in flow.lineage(module, definition) for base in each.bases)
    return [name for home, base in bases if (name := home.symbol(base)) and not name.startswith("abc.")]


def is_called_by_a_framework(unit: Unit) -> bool:
    holder, name = unit.module.parent(unit.node), getattr(unit.node, "name", "")
    if isinstance(holder, ast.ClassDef):
        return any(base.endswith("TestCase") for base in installed_bases(unit.module, holder))
    return name.startswith("test_") and unit.module.path.stem.startswith("test_")


def _main_guards(module: Module) -> list[ast.stmt]:
    return [statement for statement in module.tree.body if shapes.is_main_guard(statement)]


def _mentioned(node: ast.AST) -> str:
    match node:
        case ast.Constant(value=str() as name) if name.isidentifier():
            return name
        case ast.alias(name=name, asname=str()):
            return name
        case ast.Call(func=ast.Attribute(value=owner, attr="run")) if shapes.last_name(owner) == "app":
            return "main"
    return shapes.last_name(node)


def _is_installed(module: Module, node: ast.AST) -> bool:
    name = module.called(node) or module.symbol(node)
    return bool(name) and name not in _DYNAMIC_IMPORTS
