"""Assigning to the `trainable` of a tf.Variable raises AttributeError."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit import retrace
from tf2migrate.facts.graphs.step_counters import Declaration, declarations
from tf2migrate.facts.graphs.variable_code import GET_VARIABLE, TEMPLATES, VARIABLE, reached_calls
from tf2migrate.facts.variables.owners import Owner, keras_kind, owner_kind
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Callee, callee, class_of
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import (
    has_decorator,
    has_star_arguments,
    last_word,
    value_of,
    words_in,
)

_LISTS = ("tensorflow.trainable_variables", "tensorflow.global_variables", "tensorflow.get_collection")
_LIST_ATTRIBUTES = ("variables", "trainable_variables", "weights", "trainable_weights")
_MESSAGE = "a tf.Variable's `trainable` is read-only, so this raises AttributeError; only Keras 3 weights allow it"


@rule("TFM135", "variable-trainable-assignment")
def check(module: Module) -> Iterator[Finding]:
    stores = [node for node in module.attributes("trainable") if isinstance(node.ctx, ast.Store)]
    for store in stores:
        if not _is_tf_variable(module, store.value) or is_guarded(module, store):
            continue
        earlier = [
            call for call in module.method_calls("minimize", "compute_gradients") if position(call) < position(store)
        ]
        if any(module.function(call) is module.function(store) for call in earlier) and module.calls(
            "tensorflow.Session"
        ):
            why = "the training op above has already chosen its variables; build another with var_list= for this phase"
            yield Finding(store, _MESSAGE, why_no_fix=why)
        elif declaration := _declared_just_before(module, store):
            yield Finding(
                store, _MESSAGE, Fix("pass it where the variable is made", partial(_declare, declaration, store))
            )
        else:
            yield Finding(store, _MESSAGE, Fix("call set_trainable", partial(_call_helper, store)))


def _is_tf_variable(module: Module, node: ast.expr) -> bool:
    for home, made, path, _ in flow.sources(module, node).values:
        if path:
            is_listed = last_word(made) in _LIST_ATTRIBUTES and isinstance(made, ast.Attribute)
            if home.called(made) in _LISTS or (is_listed and _holds_tf_variables(home, made.value)):
                return True
        elif home.called(made) in (*VARIABLE, *GET_VARIABLE) or (
            getattr(made, "attr", "") in ("kernel", "bias") and keras_kind(home, "keras") is Owner.KERAS2
        ):
            return True
    return False


def _holds_tf_variables(module: Module, owner: ast.expr) -> bool:
    if flow.makers(module, owner) & {*TEMPLATES[:-1], "tensorflow.saved_model.load"}:
        return True
    if definition := class_of(module, owner):
        return owner_kind(*definition) in (Owner.MODULE, Owner.KERAS2)
    uses_keras = module.references("tensorflow.keras", "keras", "tf_keras")
    return bool(uses_keras) and keras_kind(module, uses_keras[0].name) is Owner.KERAS2


def _declared_just_before(module: Module, store: ast.Attribute) -> Declaration | None:
    statement = module.statement(store)
    block = module.block(statement)
    if not (
        isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant) and len(statement.targets) == 1
    ):
        return None
    made = value_of(module, store.value)
    for declaration in declarations(module):
        first = module.statement(declaration.call)
        if declaration.call is made and first in block and not has_star_arguments(declaration.call):
            between = block[block.index(first) + 1 : block.index(statement)]
            others = {module.statement(other.call) for other in declarations(module)}
            name = module.text(store.value)
            if all(item in others and name not in ast.unparse(item).split() for item in between):
                return declaration
    return None


def _declare(declaration: Declaration, store: ast.Attribute, edit: Editor) -> None:
    statement = edit.module.statement(store)
    edit.set_keyword(declaration.call, "trainable", edit.module.text(statement.value), declaration.trainable_position)  # type: ignore[attr-defined]
    edit.remove(statement)


def _call_helper(store: ast.Attribute, edit: Editor) -> None:
    from tf2migrate.edit import trees

    module = edit.module
    statement = module.statement(store)
    if not (isinstance(statement, ast.Assign) and statement.targets == [store]):
        raise CannotFix("the statement assigns other things too; give this assignment a statement of its own")
    helper = edit.name("tf1_support.trainable.set_trainable", store)
    edit.replace(statement, trees.call(helper, edit.cst(store.value), edit.cst(statement.value)))
    for traced in _traced_training(module):
        retrace.decorate(traced, "on_toggle", edit)


def _traced_training(module: Module) -> Iterator[ast.expr]:
    """The uses of `tf.function` that would go on training the variables of their first trace."""
    for reference in module.references("tensorflow.function"):
        use = module.call_of(reference.node) or reference.node
        holder = module.parent(use)
        if not isinstance(use, ast.expr) or not isinstance(holder, ast.FunctionDef | ast.Assign):
            continue
        is_wrapped = has_decorator(holder, "on_toggle")
        traced = callee(module, use) if isinstance(holder, ast.Assign) else Callee(module, holder)
        if is_wrapped or traced is None:
            continue
        code = [traced.function, *(call for _, call in reached_calls(*traced[:2]))]
        if any(re.search("GradientTape|trainable|minimize", word) for part in code for word in words_in(part)):
            yield use
