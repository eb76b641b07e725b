"""`get_variable` code that runs outside a TF1 graph, where nothing keeps its variables from one call to the next."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.graphs.mode import EAGER_SWITCHES, TRACERS, opens_graph
from tf2migrate.facts.graphs.variable_code import (
    GET_VARIABLE,
    TEMPLATES,
    VARIABLE_SCOPE,
    calls_within,
    creations,
    reached_calls,
    reads_regularizers,
    reads_variable_collections,
    reuses,
    scope_name,
    scopes_around,
    template_body,
)
from tf2migrate.facts.keras import keras_version
from tf2migrate.facts.variables.owners import Owner, owner_kind
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Site, callee
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import others_have, others_use, program_has, program_uses
from tf2migrate.semantic.reach import is_run
from tf2migrate.semantic.syntax import LOOPS
from tf2migrate.semantic.values import (
    argument,
    constant,
    dotted,
    last_word,
    own_attributes,
    targets,
    words_in,
)

TRACK = "tf1_support.tracking.track_tf1_style_variables"
OWNS = "tf1_support.variable_store.owns_variables"
SHARES = "tf1_support.variable_store.shares_variables"
SHARED_BLOCK = "tf1_support.variable_store.shared_variables"

_KEEPERS = {name.rpartition(".")[2] for name in (TRACK, OWNS, SHARES, SHARED_BLOCK)}
_CALLS_FOR_KEEPING = (
    *TRACERS, *VARIABLE_SCOPE, "tensorflow.get_variable_scope", "tensorflow.GradientTape", "tensorflow.Module",
    "tensorflow.keras", "keras", "tf_keras",
)  # fmt: skip
_KEEPS_VARIABLES = [name.rpartition(".")[2] for name in (*TEMPLATES, TRACK, OWNS)]
_RUNS_EAGERLY = ("tensorflow.GradientTape", *EAGER_SWITCHES, *TRACERS)
_HAS_GRAPHS = ("Session", "Graph", "wrap_function", "Estimator", "test_session", "cached_session")
_SETS_UP = ("__init__", "build")


class Unkept(NamedTuple):
    """A function or statement that needs `keeper`, and a call in it that shows why."""

    holder: ast.stmt
    keeper: str
    call: ast.Call
    owner: Owner | None = None
    is_traced: bool = False
    options: tuple[str, ...] = ()  # the keeper's keywords to turn on


def unkept_variables(module: Module) -> list[Unkept]:
    if not module.memo(creations) and not (
        module.references(*_CALLS_FOR_KEEPING) and others_have(module, creations, "get_variable", "layers", "slim")
    ):
        return []
    if keras_version.in_graph(module) or program_uses(module, "EagerVariableStore", "VariableScopeLayer"):
        return []
    if program_has(module, _has_caching_getter, "custom_getter"):
        return []
    has_graphs = program_has(module, _has_graphs, *_HAS_GRAPHS)
    is_eager = dialect_of(module) is Dialect.TF2 or program_has(
        module, _runs_eagerly, "GradientTape", "numpy", "eager", "function"
    )
    if has_graphs and not is_eager:
        return []
    search = _Search(module)
    found = [*search.methods(), *search.traced_functions()]
    # With no sign of either mode, code that a script runs is eager, and the rest may be a library for graphs.
    found += [each for each in ([] if has_graphs else search.shared_code()) if is_eager or is_run(module, each.call)]
    return list({item.holder: item for item in reversed(found)}.values())


def _has_graphs(module: Module) -> bool:
    return any(last_word(call.func).endswith(_HAS_GRAPHS) for call in module.nodes(ast.Call))


def _runs_eagerly(module: Module) -> bool:
    return bool(module.references(*_RUNS_EAGERLY) or module.method_calls("numpy"))


def _has_keeper(module: Module, node: ast.AST) -> bool:
    marks = getattr(node, "decorator_list", None) or [item.context_expr for item in getattr(node, "items", ())]
    named = [getattr(mark, "func", mark) for mark in marks]
    # An alias may be bound in several ways, such as by a `try` that falls back on tf_keras.
    bindings = [binding for name in named if isinstance(name, ast.Name) for binding in module.bindings(name)]
    named += [module.assigned(binding) or binding for binding in bindings]
    return any((module.symbol(name) or dotted(name) or "").rpartition(".")[2] in _KEEPERS for name in named)


def _has_caching_getter(module: Module) -> bool:
    """Whether the module keeps variables itself, with a custom getter that stores what it is given."""
    given = (argument(scope, "custom_getter") for scope in module.calls(*VARIABLE_SCOPE))
    getters = filter(None, (callee(module, getter) for getter in given if getter))
    return any(_stores_something(node) for getter in getters for node in ast.walk(getter.function))


def _stores_something(node: ast.AST) -> bool:
    is_item = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    return is_item or last_word(node) in ("add_weight", "add_variable", "setdefault")


def _is_made_once(made: Site) -> bool:
    """`if self.w is None: self.w = get_variable(...)`."""
    home, call = made
    stored = any(isinstance(target, ast.Attribute) and own_attributes(home, target) for target in targets(home, call))
    return stored and isinstance(home.enclosing(call, ast.If, ast.FunctionDef), ast.If)


def _owner_of(module: Module, function: ast.AST) -> Owner | None:
    definition = module.parent(function)
    if not (isinstance(definition, ast.ClassDef) and isinstance(function, ast.FunctionDef)):
        return None
    is_unbound = any(dotted(mark) in ("staticmethod", "classmethod") for mark in function.decorator_list)
    return None if is_unbound else owner_kind(module, definition)


class _Search:
    def __init__(self, module: Module) -> None:
        self.module = module
        bodies = (template_body(module, template) for template in module.calls(*TEMPLATES))
        # Functions and statements whose variables are kept, or will be after this pass.
        self.kept: set[ast.AST] = {body[1] for body in bodies if body}

    def methods(self) -> list[Unkept]:
        """The outermost methods of tf.Modules and Keras layers that make variables which the object won't hold."""
        module = self.module
        found: dict[ast.FunctionDef, tuple[Owner, list[Site]]] = {}
        for function in module.nodes(ast.FunctionDef):
            owner = _owner_of(module, function)
            made = self._creations(function) if owner and not self._is_kept(function) else []
            if owner and not all(self._is_held(function, owner, site) for site in made):
                found[function] = owner, made
        inner = {
            f for f in found if (calls := _local_calls(module, f)) and all(module.function(c) in found for c in calls)
        }
        outermost = {function: found[function] for function in found if function not in inner}
        self.kept |= outermost.keys()
        # The two decorators keep separate stores, so all the methods must agree.
        shared = any(map(self._shares_outside, outermost))
        keeper = OWNS if shared or not all(self._can_track(f, *outermost[f]) for f in outermost) else TRACK
        unkept = []
        for function, (owner, made) in outermost.items():
            options = {"shared": shared, "regularize": keeper == OWNS and self._regularizes(owner)}
            chosen = tuple(option for option, is_on in options.items() if is_on)
            unkept.append(Unkept(function, keeper, self._shown(function, made[0]), owner, options=chosen))
        return unkept

    def traced_functions(self) -> list[Unkept]:
        module, found = self.module, []
        for reference in module.references(*TRACERS):
            use = module.call_of(reference.node) or reference.node
            function = module.parent(use)
            if isinstance(use, ast.Call) and use.args:
                wrapped = callee(module, use.args[0])
                function = wrapped.function if wrapped and wrapped.module is module else None
            elif use not in getattr(function, "decorator_list", ()):
                continue
            if isinstance(function, ast.FunctionDef) and not self._is_kept(function):
                for site in [made for made in self._creations(function) if not _is_made_once(made)][:1]:
                    found.append(Unkept(function, SHARES, self._shown(function, site), is_traced=True))
        self.kept |= {item.holder for item in found}
        return found

    def shared_code(self) -> list[Unkept]:
        """Plain code that counts on getting the same variable again: it asks for reuse, or runs under a tape."""
        module = self.module
        calls = dict.fromkeys(call for region in self._sharing_regions() for call in self._local_sources(region))
        calls = dict.fromkeys(call for call in calls if not self._is_kept(call))
        if len(calls) == 1 and not module.enclosing(
            next(iter(calls)), ast.FunctionDef, ast.Lambda, *LOOPS, ast.ListComp
        ):
            return []
        return [self._around(call) for call in calls]

    def _sharing_regions(self) -> Iterator[ast.AST]:
        module = self.module
        asking = [call for call in module.memo(reuses) if not self._is_kept(call) or self._in_owner(call)]
        names = [constant(module, scope_name(c)) if module.called(c) in VARIABLE_SCOPE else None for c in asking]
        if not all(isinstance(name, str) for name in names):
            yield module.tree
        firsts = {str(name).partition("/")[0] for name in names}
        for scope in module.calls(*VARIABLE_SCOPE) if names else ():
            name = constant(module, scope_name(scope))
            if not isinstance(name, str) or name.partition("/")[0] in firsts:
                yield module.statement(scope)
        for tape in module.calls("tensorflow.GradientTape"):
            block = module.statement(tape)
            is_repeated = module.enclosing(block, ast.FunctionDef, *LOOPS)
            made = self._creations(block) if is_repeated and not self._is_kept(block) else []
            if made and all(_is_named(site) and not _is_made_once(site) for site in made):
                yield block

    def _local_sources(self, region: ast.AST) -> Iterator[ast.Call]:
        """The calls in this module that make the region's variables, or that lead to another module that does."""
        module = self.module
        own = set(module.memo(creations))
        for home, call in reached_calls(
            module, region, lambda home, f: home is not module or self._is_boundary(home, f)
        ):
            assert isinstance(call, ast.Call)
            if call in own:
                yield call
            elif (found := callee(home, call.func)) and found.module is not module:
                shares_itself = any(found.module.contains(found.function, c) for c in found.module.memo(reuses))
                if not (shares_itself or self._is_boundary(*found[:2])) and self._creations(
                    found.function, found.module
                ):
                    yield call

    def _around(self, call: ast.Call) -> Unkept:
        module = self.module
        function = module.enclosing(call, ast.FunctionDef)
        if function:
            return Unkept(function, SHARES, call)
        return Unkept(module.statement([call, *scopes_around(module, call)][-1]), SHARED_BLOCK, call)

    def _creations(self, holder: ast.AST, home: Module | None = None) -> list[Site]:
        reached = reached_calls(home or self.module, holder, lambda m, f: self._is_boundary(m, f, holder))
        return [site for site in reached if site.node in site.module.memo(creations)]

    def _is_boundary(self, home: Module, function: ast.AST, start: ast.AST | None = None) -> bool:
        """Whether the function's variables are its own business, or another object's."""
        is_own_method = start is not None and home.parent(function) is home.parent(start)
        is_template = function in self.kept and not _owner_of(home, function)
        return is_template or _has_keeper(home, function) or (bool(_owner_of(home, function)) and not is_own_method)

    def _is_kept(self, node: ast.AST, seen: frozenset[ast.AST] = frozenset()) -> bool:
        """Whether the code only ever runs in a graph, or under something that keeps its variables."""
        module = self.module
        around = [node, *module.ancestors(node)]
        if any(outer in self.kept or _has_keeper(module, outer) or _opens_own_graph(module, outer) for outer in around):
            return True
        function = next((outer for outer in around if isinstance(outer, ast.FunctionDef)), None)
        if function is None or function in seen:
            return function is not None
        callers = _local_calls(module, function)
        if callers:
            return all(self._is_kept(call, seen | {function}) for call in callers)
        return not _owner_of(module, function) and others_use(module, *_KEEPS_VARIABLES)

    def _in_owner(self, node: ast.AST) -> bool:
        return any(outer in self.kept and _owner_of(self.module, outer) for outer in self.module.ancestors(node))

    def _is_held(self, method: ast.FunctionDef, owner: Owner, made: Site) -> bool:
        """Whether the object keeps this variable anyway, having made it once and stored it on itself."""
        if owner is Owner.KERAS3:
            return False
        return (method.name in _SETS_UP or _is_made_once(made)) and not self._shares_outside(method)

    def _shares_outside(self, method: ast.FunctionDef) -> bool:
        """Whether `reuse` reaches beyond one object: to a second instance, or to code outside the class."""
        module = self.module
        definition = module.parent(method)
        assert isinstance(definition, ast.ClassDef)
        reached = list(reached_calls(module, definition))
        inside = {call for _, call in reached}
        names = {constant(home, scope_name(call)) for home, call in reached if _opens_scope(home, call)}  # type: ignore[arg-type]
        for call in module.memo(reuses):
            name = constant(module, scope_name(call)) if _opens_scope(module, call) else None
            if call not in inside and (name is None or name in names):
                return True
        made = list(filter(None, map(module.call_of, module.uses(definition))))
        is_single = len(made) == 1 and not module.enclosing(made[0], *LOOPS, ast.ListComp)
        return not is_single and any(call in home.memo(reuses) for home, call in reached)

    def _regularizes(self, owner: Owner) -> bool:
        """Whether regularizers can count only through Keras's `losses`, because nothing reads their collection."""
        has_any = program_uses(self.module, "regularizer", in_part=True)
        return owner is not Owner.MODULE and has_any and not reads_regularizers(self.module)

    def _can_track(self, method: ast.FunctionDef, owner: Owner, made: list[Site]) -> bool:
        """Whether `track_tf1_style_variables` keeps this method's names, sharing and numbers."""
        module = self.module
        loses_regularizers = program_uses(module, "regularizer", in_part=True) and not self._regularizes(owner)
        needs_more = (
            loses_regularizers
            or program_uses(module, "partitioner", in_part=True)
            or reads_variable_collections(module)
        )
        return owner is not Owner.KERAS3 and method.name != "__init__" and all(map(_is_named, made)) and not needs_more

    def _shown(self, holder: ast.AST, made: Site) -> ast.Call:
        """The creation itself if it is in this module, or else the first call on the way to it."""
        if made.module is self.module and isinstance(made.node, ast.Call):
            return made.node
        return next((call for call in calls_within(holder) if self._creations(call)), calls_within(holder)[0])


def _opens_scope(module: Module, call: ast.AST) -> bool:
    return module.called(call) in VARIABLE_SCOPE


def _opens_own_graph(module: Module, node: ast.AST) -> bool:
    words = (word for item in getattr(node, "items", ()) for word in words_in(item))
    return opens_graph(module, node) and any("graph" in word.lower() for word in words)


def _local_calls(module: Module, function: ast.FunctionDef) -> list[ast.expr]:
    return [call for home, call in flow.callers(module, function) if home is module]


def _is_named(made: Site) -> bool:
    """Whether the variable gets the same name on every call: default names count up outside a named scope."""
    home, call = made
    assert isinstance(call, ast.Call)
    around = scopes_around(home, call)
    if around:
        return constant(home, scope_name(around[-1]), "computed") is not None and not argument(
            around[-1], "default_name", 1
        )
    return home.called(call) in GET_VARIABLE or bool(argument(call, "name") or argument(call, "scope"))
