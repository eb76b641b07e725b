"""A TensorFlow operation is applied to a symbolic Keras tensor."""

from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_imports import spell_home
from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.facts.models.keras_symbolic import Operation, operations
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import dotted


@rule("TFM408", "keras-symbolic-operation")
def check(module: Module) -> Iterator[Finding]:
    for operation in operations(module):
        if operation.inputs and not on_keras2(module):
            message = f"Keras 3 refuses {dotted(operation.call.func)} on a symbolic tensor, outside a layer"
            yield Finding(operation.call, message, Fix("compute it in a Lambda layer", partial(_in_lambda, operation)))


def _in_lambda(operation: Operation, edit: Editor) -> None:
    module, (call, inputs) = edit.module, operation
    texts = (
        list(dict.fromkeys(map(module.text, inputs))) if all(map(dotted, inputs)) else list(map(module.text, inputs))
    )
    parameter = texts[0] if len(texts) == 1 and texts[0].isidentifier() else "t"
    while parameter not in texts and module.is_bound(parameter):
        parameter += "_"
    (position, end), body = module.span(call), ""
    for index, node in enumerate(inputs):
        slot = texts.index(module.text(node)) if len(texts) < len(inputs) else index
        body += module.source.text[position : module.span(node)[0]] + parameter + f"[{slot}]" * (len(texts) > 1)
        position = module.span(node)[1]
    body += module.source.text[position:end]
    given = texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
    edit.claim(call)
    edit.replace(call, f"{spell_home(edit, 'layers.Lambda', call)}(lambda {parameter}: {body})({given})")
