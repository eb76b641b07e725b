"""Plans the smallest change that gives a file's lost TensorFlow names their replacements.

A name is either written out (`tf.contrib.rnn.NASCell`) or reached through a local name that an import or an
assignment binds (`rnn.NASCell`). A local name is bound to a stand-in where there is one, so that its uses can stay.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import NamedTuple

from tf2migrate.api import routes
from tf2migrate.api.routes import Loss
from tf2migrate.api.support_modules import PACKAGE
from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.versions.version_checks import is_spared
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import is_under
from tf2migrate.semantic.scopes import bound_name
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import constant, has_star_arguments, targets, words_in


class Use(NamedTuple):
    node: ast.expr
    name: str


class Respelling(NamedTuple):
    """An expression to write anew. With no target, it is only reported."""

    node: ast.expr
    name: str
    target: str | None


class Rebinding(NamedTuple):
    """What becomes of an import's alias, or of the variable in `slim = tf.contrib.slim`."""

    binding: ast.alias | ast.Name
    name: str
    target: str | None  # None: the binding goes
    respelled: list[Respelling]
    stranded: list[Use]  # uses that still need the lost name
    is_shared: bool = False  # other code may read it, so it can't go or move


class Plan(NamedTuple):
    rebindings: list[Rebinding]
    respellings: list[Respelling]
    targets: dict[ast.expr, str]  # what each use of a lost name means after the fix


def plan_of(module: Module) -> Plan:
    return _Planner(module).plan()


def head_of(module: Module, node: ast.expr) -> ast.expr:
    """The shortest start of a dotted expression that names something installed."""
    chain = [node]
    while isinstance(part := chain[-1], ast.Attribute | ast.Call):
        chain.append(part.value if isinstance(part, ast.Attribute) else part.args[0])
    return next((part for part in reversed(chain) if module.symbol(part)), node)


def deferred_places(module: Module, rebinding: Rebinding) -> list[ast.stmt]:
    """Where a dead import can go so that only the functions that need it fail. Empty if it has to stay."""
    is_top_level = module.parent(module.statement(rebinding.binding)) is module.tree
    if rebinding.is_shared or not is_top_level or bound_name(rebinding.binding) == "*":
        return []
    places: list[ast.stmt] = []
    for use in rebinding.stranded:
        place = module.statement(use.node)
        while module.source.text.startswith("elif", module.span(place)[0]):
            place = module.statement(module.parent(place) or place)
        if module.function(place) is None or isinstance(module.parent(place), ast.ClassDef):
            return []
        blocks = [module.block(outer) for outer in (place, *module.ancestors(place)) if isinstance(outer, ast.stmt)]
        if not any(earlier in block for earlier in places for block in blocks):
            places.append(place)
    return places


