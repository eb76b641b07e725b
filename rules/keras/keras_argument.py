"""A Keras call has an argument that was renamed, moved or dropped."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api import keras_table
from tf2migrate.api.keras_results import Origin
from tf2migrate.api.keras_table import Api
from tf2migrate.edit.keras_calls import drop, name_arguments, rename
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_choices import choice_at
from tf2migrate.facts.keras.keras_differences import origin_of
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_sites import items
from tf2migrate.facts.keras.keras_version import is_keras2, on_keras2
from tf2migrate.facts.models import keras_arguments
from tf2migrate.facts.models.keras_models import base_homes, compile_calls
from tf2migrate.facts.models.keras_uses import KERAS2, STANDALONE, V1_KERAS, Use, all_keras_calls, near_keras
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import CannotFix, Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant, dotted, value_of

from ._keras1_sizes import kernel_sizes, sequence_shape

_ADD_WEIGHT = ("name", "shape", "dtype", "initializer", "regularizer", "trainable", "constraint")
_LOSSES = {"kullback_leibler_divergence": "kl_divergence", "logcosh": "log_cosh"}
_OLD_FUNCTION = "tf1_support.keras_backend.function"


@rule("TFM404", "keras-argument")
def check(module: Module) -> Iterator[Finding]:
    for use, call in all_keras_calls(module):
        found = [*_keywords(module, use, call), *_values(module, use, call), *sequence_shape(module, use, call)]
        found += list(kernel_sizes(module, use, call)) or _positions(module, use, call)
        yield from () if found and is_guarded(module, call) else found
    for _, literals in keras_arguments.slashed_names(module):
        if not on_keras2(module):
            yield Finding(
                literals[0], "Keras 3 refuses a / in a name", Fix("write _ for it", partial(_unslash, literals))
            )
    for call in compile_calls(module):
        yield from _loss_name(module, call)
    for call in module.method_calls("add_weight", "add_variable"):
        if _has_name_first(module, call) and near_keras(module) and not on_keras2(module):
            fix = Fix("pass the arguments by keyword", partial(name_arguments, call, _ADD_WEIGHT, 0))
            yield Finding(call, "add_weight takes the shape first on Keras 3, not the name", fix)
        elif _has_shape_first(module, call) and dialect_of(module) is Dialect.TF1 and on_keras2(module):
            fix = Fix("pass the shape by keyword", partial(name_arguments, call, ("shape", "initializer"), 0))
            yield Finding(call, "add_weight no longer takes Keras 1's shape in place of the name", fix)


def _keywords(module: Module, use: Use, call: ast.Call) -> Iterator[Finding]:
    leaf = use.home.rpartition(".")[2]
    keras1 = keras_arguments.keras1_keywords(use.home) if call.keywords else {}
    keras2 = keras_arguments.keras2_keywords(use.home)
    for keyword in call.keywords:
        name = keyword.arg or ""
        if name == "dim_ordering" and name in keras1:
            fix = Fix("pass data_format=", partial(_pass_data_format, call, keyword.value))
            yield Finding(keyword, f"{leaf} no longer takes {name}=", fix)
        elif name in keras_arguments.ignored_keywords(use.home):
            yield Finding(keyword, f"{leaf} no longer takes {name}=", Fix("leave it out", partial(drop, call, keyword)))
        elif name in keras1 or (name in keras2 and not is_keras2(module, use)):
            new = keras1.get(name) or keras2[name]
            yield Finding(
                keyword, f"{leaf} no longer takes {name}=", Fix(f"pass {new}=", partial(rename, call, name, new))
            )
        elif _changes_nothing(module, use, keyword):
            yield Finding(keyword, f"{leaf} no longer takes {name}=", Fix("leave it out", partial(drop, call, keyword)))
        elif keras_arguments.is_gone(use.home, name) and use.root != V1_KERAS:
            why = f"only TF1's {leaf} had this option; remove it, with whatever relies on it"
            yield Finding(keyword, f"{leaf} no longer takes {name}=", why_no_fix=why)


def _changes_nothing(module: Module, use: Use, keyword: ast.keyword) -> bool:
    if keyword.arg in keras_arguments.needless_keywords(use.home):
        return not is_keras2(module, use)
    return keras_arguments.is_gone(use.home, keyword.arg or "") and constant(module, keyword.value, ...) is None


def _values(module: Module, use: Use, call: ast.Call) -> Iterator[Finding]:
    shape = argument(call, "shape", 0) if use.home in ("Input", "layers.Input") else None
    if shape and argument(call, "batch_shape") and constant(module, argument(call, "batch_shape"), ...):
        yield Finding(
            shape,
            "Input ignored shape beside batch_shape, and now raises",
            Fix("leave it out", partial(drop, call, shape)),
        )
    elif shape and isinstance(constant(module, shape), int) and not is_keras2(module, use):
        yield Finding(shape, "Keras 3 wants a tuple for a shape", Fix("make it one", partial(_make_tuple, shape)))
    if use.home == "backend.function" and use.root in (STANDALONE, KERAS2) and _may_be_given_lists(module, call):
        fix = Fix("use the old one", lambda edit: edit.replace(call.func, edit.name(_OLD_FUNCTION, call)))
        yield Finding(call, "a function now flattens the lists that it is given, and raises without an output", fix)
    padding = argument(call, "padding") if use.home.startswith("layers.") and "Pool" in use.home else None
    word = constant(module, padding)
    if padding and isinstance(word, str) and not word.islower() and not is_keras2(module, use):
        fix = Fix(f'write "{word.lower()}"', partial(_write, padding, word.lower()))
        yield Finding(padding, "Keras 3 pools only with a padding in lower case", fix)
    length = argument(call, "input_length") if use.home == "layers.Embedding" else None
    if length and not argument(call, "input_shape") and written_for_keras2(module) and not is_keras2(module, use):
        fix = Fix("pass input_shape=", partial(_pass_input_shape, call, length))
        yield Finding(length, "Keras 3 ignores input_length=, and leaves the model without weights until it runs", fix)


def _may_be_given_lists(module: Module, function: ast.Call) -> bool:
    """One that trains is fed what the program has collected."""
    return bool(argument(function, "updates", 2)) and dialect_of(module) is Dialect.TF1


def _loss_name(module: Module, call: ast.Call) -> Iterator[Finding]:
    for given in items(module, argument(call, "loss", 1)):
        name = constant(module, given)
        if name in ("cosine", "cosine_proximity") and origin_of(module) is Origin.STANDALONE:
            fix = Fix('write "cosine_similarity"', partial(_write, given, "cosine_similarity"))
            yield Finding(given, f'the loss "{name}" is gone', fix)
        elif near_keras(module) and "cosine_proximity" in (name, *_names_for_tf_keras(module, given)):
            why = 'its sign differed between releases; use "cosine_similarity", which is the negative of the similarity'
            yield Finding(given, 'the loss "cosine_proximity" is gone', why_no_fix=why)
        elif isinstance(name, str) and name in _LOSSES and near_keras(module) and not on_keras2(module):
            fix = Fix(f'write "{_LOSSES[name]}"', partial(_write, given, _LOSSES[name]))
            yield Finding(given, f'Keras 3 has no loss named "{name}"', fix)


def _names_for_tf_keras(module: Module, given: ast.expr) -> list[str]:
    """Standalone Keras's are looked up when the program runs."""
    return [] if origin_of(module) is Origin.STANDALONE else choice_at(module, given).names


