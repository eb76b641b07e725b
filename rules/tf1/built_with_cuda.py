"""`is_built_with_cuda()` chooses GPU code, and is now true on Linux with no GPU at all."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import ran_on_tf1
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow


@rule("TFM222", "built-with-cuda")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls("tensorflow.test.is_built_with_cuda", "tensorflow.test.is_built_with_gpu_support"):
        if ran_on_tf1(module) and any(_is_condition(*use) for use in flow.copies(module, call)):
            message = "TensorFlow's Linux package is now always built with CUDA, so this picks GPU code without a GPU"
            yield Finding(call, message, Fix("ask whether there is a GPU", partial(_ask_for_gpu, call)))


def _is_condition(module: Module, node: ast.AST) -> bool:
    parent = module.parent(node)
    if isinstance(parent, ast.BoolOp | ast.UnaryOp):
        return _is_condition(module, parent)
    return isinstance(parent, ast.If | ast.IfExp) and parent.test is node


def _ask_for_gpu(call: ast.Call, edit: Editor) -> None:
    devices = edit.name("tensorflow.config.experimental.list_physical_devices", call)
    edit.replace(call, f"bool({devices}({edit.string('GPU')}))")
