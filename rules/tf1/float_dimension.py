"""A shape holds a float such as `width / 2`, which TF1 took if it was whole."""

import ast
from collections.abc import Hashable, Iterator
from functools import partial

from tf2migrate.facts.era.dialect import ran_on_tf1
from tf2migrate.facts.libraries.python_version import may_have_floored
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument

_SHAPE = {
    **dict.fromkeys(
        ("get_variable", "get_local_variable", "placeholder", "placeholder_with_default", "ensure_shape"), 1
    ),
    **dict.fromkeys(("TensorShape", "TensorSpec", "FixedLenFeature", "io.FixedLenFeature"), 0),
    **dict.fromkeys(("sparse_reshape", "sparse.reshape", "sparse_placeholder", "sparse.placeholder"), 1),
}
# Under each of the names that another rule may rewrite, since this one looks only once.
_CELLS = [
    f"tensorflow.{home}.{name}Cell"
    for home in ("nn.rnn_cell", "contrib.rnn", "python.ops.rnn_cell", "python.ops.rnn_cell_impl")
    for name in ("BasicLSTM", "BasicRNN", "GRU", "LSTM")
]
# Function -> the keyword and position of each argument that holds sizes.
_SIZES: dict[str, list[tuple[str, int | None]]] = {
    **{f"tensorflow.{name}": [("shape", position)] for name, position in _SHAPE.items()},
    **{name: [("num_units", 0), ("num_proj", 4 if name.endswith(".LSTMCell") else None)] for name in _CELLS},
    "tensorflow.nn.dropout": [("noise_shape", 2)],
    "tensorflow.TensorArray": [("element_shape", 8)],
    "tensorflow.layers.separable_conv2d": [("kernel_size", 2), ("strides", 3), ("depth_multiplier", 7)],
    **{
        f"tensorflow.layers.conv{kind}": [("kernel_size", 2), ("strides", 3)]
        for kind in ("1d", "2d", "3d", "2d_transpose")
    },
    **{
        f"tensorflow.layers.{kind}_pooling{rank}d": [("pool_size", 1), ("strides", 2)]
        for kind in ("max", "average")
        for rank in "123"
    },
}
# These refused a float on TF1 too, so one shows a `/` that was written for Python 2.
_FILLED = [f"tensorflow.{name}" for name in ("zeros", "ones", "random_normal", "random_uniform", "truncated_normal")]
_GIVE_FLOATS = {"numpy.ceil", "numpy.floor", "numpy.sqrt", "math.sqrt", "math.pow"}
_MESSAGE = "TF2 refuses a float as a dimension"


class _IsFloat(flow.Domain):
    def of(self, made: flow.Value) -> Hashable | flow.Derived:
        match None if made.path else made.node:
            case None:
                return None
            case ast.Constant(value=int() | float() as number):
                return isinstance(number, float)
            case ast.Call(func=ast.Name(id="int" | "len" | "float" as name)):
                return name == "float"
            case ast.Call(args=[first, *_]) as call if made.module.called(call) in _GIVE_FLOATS:
                return not isinstance(first, ast.List | ast.Tuple) or None
        sides = flow.operation(made)
        if sides is None:
            return None
        return isinstance(sides[1], ast.Div) or flow.derived(lambda *two: True in two, sides[0], sides[2])


_IS_FLOAT = _IsFloat()


@rule("TFM220", "float-dimension", first_look_settles=True)
def check(module: Module) -> Iterator[Finding]:
    shapes = [
        (argument(call, *place), name) for name in _SIZES for call in module.calls(name) for place in _SIZES[name]
    ]
    shapes += [(argument(call, "shape", 0), "") for call in module.method_calls("set_shape")]
    shapes += [(argument(call, "batch_size", 0), "") for call in module.method_calls("zero_state")]
    if (filled := module.calls(*_FILLED)) and ran_on_tf1(module) and may_have_floored(module):
        shapes += [(argument(call, "shape", 0), "") for call in filled]
    found: dict[object, Finding] = {}
    for shape, name in shapes if shapes and ran_on_tf1(module) else ():
        # A variable's dimensions can't be None, so converting one is right whatever it holds.
        found.update((each.at, each) for each in (_floats(module, shape, name.endswith("variable")) if shape else ()))
    return iter(found.values())


def _floats(module: Module, shape: ast.expr, is_required: bool) -> Iterator[Finding]:
    made = flow.origins(module, shape)
    lists = [node for home, node in made if home is module and isinstance(node, ast.List | ast.Tuple)]
    sizes = [size for each in lists for size in each.elts if not isinstance(size, ast.Starred)]
    found = [(size, answers) for size in [*sizes, shape] if True in (answers := flow.infer(module, size, _IS_FLOAT))]
    for size, answers in found:
        is_number = None not in answers or (is_required and size is not shape)
        yield _finding(size, is_number, Fix("convert it", partial(_wrap, size, "int(", ")")))
    if not found and True in (answers := flow.infer(module, shape, _IS_FLOAT, flow.EACH)):
        each = partial(_wrap, shape, "[int(size) for size in ", "]")
        yield _finding(
            shape,
            (is_required or None not in answers) and not isinstance(shape, ast.IfExp),
            Fix("convert its sizes", each),
        )


def _finding(node: ast.expr, is_number: bool, fix: Fix) -> Finding:
    why = "it may also be something that isn't a number, such as None; call int() where the float is made"
    return Finding(node, _MESSAGE, fix) if is_number else Finding(node, _MESSAGE, why_no_fix=why)


def _wrap(node: ast.expr, before: str, after: str, edit: Editor) -> None:
    edit.wrap(node, before, after)
