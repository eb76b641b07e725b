"""An argument that Python, NumPy or scikit-learn no longer accepts, such as random.sample of a set."""

import ast
from collections.abc import Hashable, Iterator
from functools import partial

from tf2migrate.edit.moved_names import respell, spell
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument

Change = tuple[ast.expr, str, Fix]

_KEYWORDS = {
    "sklearn.manifold.TSNE": ("n_iter", "max_iter"),
    "sklearn.preprocessing.OneHotEncoder": ("sparse", "sparse_output"),
}


@rule("TFM311", "library-call")
def check(module: Module) -> Iterator[Finding]:
    changes = [*_samples(module), *_keywords(module), *_modes(module)]
    if module.settings.target_version != "2.15":
        changes += _generator_sums(module)
    return (Finding(node, message, fix) for node, message, fix in changes if will_break(module, node))


def _samples(module: Module) -> Iterator[Change]:
    for call in module.calls("random.sample"):
        if (population := argument(call, "population", 0)) and True in flow.infer(module, population, _IS_SET):
            fix = Fix("pass a list", partial(_convert, population, "list"))
            yield population, "random.sample no longer takes a set or a dictionary's keys", fix


def _keywords(module: Module) -> Iterator[Change]:
    for name, (old, new) in _KEYWORDS.items():
        for call in module.calls(name):
            if argument(call, old):
                yield call, f"{name} no longer takes {old}", Fix(f"pass {new}", partial(_rename, call, old, new))


def _modes(module: Module) -> Iterator[Change]:
    for call in module.calls("scipy.stats.mode"):
        if not argument(call, "keepdims"):
            fix = Fix("pass keepdims=True", partial(Editor.add_argument, call=call, text="keepdims=True"))
            yield call, "the mode no longer keeps the axis that it was taken along", fix


class _IsSet(flow.Domain):
    def of(self, made: flow.Value) -> Hashable | flow.Derived:
        match None if made.path else made.node:
            case ast.Set() | ast.SetComp() | ast.Call(func=ast.Name(id="set" | "frozenset")):
                return True
            case ast.Call(func=ast.Attribute(attr="keys" | "items"), args=[]):
                return True
            case ast.Call(func=ast.Attribute(attr="union" | "intersection" | "difference", value=first)):
                return flow.derived(bool, made.at(first))
        sides = None if made.path else flow.operation(made)
        return (
            flow.derived(bool, sides[0]) if sides and isinstance(sides[1], ast.Sub | ast.BitAnd | ast.BitOr) else None
        )


_IS_SET = _IsSet()


def _generator_sums(module: Module) -> Iterator[Change]:
    for call in module.calls("numpy.sum"):
        if len(call.args) == 1 and not call.keywords and isinstance(call.args[0], ast.GeneratorExp):
            fix = Fix("use Python's sum, as it did", partial(respell, call.func, "builtins.sum"))
            yield call, "np.sum no longer takes a generator", fix


def _convert(node: ast.expr, builtin: str, edit: Editor) -> None:
    edit.wrap(node, spell(edit, f"builtins.{builtin}", node) + "(", ")")


def _rename(call: ast.Call, old: str, new: str, edit: Editor) -> None:
    edit.rename_keyword(call, old, new)
