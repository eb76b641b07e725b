"""A Session that is made only to hand its ConfigProto to Keras."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tf2migrate.facts.models.keras_uses import keras_calls
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, dotted, has_star_arguments, value_of

OPTIONS = (
    "allow_growth",
    "allow_soft_placement",
    "device_count",
    "inter_op_parallelism_threads",
    "intra_op_parallelism_threads",
    "log_device_placement",
    "per_process_gpu_memory_fraction",
    "visible_device_list",
)


class Setup(NamedTuple):
    call: ast.Call  # of set_session
    statements: list[ast.stmt]  # all that serves it, itself included
    options: dict[str, ast.expr]


def session_setups(module: Module) -> list[Setup]:
    return module.memo(_session_setups)


def is_in_setup(module: Module, node: ast.AST) -> bool:
    return any(module.statement(node) in setup.statements for setup in session_setups(module))


def _session_setups(module: Module) -> list[Setup]:
    setups = [Setup(call, [module.statement(call)], {}) for call in keras_calls(module, "backend.set_session")]
    return [setup for setup in setups if _read(module, setup)]


def _read(module: Module, setup: Setup) -> bool:
    """Fills the setup in. False if any part of it has another use, or a setting that tf.config lacks."""
    session = _follow(module, argument(setup.call, "session", 0), setup)
    if not isinstance(module.parent(setup.call), ast.Expr) or module.called(session) != "tensorflow.Session":
        return False
    assert session is not None
    graph = argument(session, "graph")
    if (
        session.args
        or has_star_arguments(session)
        or (graph and module.called(graph) != "tensorflow.get_default_graph")
    ):
        return False
    config = argument(session, "config")
    if config and not _read_options(module, config, "tensorflow.ConfigProto", setup):
        return False
    block = module.block(setup.statements[0])
    return all(statement in block for statement in setup.statements) and all(name in OPTIONS for name in setup.options)


def _read_options(module: Module, node: ast.expr, maker: str, setup: Setup) -> bool:
    earlier = set(setup.options)
    call = _follow(module, node, setup)
    if call is None or module.called(call) != maker or call.args or has_star_arguments(call):
        return False
    assigned_later = setup.options.keys() - earlier
    for keyword in call.keywords:
        if keyword.arg == "gpu_options":
            if not _read_options(module, keyword.value, "tensorflow.GPUOptions", setup):
                return False
        elif keyword.arg and keyword.arg not in assigned_later:
            setup.options[keyword.arg] = keyword.value
    return True


def _follow(module: Module, node: ast.expr | None, setup: Setup) -> ast.Call | None:
    """The call behind a name whose only other uses set its options."""
    if not isinstance(node, ast.Name):
        return node if isinstance(node, ast.Call) else None
    bindings, value = module.bindings(node), value_of(module, node)
    if len(bindings) != 1 or not isinstance(value, ast.Call) or module.assigned(bindings[0]) is not value:
        return None
    if module.function(node) is None and module.project.graph.is_imported_from(module.path, node.id):
        return None
    setup.statements.append(module.statement(bindings[0]))
    for use in module.uses(bindings[0]):
        match module.statement(use):
            case _ if use is node:
                pass
            case ast.Assign(targets=[ast.Attribute(attr=name) as target], value=option) as statement if (
                dotted(target) in (f"{node.id}.{name}", f"{node.id}.gpu_options.{name}") and name != "gpu_options"
            ):
                setup.options[name] = option
                setup.statements.append(statement)
            case _:
                return None
    return value
