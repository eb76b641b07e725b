"""What one file shows, by itself, about the TensorFlow it was written for."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.api import table
from tf2migrate.api.table import Status
from tf2migrate.facts.versions.version_checks import is_spared
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import Reference
from tf2migrate.semantic.values import constant, is_type_tested, last_word, value_of

_V1_KEYWORDS = {
    "align_corners", "collections", "dimension", "filter", "fn1", "fn2", "keep_dims", "keep_prob",
    "reduction_indices", "squeeze_dims", "use_cudnn_on_gpu",
}  # fmt: skip
_V1_KEYWORDS_OF = {
    "tensorflow.expand_dims": "dim",
    "tensorflow.nn.softmax": "dim",
    "tensorflow.nn.log_softmax": "dim",
    "tensorflow.nn.max_pool": "value",
    "tensorflow.nn.avg_pool": "value",
    "tensorflow.nn.weighted_cross_entropy_with_logits": "targets",
}
_V1_METHODS = ("make_one_shot_iterator", "make_initializable_iterator")
_EQUALITY = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_EAGER_TENSORS = {"tensorflow.Variable", "tensorflow.constant"}
_MAKES_TENSOR = {*_EAGER_TENSORS, "tensorflow.get_variable", "tensorflow.placeholder"}


class Use(NamedTuple):
    reference: Reference
    status: Status


def tensorflow_uses(module: Module) -> list[Use]:
    """Each public TensorFlow name that the file relies on, with what became of it."""
    uses = []
    for reference in module.references("tensorflow"):
        symbol = table.lookup(reference.name)
        if symbol and not is_spared(module, reference.node):
            uses.append(Use(reference, symbol.status))
    return uses


def needs_compat(module: Module, use: Use) -> bool:
    """Whether this use, as written, fails on TF2 and works through compat.v1."""
    reference = use.reference
    if reference.via_compat:
        return False
    if use.status in (Status.V1_ONLY, Status.KERAS2):
        return True
    call = module.call_of(reference.node) if use.status is Status.CHANGED else None
    keywords = [keyword.arg for keyword in call.keywords] if call else []
    if reference.name == "tensorflow.nn.depthwise_conv2d":  # the one convolution that kept `filter`
        return "rate" in keywords
    return any(word and (word in _V1_KEYWORDS or word == _V1_KEYWORDS_OF.get(reference.name)) for word in keywords)


def is_tf1_only(module: Module, use: Use) -> bool:
    """Whether no release of TF2 ran this; Estimator, for one, lasted until 2.15."""
    if not needs_compat(module, use):
        return False
    earlier = table.lookup(use.reference.name, "2.15")
    return use.status is Status.CHANGED or (earlier is not None and earlier.status in (Status.V1_ONLY, Status.GONE))


def tf1_names(module: Module) -> list[ast.AST]:
    return [use.reference.node for use in module.memo(tensorflow_uses) if is_tf1_only(module, use)]


def tf2_names(module: Module) -> list[ast.AST]:
    return [
        use.reference.node
        for use in module.memo(tensorflow_uses)
        if use.status is Status.V2_ONLY and not use.reference.via_compat
    ]


def has_tf1_names(module: Module) -> bool:
    return bool(tf1_names(module))


def removed_package_uses(module: Module) -> list[ast.AST]:
    references = module.references("tensorflow.contrib", "tensorflow.examples")
    return [reference.node for reference in references if not is_spared(module, reference.node)]


def needs_removed_package(module: Module) -> bool:
    return bool(removed_package_uses(module))


def dimension_reads(module: Module) -> Iterator[ast.Attribute]:
    """`x.shape[0].value`, which needs TF1's Dimension objects unless the code also takes an int."""
    for node in module.attributes("value"):
        if not module.call_of(node) and not is_type_tested(module, node.value) and _is_dimension(module, node.value):
            yield node


def _is_dimension(module: Module, node: ast.expr) -> bool:
    return any(len(path) == 1 and _is_shape(home, made) for home, made, path, _ in flow.sources(module, node).values)


def _is_shape(module: Module, node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="get_shape")):
            return True
        case ast.Attribute(attr="shape", value=owner):
            return flow.class_of(module, owner) is None
    return False


def hashed_tensors(module: Module) -> Iterator[ast.expr]:
    """Variables and constants used as dict keys or set members, which TF2 refuses outside a graph."""
    if not module.calls(*_MAKES_TENSOR):
        return
    for collection in module.nodes(ast.Dict, ast.Set):
        keys = collection.keys if isinstance(collection, ast.Dict) else collection.elts  # type: ignore[attr-defined]
        for key in keys:
            if isinstance(key, ast.Name | ast.Attribute) and flow.makers(module, key) & _EAGER_TENSORS:
                yield key
    for call in filter(None, map(module.call_of, module.index.loads.get("set", ()))):
        members = flow.sources(module, call.args[0], flow.EACH).sites if call.args else ()
        if any(home.called(made) in _EAGER_TENSORS for home, made in members):
            yield call


