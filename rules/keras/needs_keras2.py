"""The program needs Keras 2, and current TensorFlow loads Keras 3."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_imports import switch_to_tensorflow_keras, switch_to_tf_keras
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras import keras_version
from tf2migrate.facts.keras.keras2_causes import first_cause
from tf2migrate.facts.keras.keras_names import movable_imports
from tf2migrate.facts.keras.keras_version import loads_tensorflow, stays_for
from tf2migrate.facts.keras.legacy_variable import LOADS_TENSORFLOW, VARIABLE, is_set_for, sets_variable
from tf2migrate.facts.models.keras_uses import KERAS2
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.syntax import position


@rule("TFM401", "needs-keras-2", Stage.FLOOR)
def check(module: Module) -> Iterator[Finding]:
    imports = _tensorflow_imports(module)
    if not imports:
        return
    lacks_variable = not _is_variable_set(module)
    standalone = movable_imports(module)
    line = keras_version.keras2_line(module) if lacks_variable or standalone else None
    if line is None:
        return
    cause = module.memo(first_cause) if line.path == module.path else None
    at = cause.node if cause else imports[0]
    message = f"{line.what}{'' if cause else f' ({line.seen_from(module)})'} {line.problem}"
    if script := stays_for(module.project, module.path):
        if standalone:
            message += f", so one program needs Keras 2, while {module.project.shown(script)} stays on Keras 3"
            title = "import tensorflow.keras, which is the Keras that each script chooses"
            yield Finding(at, message, Fix(title, partial(switch_to_tensorflow_keras, aliases=standalone)))
    elif conflict := keras_version.keras3_line(module):
        if cause:
            other = f"{conflict.what} ({conflict.seen_from(module)}) {conflict.problem}"
            yield Finding(at, message, why_no_fix=f"{other}, and one program can't use both; rewrite one of the two")
    else:
        steps = [f"set {VARIABLE} before the imports"] * lacks_variable + [f"import {KERAS2}"] * bool(standalone)
        fix = partial(_use_keras2, imports[0] if lacks_variable else None, standalone, line.what)
        yield Finding(at, f"{message}, so the program needs Keras 2 ({KERAS2})", Fix(" and ".join(steps), fix))


def _tensorflow_imports(module: Module) -> list[ast.stmt]:
    """The imports that may load TensorFlow before its Keras is chosen: those that run with the module first."""
    found = [
        module.statement(alias)
        for alias in module.nodes(ast.alias)
        if LOADS_TENSORFLOW.search(module.qualname(alias) or "") or _leads_to_shared_module(module, alias)
    ]
    return sorted(found, key=lambda statement: (module.function(statement) is not None, position(statement)))


def _leads_to_shared_module(module: Module, alias: ast.alias) -> bool:
    """A module that also serves a script on Keras 3 leaves the choice to those that import it."""
    project, target = module.project, module.names.target(alias)
    if not (target and target.path and target.path.suffix == ".py"):
        return False
    loaders = (path for path in project.graph.used(target.path) if loads_tensorflow(project, path))
    return project.memo(
        (_leads_to_shared_module, target.path), lambda: any(stays_for(project, path) for path in loaders)
    )


def _is_variable_set(module: Module) -> bool:
    return sets_variable(module) or (is_set_for(module) and dialect_of(module) is not Dialect.TF1)


def _use_keras2(first: ast.stmt | None, standalone: list[ast.alias], reason: str, edit: Editor) -> None:
    if first:
        top = [first, *edit.module.ancestors(first)][-2]
        assert isinstance(top, ast.stmt)
        variable = f"{edit.name('os.environ', top)}[{edit.string(VARIABLE)}]"
        gap = "\n\n" * isinstance(top, ast.FunctionDef | ast.ClassDef)
        edit.insert_before(top, f"{variable} = {edit.string('1')}  # Keras 2, for {reason}{gap}")
    switch_to_tf_keras(edit, standalone)
