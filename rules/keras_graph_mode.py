"""The program uses Keras in a way that works only in graph mode."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.analysis import floor, keras_version, mode
from tf2migrate.analysis.keras2_causes import needs_graph
from tf2migrate.analysis.keras_uses import keras_uses
from tf2migrate.analysis.syntax import position
from tf2migrate.edit.imports import last_of_imports
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule


@rule("TFM402", "keras-graph-mode", Stage.FLOOR)
def check(module: Module) -> Iterator[Finding]:
    imports = [module.statement(use.node) for use in keras_uses(module) if isinstance(use.node, ast.alias)]
    imports = imports or [module.statement(alias) for alias in floor.tensorflow_imports(module) if keras_uses(module)]
    line = keras_version.graph_line(module) if imports else None
    if line is None or module.calls(*mode.GRAPH_SWITCHES) or "disable_v2_behavior" in floor.missing_switches(module):
        return
    if mode.has_graph_switch(module.project, module.path) or keras_version.keras3_line(module):
        return
    cause = needs_graph(module)
    first = min(imports, key=lambda statement: (module.function(statement) is not None, position(statement)))
    message = f"{line.what}{'' if cause else f' ({line.seen_from(module)})'} {line.problem}, and TF2 starts eagerly"
    if mode.enables_eager(module.project, module.path):
        return
    yield Finding(
        cause.node if cause else first,
        message,
        Fix("call disable_v2_behavior() after the imports", partial(_switch, first, line.what)),
    )


def _switch(first: ast.stmt, reason: str, edit: Editor) -> None:
    module = edit.module
    last = last_of_imports(module, first)
    aliases = [alias for alias in floor.tensorflow_imports(module) if position(alias) <= position(last.names[-1])]  # type: ignore[attr-defined]
    whole = next((alias for alias in aliases if module.symbol(alias) == "tensorflow" and alias.asname), None)
    if whole and module.block(module.statement(whole)) is module.block(last):
        code = f"\n{whole.asname}{'.compat.v1' if module.qualname(whole) == 'tensorflow' else ''}.disable_v2_behavior()"
    else:
        code = "from tensorflow.compat.v1 import disable_v2_behavior\n\ndisable_v2_behavior()"
    edit.insert_after(last, f"{code}  # for {reason}")
