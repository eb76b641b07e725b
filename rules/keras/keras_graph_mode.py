"""The program uses Keras in a way that works only in graph mode."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.imports import last_of_imports
from tf2migrate.facts.graphs import mode
from tf2migrate.facts.keras import keras_version
from tf2migrate.facts.keras.keras2_causes import needs_graph
from tf2migrate.facts.models.keras_uses import keras_uses
from tf2migrate.facts.tf1 import floor
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.names import V1
from tf2migrate.semantic.syntax import position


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
    # A helper module may also serve eager scripts, so only those that lead to the line make the switch.
    if not keras_version.leads_to_graph_line(module):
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
    last = last_of_imports(edit.module, first)
    block = edit.module.block(last)
    following = block[min(block.index(last) + 1, len(block) - 1)]
    edit.insert_after(last, f"\n{edit.name(V1, following)}.disable_v2_behavior()  # for {reason}")