def reads_dimensions(module: Module) -> bool:
    return any(not is_spared(module, node) for node in dimension_reads(module))


def compares_tensors(module: Module) -> bool:
    return any(hashed_tensors(module)) or any(_compared_tensors(module))


def may_compare_tensors(module: Module) -> bool:
    """Whether anything that is compared or hashed is not plainly a Python value."""
    operands: list[ast.expr] = [node.key for node in module.nodes(ast.DictComp)]
    operands += [node.elt for node in module.nodes(ast.SetComp)]
    operands += [node for name in module.index.loads.get("set", ()) if (node := module.call_of(name))]
    pairs = [
        (node.left, node.comparators[0]) for node in module.nodes(ast.Compare) if isinstance(node.ops[0], _EQUALITY)
    ]
    operands += [left for left, right in pairs if not _is_plain(module, left) and not _is_plain(module, right)]
    return any(not _is_plain(module, node) for node in operands) or compares_tensors(module)


def _is_plain(module: Module, node: ast.expr) -> bool:
    """Text, a length, a dtype, or arithmetic on a loop's counter: what is compared with it is no tensor."""
    while isinstance(node, ast.BinOp):
        node = node.left
    match value_of(module, node):
        case ast.Constant(value=str() | None) | ast.Call(func=ast.Name(id="len" | "int" | "str" | "type")):
            return True
        case ast.Attribute(attr="dtype" | "base_dtype" | "ndim" | "ndims" | "name"):
            return True
        case ast.Name() as name:
            loops = [module.enclosing(binding, ast.For) for binding in module.bindings(name)]
            return bool(loops) and all(loop and ast.unparse(loop.iter).startswith("range(") for loop in loops)
    return False


def _compared_tensors(module: Module) -> Iterator[ast.Compare]:
    """`==`, `!=` and `in` on a tensor: identity in TF1, element by element in TF2."""
    for comparison in module.nodes(ast.Compare):
        if isinstance(comparison.ops[0], _EQUALITY):
            sides = (comparison.left, comparison.comparators[0])
            if not any(_is_plain(module, side) for side in sides) and any(
                flow.makers(module, side) & _MAKES_TENSOR for side in sides
            ):
                yield comparison


def variable_comparisons(module: Module) -> Iterator[ast.Compare]:
    """`v in variables` and `v == w`, which TF2 also runs if the variables are scalars."""
    for test in module.nodes(ast.Compare) if module.references("tensorflow") else ():
        is_search = isinstance(test.ops[0], ast.In | ast.NotIn)
        if (
            isinstance(test.ops[0], _EQUALITY)
            and not any(_is_plain(module, side) for side in (test.left, test.comparators[0]))
            and _is_variable(module, test.left, ())
            and _is_variable(module, test.comparators[0], flow.EACH if is_search else ())
        ):
            yield test


def _is_variable(module: Module, node: ast.expr, path: flow.Path) -> bool:
    return any(
        last_word(made.node) in ("variables", "trainable_variables")
        if made.path
        else made.module.called(made.node) == "tensorflow.Variable"
        for made in flow.sources(module, node, path).values
    )


def tf1_idioms(module: Module) -> Iterator[ast.AST]:
    """Code with no TF1 name in it that only TF1's behaviour can run."""
    own_methods = {function.name for function in module.nodes(ast.FunctionDef)}
    for call in module.method_calls(*(name for name in _V1_METHODS if name not in own_methods)):
        if module.symbol(call.func) is None:
            yield call
    for call in module.calls("tensorflow.nn.dropout"):
        if len(call.args) > 1 and constant(module, call.args[1]) == 1:
            yield call  # TF2 refuses to drop everything.
    yield from dimension_reads(module)
    yield from hashed_tensors(module)


def traces_functions(module: Module) -> bool:
    return bool(module.references("tensorflow.function"))


def eager_only_uses(module: Module) -> list[ast.AST]:
    """`.numpy()` and tapes, in a file that gives no sign of also serving graphs."""
    uses: list[ast.AST] = [*module.method_calls("numpy"), *module.calls("tensorflow.GradientTape")]
    serves_graphs = uses and module.vocabulary & {"executing_eagerly", "py_func", "py_function", "torch"}
    return uses if not serves_graphs and module.references("tensorflow", "keras") else []
