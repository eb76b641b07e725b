"""An argument that Python, NumPy or scikit-learn no longer accepts, such as random.sample of a set."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.moved_names import respell, spell
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, value_of

Change = tuple[ast.expr, str, Fix]

_KEYWORDS = {
    "sklearn.manifold.TSNE": ("n_iter", "max_iter"),
    "sklearn.preprocessing.OneHotEncoder": ("sparse", "sparse_output"),
}


@rule("TFM311", "library-call")
def check(module: Module) -> Iterator[Finding]:
    changes = [*_samples(module), *_keywords(module)]
    if module.settings.target_version != "2.15":
        changes += [*_generator_sums(module), *_byte_labels(module)]
    return (Finding(node, message, fix) for node, message, fix in changes if will_break(module, node))


def _samples(module: Module) -> Iterator[Change]:
    for call in module.calls("random.sample"):
        if (population := argument(call, "population", 0)) and _is_set(module, population):
            fix = Fix("pass a list", partial(_convert, population, "list"))
            yield population, "random.sample no longer takes a set or a dictionary's keys", fix


def _keywords(module: Module) -> Iterator[Change]:
    for name, (old, new) in _KEYWORDS.items():
        for call in module.calls(name):
            if argument(call, old):
                yield call, f"{name} no longer takes {old}", Fix(f"pass {new}", partial(_rename, call, old, new))


def _is_set(module: Module, node: ast.expr, depth: int = 4) -> bool:
    match value_of(module, node):
        case ast.Set() | ast.SetComp() | ast.Call(func=ast.Name(id="set" | "frozenset")):
            return True
        case ast.Call(func=ast.Attribute(attr="keys" | "items"), args=[]):
            return True
        case ast.BinOp(left=left, op=ast.Sub() | ast.BitAnd() | ast.BitOr()) if depth:
            return _is_set(module, left, depth - 1)
    return False


def _generator_sums(module: Module) -> Iterator[Change]:
    for call in module.calls("numpy.sum"):
        if len(call.args) == 1 and not call.keywords and isinstance(call.args[0], ast.GeneratorExp):
            fix = Fix("use Python's sum, as it did", partial(respell, call.func, "builtins.sum"))
            yield call, "np.sum no longer takes a generator", fix


def _byte_labels(module: Module) -> Iterator[Change]:
    """The MNIST loader's labels are uint8, and `max(labels) + 1` used to widen to int64."""
    if not module.method_calls("read_data_sets") and "read_data_sets" not in module.index.loads:
        return
    for node in module.nodes(ast.BinOp):
        match node:
            case ast.BinOp(left=ast.Call() as largest, op=ast.Add(), right=ast.Constant(value=int())):
                pass
            case _:
                continue
        match largest:
            case (
                ast.Call(func=ast.Name(id="max") | ast.Attribute(attr="max" | "amax"), args=[labels], keywords=[])
                | ast.Call(func=ast.Attribute(attr="max", value=labels), args=[], keywords=[])
            ) if module.text(value_of(module, labels)).endswith((".train.labels", ".test.labels")):
                message = "this sum now stays a uint8, which TensorFlow refuses in a shape"
                yield largest, message, Fix("convert it", partial(_convert, largest, "int"))


def _convert(node: ast.expr, builtin: str, edit: Editor) -> None:
    edit.wrap(node, spell(edit, f"builtins.{builtin}", node) + "(", ")")


def _rename(call: ast.Call, old: str, new: str, edit: Editor) -> None:
    edit.rename_keyword(call, old, new)