class _Planner:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.version = module.settings.target_version
        self.result = Plan([], [], {})
        self.uses: defaultdict[ast.AST, list[Use]] = defaultdict(list)
        self.packages_needed: set[str] = set()

    def plan(self) -> Plan:
        module = self.module
        imports: list[tuple[ast.alias, str]] = []
        uses: list[Use] = []
        for name, group in module.names.references.items():
            if name.startswith("tensorflow") and self.is_lost(name):
                imports += [(r.node, name) for r in group if isinstance(r.node, ast.alias) and not r.lender]
                uses += [Use(r.node, name) for r in group if not isinstance(r.node, ast.alias)]
        uses = self.with_getattr(uses)
        first_routes = (found[0] for use in uses if (found := routes.routes(use.name, self.version)))
        self.packages_needed = {_package(target) for target in first_routes}
        unbound = [use for use in uses if not self.is_spared(*use) and not self.file_under_binding(use)]
        for alias, name in imports:
            if not self.is_spared(alias, name):
                self.rebind(alias, name)
        for use in unbound:
            self.result.respellings.extend(self.respell(use))
        if routes.PROBABILITY in self.packages_needed:
            self.join_probability()
        return self.result

    def is_lost(self, name: str) -> bool:
        loss = routes.loss(name, self.version)
        if loss is Loss.UNKNOWN:
            return dialect_of(self.module) is Dialect.TF1
        return loss is not None and (loss is not Loss.APART or dialect_of(self.module) in (Dialect.TF1, Dialect.COMPAT))

    def is_spared(self, node: ast.AST, name: str) -> bool:
        if routes.loss(name, self.version) is Loss.UNKNOWN:
            # It failed on 1.15 too, so any sign of a guard is taken to be one that works.
            tests = (words_in(outer.test) for outer in self.module.ancestors(node) if isinstance(outer, ast.If))
            if self.module.enclosing(node, ast.Try) or any("dir" in test for test in tests):
                return True
        return is_spared(self.module, node)

    def with_getattr(self, uses: list[Use]) -> list[Use]:
        """`getattr(tf.contrib.rnn, "GRUCell")` counts as the name that it gives."""
        module, by_node = self.module, {use.node: use for use in uses}
        for function in module.index.loads.get("getattr", ()):
            call = module.call_of(function)
            owner = module.symbol(call.args[0]) if call and len(call.args) == 2 else None
            if call and owner and isinstance(call.args[1], ast.Constant) and str(call.args[1].value).isidentifier():
                node: ast.expr = call
                name = f"{owner}.{constant(module, call.args[1])}"
                while isinstance(parent := module.parent(node), ast.Attribute):
                    node, name = parent, f"{name}.{parent.attr}"
                if name.startswith("tensorflow") and self.is_lost(name):
                    by_node.pop(call.args[0], None)
                    by_node[node] = Use(node, name)
        return sorted(by_node.values(), key=lambda use: position(use.node))

    def file_under_binding(self, use: Use) -> bool:
        """Notes which binding of a lost name the use goes through. False if it has to stand for itself."""
        module = self.module
        head = head_of(module, use.node)
        name = module.symbol(head)
        if name is None or not self.is_lost(name):
            return False
        bindings = module.bindings(head) if isinstance(head, ast.Name) else []
        own = [b for b in bindings if not (isinstance(b, ast.alias) and _lender(module, b))]
        if not bindings and isinstance(head, ast.Name) and not _lender(module, head):
            own = [star for star in module.nodes(ast.alias) if star.name == "*"]
            own = [star for star in own if module.symbol(star) == name.rpartition(".")[0]]
        for binding in own:
            self.uses[binding].append(use)
        if own:
            return True
        # Another module binds it, and gives what it shares the fullest stand-in.
        shared = self.options(name)[-1:]
        return bool(shared) and self.keeps(use, name, shared[0])

    def options(self, name: str) -> tuple[str, ...]:
        if routes.kind(name) == "module":
            return routes.stand_ins(name, self.version)
        return (target,) if (target := self.best_route(name)) else ()

    def best_route(self, name: str) -> str | None:
        """The first route, unless the file needs a fuller package anyway: classes of two packages may not mix."""
        found = routes.routes(name, self.version)
        if not found:
            return None
        if _is_core(found[0]) and not _is_distribution(name):
            return found[0]
        needed = [target for target in found if routes.distance(target) and _package(target) in self.packages_needed]
        if _is_distribution(name):
            return max(needed, key=routes.distance, default=found[0])
        listed = [module + rest for modules, rest in routes.overridden("namespaces", name) for module in modules]
        fuller = (
            target for target in reversed(listed) if target in needed and target.count(".") <= found[0].count(".")
        )
        return next(fuller, found[0])

    def covers(self, use: Use, name: str, target: str) -> bool:
        """Whether the use works unchanged once what was `name` is `target`."""
        new = target + use.name[len(name) :]
        if routes.kind(name) != "module":
            return True
        if use.name == name:
            return target == self.options(name)[-1]
        if _is_distribution(use.name) and routes.distance(new) < routes.distance(self.best_route(use.name) or new):
            return False
        return new in routes.routes(use.name, self.version)

    def keeps(self, use: Use, name: str, target: str) -> bool:
        """`covers`, and if so the use's new meaning is noted, with that of the uses it binds a name for."""
        if not self.covers(use, name, target):
            return False
        self.result.targets[use.node] = target + use.name[len(name) :]
        for inner in self.uses.pop(self.variable_of(use), []):
            if not self.keeps(inner, use.name, self.result.targets[use.node]):
                self.result.respellings.extend(self.respell(inner))
        return True

    def variable_of(self, use: Use) -> ast.AST:
        """The one variable that the use is assigned to, or else the use's own node."""
        stored = list(targets(self.module, use.node))
        return stored[0] if len(stored) == 1 and isinstance(stored[0], ast.Name) else use.node

    def respell(self, use: Use) -> list[Respelling]:
        variable = self.variable_of(use)
        is_module = routes.kind(use.name) == "module"
        if is_module and variable is not use.node and isinstance(variable, ast.Name):
            return [] if self.rebind(variable, use.name) else [Respelling(*use, None)]
        target = self.call_rename(use) or next(reversed(self.options(use.name)), None)
        if target:
            self.keeps(use, use.name, target)
        return [Respelling(*use, target)]

    def call_rename(self, use: Use) -> str | None:
        call = self.module.call_of(use.node)
        for name in routes.spellings(use.name) if call and not has_star_arguments(call) else ():
            entry = routes.overrides()["call_renames"].get(name.removeprefix("tensorflow."))
            fits = call and entry and len(call.args) <= entry["positional"]
            if call and fits and all(keyword.arg in entry["keywords"] for keyword in call.keywords):
                return str(entry["to"])
        return None

    def rebind(self, binding: ast.alias | ast.Name, name: str) -> bool:
        """False for an assignment that nothing can be done about."""
        module = self.module
        uses = self.uses.pop(binding, [])
        is_star = isinstance(binding, ast.alias) and binding.name == "*"
        if isinstance(binding, ast.alias) and not binding.asname and isinstance(module.parent(binding), ast.Import):
            self.result.rebindings.append(Rebinding(binding, name, None, [], []))
            return True
        heads = {head_of(module, use.node) for use in uses}
        is_shared = is_star or _is_shared(module, binding) or not heads.issuperset(module.uses(binding))
        is_shared = is_shared or (bool(uses) and len(module.scope(binding).bindings.get(bound_name(binding), ())) > 1)
        target = self.choose(name, uses, is_shared)
        if target and isinstance(binding, ast.alias) and not is_shared and not routes.can_import(target):
            target = None
        if target and is_star and not routes.can_import(target + ".name"):
            target, is_shared = None, not uses
        rest = [use for use in uses if not (target and self.keeps(use, name, target))]
        planned = [self.respell(use) for use in rest]
        moves = [move for group in planned for move in group]
        if not all(planned):
            # Another variable is made from this one. That is rebound first, and this one in a later pass.
            self.result.respellings.extend(moves)
            return True
        stranded = [Use(move.node, move.name) for move in moves if not move.target]
        self.result.respellings.extend(Respelling(*use, None) for use in stranded)
        if not target and isinstance(binding, ast.Name) and (stranded or is_shared):
            self.result.respellings.extend(move for move in moves if move.target)
            return bool(stranded)
        respelled = [move for move in moves if move.target]
        self.result.rebindings.append(Rebinding(binding, name, target, respelled, stranded, is_shared))
        return True

    def choose(self, name: str, uses: list[Use], is_shared: bool) -> str | None:
        """What to bind in place of `name`. None if the uses are better written out."""
        options = self.options(name)
        if is_shared or not options:
            return options[-1] if options else None
        complete = [target for target in options if all(self.covers(use, name, target) for use in uses)]
        best = [self.call_rename(use) or self.best_route(use.name) for use in uses]
        is_all_core = all(target and _is_core(target) for target in best)
        if not uses or (is_all_core and not (complete and _is_core(complete[0]))):
            return None
        if complete:
            return min(complete, key=routes.distance)
        fullest = options[-1]
        return fullest if not _is_core(fullest) and any(self.covers(use, name, fullest) for use in uses) else None

    def join_probability(self) -> None:
        """tf.distributions had contrib's own classes, and TensorFlow Probability knows only its own."""
        for reference in self.module.references("tensorflow.distributions"):
            target = routes.PROBABILITY + reference.name.removeprefix("tensorflow")
            is_written_out = not isinstance(reference.node, ast.alias | ast.Name)
            if is_written_out and routes.exists(target, self.version) and isinstance(reference.node, ast.expr):
                self.result.respellings.append(Respelling(reference.node, reference.name, target))


