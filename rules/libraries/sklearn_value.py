"""scikit-learn now checks its arguments, and refuses a value that it used to take."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.moved_names import spell
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant, has_star_arguments, value_of

_OLD_SCALER = "tf1_support.old_sklearn.StandardScaler"
_ONE_AXIS = re.compile(r"(?:\[:, -?\d+\]|\.(?:flatten|ravel)\(\)|\.reshape\(-1\))(?:\.copy\(\))?$")
_FOLDS = [f"sklearn.model_selection.{name}" for name in ("KFold", "StratifiedKFold")]
_VECTORIZERS = [f"sklearn.feature_extraction.text.{name}Vectorizer" for name in ("Count", "Tfidf")]
_CLASS_WEIGHTS = [f"sklearn.utils.{inner}compute_class_weight" for inner in ("", "class_weight.")]
# The functions, the keyword and its position, and what a list must now be turned into.
_NO_LISTS = (
    (["sklearn.preprocessing.MinMaxScaler"], "feature_range", 0, "builtins.tuple"),
    (_VECTORIZERS, "ngram_range", None, "builtins.tuple"),
    (_CLASS_WEIGHTS, "classes", 1, "numpy.array"),
)


@rule("TFM330", "sklearn-value")
def check(module: Module) -> Iterator[Finding]:
    return (each for each in _refused(module) if isinstance(each.at, ast.AST) and will_break(module, each.at))


def _refused(module: Module) -> Iterator[Finding]:
    for call in module.calls(*_FOLDS):
        seed, shuffle = argument(call, "random_state", 2), argument(call, "shuffle", 1)
        is_in_order = not has_star_arguments(call) and (shuffle is None or constant(module, shuffle) is False)
        if seed and is_in_order and constant(module, seed, ...) is not None:
            fix = Fix("leave it out", partial(Editor.remove_argument, call=call, value=seed))
            yield Finding(seed, "a seed had no effect without shuffle=True, and now raises", fix)
    for call in module.calls(*_VECTORIZERS):
        if (least := argument(call, "min_df")) and repr(constant(module, least)) == "0":
            yield Finding(least, "min_df=0 now raises", Fix("pass 1", partial(Editor.replace, node=least, new="1")))
    scalers = module.calls("sklearn.preprocessing.StandardScaler")
    for call in scalers if scalers and any(map(_has_one_axis, module.method_calls("inverse_transform"))) else ():
        fix = Fix("use one that does", lambda edit, call=call: edit.replace(call.func, edit.name(_OLD_SCALER, call)))  # type: ignore[misc]
        yield Finding(call, "this scaler's inverse_transform no longer takes an array with one axis", fix)
    for functions, name, position, maker in _NO_LISTS:
        for given in filter(None, (argument(call, name, position) for call in module.calls(*functions))):
            if _is_list(value_of(module, given)):
                yield Finding(given, f"{name} can no longer be a list", Fix("convert it", partial(_wrap, given, maker)))


def _has_one_axis(call: ast.Call) -> bool:
    """`x[:, 0]` or `x.ravel()`."""
    return any(_ONE_AXIS.search(ast.unparse(each)) for each in call.args[:1])


def _is_list(value: ast.expr) -> bool:
    is_listed = isinstance(value, ast.Call) and getattr(value.func, "id", "") in ("list", "range", "sorted")
    return is_listed or isinstance(value, ast.List | ast.ListComp)


def _wrap(value: ast.expr, maker: str, edit: Editor) -> None:
    edit.wrap(value, f"{spell(edit, maker, value)}(", ")")
