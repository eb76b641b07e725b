"""Uses of Keras that belong to graphs and Sessions."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.facts.graphs import mode
from tf2migrate.facts.graphs.freezes import serves_only_a_freeze
from tf2migrate.facts.models import keras_models, keras_symbolic
from tf2migrate.facts.models.keras_session import is_in_setup, session_setups
from tf2migrate.facts.models.keras_uses import (
    Cause,
    keras_calls,
    keras_uses,
    use_of,
)
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.values import argument, constant


def stays_eager(module: Module) -> bool:
    """Whether this is a Keras program whose only graph API is a Session that the fix turns into tf.config calls."""
    if not program_has(module, _has_setup, "set_session"):
        return False
    return not any(module.project.fact(path, _uses_graph_besides) for path in module.project.program(module.path))


def graph_use(module: Module) -> Cause | None:
    """A use of Keras that works only with eager execution off."""
    return module.memo(_graph_use)


def keras1_update_calls(module: Module) -> list[ast.Call]:
    """`optimizer.get_updates(weights, [], loss)`."""
    calls = module.method_calls("get_updates") if keras_uses(module) else []
    return [call for call in calls if len(call.args) == 3 and constant(module, call.args[1]) in ([], {})]


def _graph_use(module: Module) -> Cause | None:
    return next((cause for cause in _graph_uses(module) if not is_guarded(module, cause.node)), None)


def _graph_uses(module: Module) -> Iterator[Cause]:
    if not keras_uses(module):
        return
    problem = "works only in graph mode"
    for call in keras_calls(module, "backend.get_session", "backend.set_session", "backend.placeholder"):
        use = use_of(module, call.func)
        if use and not is_in_setup(module, call) and not serves_only_a_freeze(module, call):
            yield Cause(call, use.home.replace("backend", "K"), problem)
    for call in [*keras_calls(module, "backend.gradients"), *module.calls("tensorflow.gradients")]:
        if keras_calls(module, "backend.function") or any(
            keras_symbolic.is_symbolic(module, each) for each in call.args
        ):
            yield Cause(call, "a gradient of a symbolic tensor", problem)
    if keras_calls(module, "backend.function"):
        for call in keras_calls(module, "backend.learning_phase"):
            yield Cause(call, "feeding K.learning_phase()", problem)
    for call in keras_models.compile_calls(module):
        if argument(call, "target_tensors"):
            yield Cause(call, "compile(target_tensors=)", problem)
    for function in module.nodes(ast.FunctionDef):
        bases = keras_models.base_homes(module, module.parent(function)) if function.name == "get_updates" else ()
        if any(base.startswith("optimizers.") for base in bases):
            yield Cause(function.args.args[0], "an optimizer's get_updates", problem)
    for node in module.attributes("get_updates", "metrics_tensors"):
        if isinstance(node.ctx, ast.Load) and not program_says(module, f"def {node.attr}", f".{node.attr}="):
            yield Cause(node, node.attr, problem)
    for name in keras_symbolic.captured_by_loss(module):
        yield Cause(name, "a loss that reads a symbolic tensor", problem)


def _has_setup(module: Module) -> bool:
    return bool(session_setups(module))


def _uses_graph_besides(module: Module) -> bool:
    return graph_use(module) is not None or any(not is_in_setup(module, node) for node in mode.graph_uses(module))