def _lender(module: Module, node: ast.AST) -> object:
    target = module.names.target(node)
    return target and target.lender


def _package(target: str) -> str:
    return ".".join(target.split(".")[: 2 if target.startswith(PACKAGE) else 1])


def _is_distribution(name: str) -> bool:
    return name.startswith("tensorflow.contrib.distributions")


def _is_core(target: str) -> bool:
    return is_under(target, "tensorflow") and not target.startswith("tensorflow.python.")


def _is_shared(module: Module, binding: ast.AST) -> bool:
    """Whether code that we can't see from here may read the name."""
    name, scope = bound_name(binding), module.scope(binding)
    if scope is not module.index.top:
        return isinstance(scope.node, ast.ClassDef)
    lists = [module.assigned(stored) for stored in scope.bindings.get("__all__", ())]
    is_listed = any(f"'{name}'" in ast.unparse(value) for value in lists if value)
    is_package_api = module.path.name == "__init__.py" and name not in module.index.loads
    return is_listed or is_package_api or module.project.graph.is_imported_from(module.path, name)


def current_meanings(module: Module) -> dict[ast.expr, str]:
    """What expressions will name after the fix: lost names' replacements, and what is a replacement already."""
    found = module.references(PACKAGE, routes.PROBABILITY)
    return {r.node: r.name for r in found if isinstance(r.node, ast.expr)} | module.memo(plan_of).targets
