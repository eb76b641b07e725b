"""make_template is gone from TF2, and neither tf.Module nor Keras 3 sees the variables of compat.v1's."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.graphs.variable_code import KERAS_TEMPLATE, MAKE_TEMPLATE, TEMPLATE_LAYER, TEMPLATE_MODULE
from tf2migrate.facts.variables.owners import Owner
from tf2migrate.facts.variables.templates import Choice, choose
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import call_receiving

_GONE = "make_template is not part of TF2, where a layer or a tf.Module owns the variables that it shares"
_UNSEEN = {
    Owner.KERAS3: "Keras 3 doesn't see a template's variables, so fit() runs and never trains them",
    Owner.MODULE: "a tf.Module doesn't list a template's variables, so they are left out of trainable_variables",
}


@rule("TFM101", "make-template")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls(*MAKE_TEMPLATE):
        if is_guarded(module, call):
            continue
        choice = choose(module, call)
        message = _UNSEEN.get(choice.owner, _GONE) if choice.owner else _GONE
        if choice.replacement:
            gains_weights = choice.replacement == KERAS_TEMPLATE and choice.owner in _UNSEEN
            replace = partial(_replace, call.func, choice.replacement)
            yield Finding(call.func, message, Fix(_title(choice), replace, changes_results=gains_weights))
        else:
            why = f"it stays compat.v1.make_template, because {choice.reason}"
            yield Finding(call.func, message, why_no_fix=why, note=choice.owner not in _UNSEEN)
    for reference in module.references(*MAKE_TEMPLATE):
        node = reference.node
        if isinstance(node, ast.expr) and call_receiving(module, node) and not is_guarded(module, node):
            choice = Choice(TEMPLATE_MODULE, "it is called somewhere else")
            yield Finding(node, _GONE, Fix(_title(choice), partial(_replace, node, TEMPLATE_MODULE)))


def _title(choice: Choice) -> str:
    if choice.replacement == TEMPLATE_LAYER:
        return "use a layer whose method carries track_tf1_style_variables"
    if choice.replacement == KERAS_TEMPLATE:
        return "use a Keras 3 layer that lists the variables as its weights"
    return f"use a tf.Module, not track_tf1_style_variables, because {choice.reason}"


def _replace(function: ast.expr, replacement: str, edit: Editor) -> None:
    from tf2migrate.edit import trees

    edit.replace(function, trees.parsed(edit.name(replacement, function)))