def _positions(module: Module, use: Use, call: ast.Call) -> Iterator[Finding]:
    if len(call.args) < 2 or any(isinstance(each, ast.Starred) for each in call.args):
        return
    is_standalone = use.root in (STANDALONE, KERAS2)
    old = keras_table.signature(use.home, Api.OLD_STANDALONE if is_standalone else Api.OLD_TF)
    if old is None or dialect_of(module) is not Dialect.TF1:
        return
    new = keras_table.signature(use.home, Api.KERAS2 if is_keras2(module, use) else Api.KERAS3_TF)
    for index, name in enumerate(old.positional[: len(call.args)] if new and new.positional else ()):
        assert new is not None
        now = new.positional[index] if index < len(new.positional) else None
        if now != name and (now is None or name in new.defaults or now in old.defaults):
            fix = Fix("pass the arguments by keyword", partial(name_arguments, call, old.positional, index))
            yield Finding(call.args[index], f"this was {name}=, and is now {f'{now}=' if now else 'refused'}", fix)
            return


def _has_shape_first(module: Module, call: ast.Call) -> bool:
    is_shape = call.args and (
        isinstance(value_of(module, call.args[0]), ast.Tuple | ast.List) or argument(call, "name")
    )
    return bool(is_shape and base_homes(module, module.enclosing(call, ast.ClassDef)))


def _has_name_first(module: Module, call: ast.Call) -> bool:
    owner = module.enclosing(call, ast.ClassDef)
    if not call.args or not (dotted(call.func) or "").startswith("self.") or not base_homes(module, owner):
        return False
    first = call.args[0]
    match first:
        case ast.BinOp(left=ast.Constant(value=str())) | ast.BinOp(right=ast.Constant(value=str())) | ast.JoinedStr():
            return True
        case ast.Call(func=ast.Attribute(attr="format")):
            return True
    return isinstance(constant(module, first), str) or argument(call, "shape") is not None


def _pass_data_format(call: ast.Call, ordering: ast.expr, edit: Editor) -> None:
    known = {**keras_arguments.DATA_FORMATS, "default": None}
    value = str(constant(edit.module, ordering))
    if value not in known:
        raise CannotFix('pass data_format=, which is "channels_last" for "tf" and "channels_first" for "th"')
    rename(call, "dim_ordering", "data_format", edit)
    edit.replace(ordering, edit.string(data_format) if (data_format := known[value]) else "None")


def _write(node: ast.expr, value: str, edit: Editor) -> None:
    edit.replace(node, edit.string(value))


def _unslash(literals: list[ast.Constant], edit: Editor) -> None:
    for literal in literals:
        edit.replace(literal, edit.module.text(literal).replace("/", "_"))


def _make_tuple(size: ast.expr, edit: Editor) -> None:
    edit.wrap(size, "(", ",)")


def _pass_input_shape(call: ast.Call, length: ast.expr, edit: Editor) -> None:
    edit.rename_keyword(call, "input_length", "input_shape")
    _make_tuple(length, edit)
