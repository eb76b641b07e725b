"""A step counter left trainable is decayed, averaged and clipped as if it were a weight."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.graphs.step_counters import (
    Declaration,
    counter_evidence,
    declarations,
    is_differentiated,
    loss_built_on,
)
from tf2migrate.facts.graphs.variable_code import VARIABLE_SCOPE, scopes_around
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.names import V1
from tf2migrate.semantic.programs import program_has, program_uses
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import (
    argument,
    constant,
    dotted,
    has_star_arguments,
    own_attributes,
    targets,
    value_of,
)

_UNKNOWN = object()
_OTHER_WEIGHTS = ("layers", "slim", "keras", "rnn", "Cell", "make_template", "Template")


@rule("TFM102", "trainable-global-step")
def check(module: Module) -> Iterator[Finding]:
    for variable in declarations(module):
        call, given = variable.call, variable.trainable
        if (given is None and has_star_arguments(call)) or argument(call, "synchronization"):
            continue
        trainable = constant(module, given, _UNKNOWN) if given else None
        is_trainable = trainable is None or trainable is True
        if not (is_trainable or _is_under_regularizer(module, variable)) or _only_fetches(module, variable):
            continue
        evidence = counter_evidence(module, variable)
        if evidence and is_trainable:
            yield _trainable(module, variable, evidence)
        elif evidence:
            message = f"this variable {evidence}, and its scope's regularizer adds it to the loss, trainable or not"
            fix = Fix("pass regularizer=no_regularizer", partial(_shield, variable), changes_results=True)
            yield Finding(call, message, fix)


def _trainable(module: Module, variable: Declaration, evidence: str) -> Finding:
    saves_weights_only = program_has(module, _saves_only_weights, "Saver")
    title = "pass trainable=False" + (
        "; a Saver of the trainable variables must then list it" if saves_weights_only else ""
    )
    fix = Fix(title, partial(_freeze, variable), changes_results=True)
    loss = loss_built_on(module, variable)
    if loss is None:
        message = (
            f"this variable {evidence} but is trainable, so weight decay, moving averages and gradient clipping "
            "over the trainable variables take it for a weight"
        )
        return Finding(variable.call, message, fix)
    message = (
        f"this variable {evidence}, is trainable, and the loss is built on it: "
        "each update moves it by its gradient as well as by 1, or fails if it is an integer"
    )
    has_others = len(declarations(module)) > 1 or len(module.project.program(module.path)) > 1
    if is_differentiated(module, variable) or not (has_others or program_uses(module, *_OTHER_WEIGHTS, in_part=True)):
        why = "the program trains this very variable; give the loss a weight of its own, then pass trainable=False"
        return Finding(variable.call, message, why_no_fix=why)
    return Finding(variable.call, message, fix)


def _saves_only_weights(module: Module) -> bool:
    listed = filter(None, (argument(saver, "var_list", 0) for saver in module.calls("tensorflow.train.Saver")))
    return any("tensorflow.trainable_variables" in flow.makers(module, each) for each in listed)


def _only_fetches(module: Module, variable: Declaration) -> bool:
    around = scopes_around(module, variable.call) if variable.is_get_variable else []
    return any(constant(module, argument(scope, "reuse")) is True for scope in around)


def _takes_scope_regularizer(module: Module, variable: Declaration) -> bool:
    own = argument(variable.call, "regularizer", 4)
    return variable.is_get_variable and (own is None or constant(module, own, _UNKNOWN) is None)


def _is_under_regularizer(module: Module, variable: Declaration) -> bool:
    if not _takes_scope_regularizer(module, variable) or has_star_arguments(variable.call):
        return False
    given = (argument(scope, "regularizer", 4) for scope in scopes_around(module, variable.call))
    nearest = next((value for value in given if value and constant(module, value, _UNKNOWN) is not None), None)
    return nearest is not None and module.symbol(nearest) != "tensorflow.no_regularizer"


def _may_be_under_regularizer(module: Module, variable: Declaration) -> bool:
    """Also through a scope that a caller opens, or one that is given its regularizer later."""
    if not _takes_scope_regularizer(module, variable):
        return False
    if _is_under_regularizer(module, variable) or program_uses(module, "set_regularizer"):
        return True
    is_enclosed = module.function(variable.call) or scopes_around(module, variable.call)
    return bool(is_enclosed) and program_has(module, _opens_regularized_scope, "variable_scope")


def _opens_regularized_scope(module: Module) -> bool:
    return any(argument(scope, "regularizer", 4) for scope in module.calls(*VARIABLE_SCOPE))


def _freeze(variable: Declaration, edit: Editor) -> None:
    from tf2migrate.edit import trees

    module, call = edit.module, variable.call
    dtype = argument(call, "dtype", 2)
    if variable.is_get_variable and variable.initial is None and not (dtype and "int" in ast.unparse(dtype)):
        # Otherwise a float counter starts at a random value.
        edit.add_argument(call, trees.keyword("initializer", trees.call(edit.name(V1 + ".zeros_initializer", call))))
    edit.set_keyword(call, "trainable", trees.parsed("False"), variable.trainable_position)
    if _may_be_under_regularizer(module, variable):
        _shield(variable, edit)
    _keep_in_checkpoints(variable, edit)


def _shield(variable: Declaration, edit: Editor) -> None:
    edit.set_keyword(variable.call, "regularizer", edit.name(V1 + ".no_regularizer", variable.call), 4)


def _keep_in_checkpoints(variable: Declaration, edit: Editor) -> None:
    """`Saver(trainable_variables())` would stop saving and restoring the counter."""
    from tf2migrate.edit import trees

    module = edit.module
    target = next(targets(module, variable.call), None)
    for saver in module.calls("tensorflow.train.Saver") if target and dotted(target) else ():
        saved = argument(saver, "var_list", 0)
        listed = value_of(module, saved) if saved else None
        if not (saved and isinstance(listed, ast.Call) and module.called(listed) == "tensorflow.trainable_variables"):
            continue
        assert target is not None
        is_visible = module.function(target) in (None, module.function(saver)) or (
            isinstance(target, ast.Attribute)
            and own_attributes(module, target)
            and module.enclosing(target, ast.ClassDef) is module.enclosing(saver, ast.ClassDef)
        )
        if is_visible and position(target) < position(listed) and not (listed.args or listed.keywords):
            edit.replace(saved, trees.added(edit.cst(saved), trees.listed(edit.cst(target))))
