"""The program needs Keras 2, and current TensorFlow loads Keras 3."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_imports import switch_to_tf_keras
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras import keras_version
from tf2migrate.facts.keras.keras2_causes import first_cause
from tf2migrate.facts.keras.keras_version import LOADS_TENSORFLOW, SETS_VARIABLE, VARIABLE
from tf2migrate.facts.models.keras_uses import KERAS2, STANDALONE, keras_uses
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.import_graph import reachable
from tf2migrate.semantic.syntax import position


@rule("TFM401", "needs-keras-2", Stage.FLOOR)
def check(module: Module) -> Iterator[Finding]:
    imports = _tensorflow_imports(module)
    if not imports:
        return
    lacks_variable = not _is_variable_set(module)
    standalone = [use.node for use in keras_uses(module) if use.root == STANDALONE and isinstance(use.node, ast.alias)]
    line = keras_version.keras2_line(module) if lacks_variable or standalone else None
    if line is None:
        return
    cause = module.memo(first_cause) if line.path == module.path else None
    at = cause.node if cause else imports[0]
    message = f"{line.what}{'' if cause else f' ({line.seen_from(module)})'} {line.problem}"
    if conflict := keras_version.keras3_line(module):
        if cause:
            other = f"{conflict.what} ({conflict.seen_from(module)}) {conflict.problem}"
            yield Finding(at, message, why_no_fix=f"{other}, and one program can't use both; rewrite one of the two")
        return
    steps = [f"set {VARIABLE} before the imports"] * lacks_variable + [f"import {KERAS2}"] * bool(standalone)
    fix = partial(_use_keras2, imports[0] if lacks_variable else None, standalone, line.what)
    yield Finding(at, f"{message}, so the program needs Keras 2 ({KERAS2})", Fix(" and ".join(steps), fix))


def _tensorflow_imports(module: Module) -> list[ast.stmt]:
    """The imports that may load TensorFlow: those that run with the module first."""
    found = [
        module.statement(alias)
        for alias in module.nodes(ast.alias)
        if LOADS_TENSORFLOW.search(module.qualname(alias) or "")
    ]
    return sorted(found, key=lambda statement: (module.function(statement) is not None, position(statement)))


def _is_variable_set(module: Module) -> bool:
    if SETS_VARIABLE.search(module.source.text):
        return True
    project = module.project
    users = reachable([module.path], project.graph.importers)[1:]
    scripts = [path for path in users if not project.graph.importers(path)]
    is_set_by_scripts = bool(scripts) and all(SETS_VARIABLE.search(project.text(path)) for path in scripts)
    return is_set_by_scripts and dialect_of(module) is not Dialect.TF1


def _use_keras2(first: ast.stmt | None, standalone: list[ast.alias], reason: str, edit: Editor) -> None:
    if first:
        top = [first, *edit.module.ancestors(first)][-2]
        assert isinstance(top, ast.stmt)
        variable = f"{edit.name('os.environ', top)}[{edit.string(VARIABLE)}]"
        edit.insert_before(top, f"{variable} = {edit.string('1')}  # Keras 2, for {reason}")
    switch_to_tf_keras(edit, standalone)
