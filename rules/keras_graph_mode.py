"""The program uses Keras in a way that works only in graph mode."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.analysis import floor, keras_version, mode
from tf2migrate.analysis.keras2_causes import needs_graph
from tf2migrate.analysis.keras_uses import keras_uses
from tf2migrate.analysis.names import V1
from tf2migrate.analysis.syntax import position
from tf2migrate.edit.imports import last_of_imports
from tf2migrate.rule import Editor, Finding, Fix, Module, rule


@rule("TFM402", "keras-graph-mode")
def check(module: Module) -> Iterator[Finding]:
    imports = [module.statement(use.node) for use in keras_uses(module) if isinstance(use.node, ast.alias)]
    imports = imports or [module.statement(alias) for alias in floor.tensorflow_imports(module) if keras_uses(module)]
    line = keras_version.graph_line(module) if imports else None
    if line is None or module.calls(*mode.GRAPH_SWITCHES) or "disable_v2_behavior" in floor.missing_switches(module):
        return
    project, path = module.project, module.path
    if mode.has_graph_switch(project, path) or mode.enables_eager(project, path):
        return
    cause = needs_graph(module)
    first = min(imports, key=lambda statement: (module.function(statement) is not None, position(statement)))
    message = f"{line.what}{'' if cause else f' ({line.seen_from(module)})'} {line.problem}, and TF2 starts eagerly"
    yield Finding(
        cause.node if cause else first,
        message,
        Fix("call disable_v2_behavior() after the imports", partial(_switch, first, line.what)),
    )


def _switch(first: ast.stmt, reason: str, edit: Editor) -> None:
    module = edit.module
    last = last_of_imports(module, first)
    aliases = [
        alias
        for alias in floor.tensorflow_imports(module)
        if module.symbol(alias) == "tensorflow"
        and alias.asname
        and module.statement(alias) in module.block(last)
        and position(module.statement(alias)) <= position(last)
    ]
    if aliases:
        package = aliases[0].asname if module.qualname(aliases[0]) == V1 else f"{aliases[0].asname}.compat.v1"
        code = f"\n{package}.disable_v2_behavior()"
    else:
        code = f"from {V1} import disable_v2_behavior\n\ndisable_v2_behavior()"
    edit.insert_after(last, f"{code}  # for {reason}")
