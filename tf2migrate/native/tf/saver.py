"""`tf.train.Saver`, as checkpoints that are keyed by the same names."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tf2migrate.native.record.trace import Late, Pieces
from tf2migrate.native.record.values import NONE, Const, Handle, Map, Seq, Unknown, Value, Variable
from tf2migrate.native.tf.calls import Arguments, Call, handles, listed
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project


@dataclass(eq=False)
class Saver(Handle):
    kind: str = "saver"
    variables: list[Variable] = field(default_factory=list)
    has_slots: bool = False


def loads_meta_graphs(project: Project) -> bool:
    return project.any_has(project.graph.files, _imports_a_meta_graph, "import_meta_graph")


def _imports_a_meta_graph(module: Module) -> bool:
    return bool(module.calls("tensorflow.train.import_meta_graph"))


def _saved(call: Call, given: Arguments) -> dict[str, Variable]:
    chosen = given.value("var_list") if "var_list" in given else Seq(list(call.m.graph.default.variables))
    variables = [item for item in getattr(chosen, "items", ()) if isinstance(item, Variable)]
    if not isinstance(chosen, Seq | Map) or not chosen.exact or len(variables) < len(chosen.items):
        raise call.blocked("is given variables that can't be listed")
    keys = chosen.keys if isinstance(chosen, Map) else [Const(variable.name) for variable in variables]
    names = [key.value for key in keys if isinstance(key, Const) and isinstance(key.value, str)]
    if len(names) < len(variables) or not all(call.m.is_certain(variable.region) for variable in variables):
        raise call.blocked("saves variables whose names or number are only known at run time")
    return dict(zip(names, variables, strict=True))


@handles("train.Saver")
def saver(call: Call) -> Value:
    m, step = call.m, call.m.step
    given = call.given("var_list max_to_keep" if len(call.args) < 2 else "")
    variables = _saved(call, given)
    optimizers = [o for o in m.graph.default.optimizers if o.has_slots and "var_list" not in given]
    if len(optimizers) > 1 or any(len(optimizer.updates) > 1 for optimizer in optimizers):
        raise call.blocked("saves the state of several optimizers, whose TF1 names depend on their order")
    if any(optimizer.is_scoped for optimizer in optimizers):
        raise call.blocked("saves the state of an optimizer whose TF1 names depend on the scope that it is used in")
    for optimizer in optimizers:
        optimizer.is_saved = True
    unmade: list[Value] = [*(variable for variable in variables.values() if variable.pending), *optimizers]

    def entries(speller: Any) -> str:
        pairs = [f"{speller.quoted(name)}: {speller.path(v, step.frame, call.node)}" for name, v in variables.items()]
        return str(speller.bracketed("{", pairs, "}"))

    arguments: list[Any] = [Late(entries)]
    arguments += [Late(lambda speller: speller.path(optimizers[0], step.frame, call.node))] * len(optimizers)
    keeps_all = "max_to_keep" in call.keywords and "max_to_keep" not in given
    arguments += ["max_to_keep=None"] if keeps_all else given.keywords("max_to_keep")
    call.rewrite("{tf1_support.checkpoints}.Checkpoints(", *listed(arguments), ")")
    if unmade:
        tracing: Pieces = [Late(lambda speller: speller.tracing(unmade, step, call.node))]
        m.trace.remarks[call.node] = [["# Tracing makes the weights and the optimizer's state."], tracing]
    for variable in variables.values():
        variable.pending = None
    return Saver(variables=list(variables.values()), has_slots=bool(optimizers))


@handles("<saver>.save")
def save(call: Call) -> Value:
    given = call.given("sess save_path global_step write_meta_graph" if len(call.args) < 4 else "")
    if loads_meta_graphs(call.m.module.project):
        raise call.blocked("writes a .meta file, which another script of the project may import")
    call.rewrite(call.receiver, ".save(", *listed([given.node("save_path"), *given.keywords("global_step")]), ")")
    if any(call.m.graph.held_by.get(v, given.value("sess")) is not given.value("sess") for v in call.owner.variables):
        raise call.blocked("saves another session's values than the latest")
    if getattr(given.value("global_step"), "op", "variable") != "variable":
        raise call.blocked("numbers its checkpoints with a computed tensor")
    return Unknown()


@handles("<saver>.restore")
def restore(call: Call) -> Value:
    m, restored = call.m, call.owner.variables
    given = call.given("sess save_path")
    call.rewrite(call.receiver, ".restore(", given.node("save_path"), ")")
    if any(
        variable.copied_after is not None and not variable.initialized and variable not in restored
        for variable in m.graph.default.variables
    ):
        raise call.blocked("changes a variable that another one has yet to start from")
    m.graph.held_by.update(dict.fromkeys(restored, given.value("sess")))
    covers_slots = call.owner.has_slots or not any(optimizer.has_slots for optimizer in m.graph.default.optimizers)
    if m.graph.reinitialized and covers_slots:
        _, variables, moment = m.graph.reinitialized[-1]
        if moment == (len(m.trace.runs), m.region) and set(variables) <= set(restored):
            m.graph.reinitialized.pop()
    for variable in restored:
        variable.initialized = True
    return NONE
