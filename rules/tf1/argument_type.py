"""A function of compat.v1 refuses a type of argument that it used to convert."""

import ast
from collections.abc import Hashable, Iterator
from functools import partial

from tf2migrate.edit.rebinding import spell
from tf2migrate.facts.era.dialect import ran_on_tf1
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, last_word, words_in

_TRANSPOSED = ("tensorflow.nn.conv2d_transpose", "tensorflow.nn.conv_transpose")
_TENSOR_MAKERS = {f"tensorflow.{name}" for name in ("constant", "placeholder", "placeholder_with_default")}


class _IsDimension(flow.Domain):
    def of(self, made: flow.Value) -> Hashable | flow.Derived:
        match made.node:
            case ast.Call(func=ast.Attribute(attr="get_shape")):
                return bool(made.path)
            case ast.Attribute(value=owner, attr="shape") if made.path:
                return not any(name.startswith("numpy.") for name in flow.makers(made.module, owner))
        sides = None if made.path else flow.operation(made)
        return sides and flow.derived(lambda *two: True in two, sides[0], sides[2])


_IS_DIMENSION = _IsDimension()


@rule("TFM225", "argument-type")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls(*_TRANSPOSED):
        shape = argument(call, "output_shape", 2)
        if shape and ran_on_tf1(module) and (held := _refused_in(module, shape)):
            fix = Fix("convert it to int32", partial(_convert, shape, "convert_to_tensor", "int32"))
            yield Finding(shape, f"output_shape no longer takes {held}", fix)
    for call in module.method_calls("map"):
        count = argument(call, "num_parallel_calls", 1)
        made = flow.origins(module, count) if count and module.references("tensorflow") else []
        narrow = [_is_int32_tensor(home, node) for home, node in made]
        if count and any(narrow):
            message = "num_parallel_calls no longer takes an int32 tensor"
            if all(narrow):
                yield Finding(count, message, Fix("cast it", partial(_convert, count, "cast", "int64")))
            else:
                yield Finding(count, message, why_no_fix="it may also be something else; make the tensor int64")


def _refused_in(module: Module, shape: ast.expr) -> str | None:
    made = flow.origins(module, shape)
    for home, node in made:
        if home.called(node) in ("numpy.array", "numpy.asarray") and "int32" not in home.text(node):
            return "an int64 array"
    # A whole TensorShape is still taken, and so is a list with a tensor in it.
    lists = [(home, node) for home, node in made if not isinstance(node, ast.Call | ast.Attribute)]
    for home, node in lists:
        has_tensor = any(home.called(each) == "tensorflow.shape" for each in ast.walk(node))
        if not has_tensor and True in flow.infer(home, node, _IS_DIMENSION, flow.EACH):
            return "a list with a Dimension in it"
    return None


def _is_int32_tensor(module: Module, made: ast.AST) -> bool:
    if not isinstance(made, ast.Call) or module.called(made) not in _TENSOR_MAKERS:
        return False
    dtype = argument(made, "dtype", 0 if last_word(made.func) == "placeholder" else 1)
    return "int32" in words_in(made) or (dtype is None and "int64" not in words_in(made))


def _convert(value: ast.expr, function: str, dtype: str, edit: Editor) -> None:
    function, dtype = (spell(edit, f"tensorflow.{name}", value) for name in (function, dtype))
    edit.wrap(value, f"{function}(", f", {dtype})")
