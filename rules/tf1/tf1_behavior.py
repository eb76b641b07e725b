"""A TF1 program starts with TF2's behaviour on: eager execution, resource variables, plain shapes."""

from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.imports import last_of_imports
from tf2migrate.facts.tf1 import floor
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.names import V1

_PROBLEMS = {
    "disable_v2_behavior": "this program builds a graph, and TF2 starts in eager mode, with other variables and shapes",
    "disable_v2_tensorshape": "this code reads `.value` of a dimension, which is a plain int on TF2",
    "disable_tensor_equality": "this code may compare or hash tensors by identity, and TF2 compares their elements",
}


@rule("TFM202", "tf1-behavior", Stage.FLOOR)
def check(module: Module) -> Iterator[Finding]:
    for switch in floor.missing_switches(module):
        first = (floor.plain_imports(module) or floor.tensorflow_imports(module) or floor.switch_places(module))[0]
        fix = Fix(f"call {switch}() after the imports", partial(_call_after_imports, switch))
        yield Finding(module.statement(first), _PROBLEMS[switch], fix)


def _call_after_imports(switch: str, edit: Editor) -> None:
    module = edit.module
    for alias in floor.switch_places(module):
        last = last_of_imports(module, module.statement(alias))
        gap = "\n" if module.parent(last) is module.tree else ""
        if floor.binds_tensorflow(module, alias):
            is_compat = module.qualname(alias) == V1 or "TFM201" in edit.earlier_codes
            edit.insert_after(last, f"{gap}{alias.asname or alias.name}{'' if is_compat else '.compat.v1'}.{switch}()")
        else:
            edit.insert_after(last, f"from {V1} import {switch}\n{gap}{switch}()")
