"""The edits that bring back a result that the sweep found to have changed."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from tf2migrate.api import support_modules
from tf2migrate.api.keras_results import Origin, stand_in_for
from tf2migrate.edit.keras_calls import add, drop
from tf2migrate.edit.keras_imports import spell_home
from tf2migrate.facts.keras import keras_conditions
from tf2migrate.facts.keras.keras_differences import Difference
from tf2migrate.facts.keras.keras_sites import OLD_DEFAULTS, Site
from tf2migrate.facts.keras.keras_version import in_graph, on_keras2
from tf2migrate.facts.models.keras_models import LOADERS, classes_of, receiver
from tf2migrate.rule import CannotFix, Editor, Fix, Module
from tf2migrate.semantic.values import argument, constant, has_star_arguments, is_asked_for

_EVALUATES_TO_THE_SAME = (
    ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Constant, ast.Tuple, ast.List, ast.Dict, ast.BinOp,
    ast.UnaryOp, ast.expr_context, ast.operator, ast.unaryop,
)  # fmt: skip


def repair(module: Module, difference: Difference) -> Fix | None:
    """None if the repair has been made, or is another rule's."""
    site = difference.site
    if (site.name, difference.condition) == ("Model.compile", "mask"):
        return _wrapped_loss("over_all_steps", "count the masked steps in the mean", module, difference)
    special = next((_BY_TERM[term] for term in difference.condition.split(", ") if term in _BY_TERM), None)
    if special:
        return special(module, difference)
    if site.name == "Layer.activity_regularizer":
        return _wrapped(module, site.node, "keras_weights.summed_over_batch", "sum it over the batch")
    return _old_defaults(site) or _stand_in(module, difference)


def _old_defaults(site: Site) -> Fix | None:
    call, defaults = site.call, OLD_DEFAULTS.get(site.name, {})
    if call is None or has_star_arguments(call):
        return None
    lost = {name: value for name, (index, value) in defaults.items() if not argument(call, name, index)}
    return Fix("pass the old defaults", partial(add, call, lost)) if lost else None


def _stand_in(module: Module, difference: Difference) -> Fix | None:
    site, name = difference.site, stand_in_for(difference.site.name)
    has_formula = difference.origin is Origin.STANDALONE or site.name.startswith(("callbacks.", "preprocessing."))
    # The stand-in for a layer is a subclass, so a test for Keras's class finds both.
    if name is None or not has_formula or site.leaf == "accuracy" or is_asked_for(module, site.node):
        return None
    if site.leaf == "BatchNormalization" and not on_keras2(module):
        return None
    return Fix(f"use {name}", partial(_use_stand_in, site, name))


def _use_stand_in(site: Site, name: str, edit: Editor) -> None:
    options = support_modules.options(name)
    for keyword in site.call.keywords if site.call and options and not options.signature.more_keywords else ():
        assert options is not None
        if keyword.arg and keyword.arg not in options.signature.defaults:
            raise CannotFix(f"the old {site.leaf} had no {keyword.arg}=; check that today's does what you want")
    edit.claim(site.node)
    edit.replace(site.node, edit.name(name, site.node))


def _wrapped(module: Module, node: ast.expr, helper: str, title: str) -> Fix | None:
    name = f"tf1_support.{helper}"
    if name in (module.called(node), module.called(module.parent(node))):
        return None
    return Fix(title, lambda edit: edit.wrap(node, f"{edit.name(name, node)}(", ")"))


def _dense_gradients(module: Module, difference: Difference) -> Fix | None:
    site, title = difference.site, "update the whole embedding at each step"
    if site.call and difference.origin is not Origin.STANDALONE and on_keras2(module):
        return None  # TFM423's legacy optimizer is the old one
    if site.call:
        return _wrapped(module, site.call, "keras_weights.with_dense_gradients", title)
    if isinstance(site.node, ast.Constant):  # the next pass wraps the call
        return Fix(title, lambda edit: edit.replace(site.node, f"{spell_home(edit, site.name, site.node)}()"))
    return None


def _fresh_draws(module: Module, difference: Difference) -> Fix | None:
    call = difference.site.call
    if call is None or argument(call, "seed"):
        return None
    return _wrapped(module, call, "keras_weights.drawn_afresh", "draw new values for each weight")


def _wrapped_loss(helper: str, title: str, module: Module, difference: Difference) -> Fix | None:
    call = difference.site.call
    loss = call and argument(call, "loss", 1)
    is_given = loss and constant(module, loss, ...) is not None
    return _wrapped(module, loss, f"keras_losses.{helper}", title) if loss and is_given else None


def _loss_by_name(module: Module, difference: Difference) -> Fix | None:
    call = difference.site.call
    if call and argument(call, "metrics", 2) and in_graph(module):
        return None  # there, Keras chooses the accuracy by recognising its own loss
    loss = call and keras_conditions.written_loss(module, call)
    return _wrapped(module, loss, "keras_losses.get", "take the old loss of that name") if loss else None


def _without_weight_mode(module: Module, difference: Difference) -> Fix | None:
    call = difference.site.call
    mode = call and argument(call, "sample_weight_mode")
    return (
        Fix("leave out sample_weight_mode=", partial(drop, call, mode))
        if call and mode and not on_keras2(module)
        else None
    )


def _direction(module: Module, difference: Difference) -> Fix | None:
    site = difference.site
    call, monitor = site.call, str(keras_conditions.monitored(module, site))
    is_area = difference.origin is Origin.KERAS2 and monitor.endswith("auc") and site.leaf != "ReduceLROnPlateau"
    mode = "max" if "acc" in monitor or is_area else "min"
    if call is None:
        return None
    return Fix(f'pass mode="{mode}", as it chose', lambda edit: edit.set_keyword(call, "mode", edit.string(mode), 4))


def _plain_shape(module: Module, difference: Difference) -> Fix | None:
    site, call = difference.site, difference.site.call
    if call is None or len(call.args) != 1:
        return None
    is_primary = isinstance(call.args[0], ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    tensor = module.text(call.args[0]) if is_primary else f"({module.text(call.args[0])})"
    text = f"{'len' if site.leaf == 'ndim' else 'tuple'}({tensor}.shape)"
    return Fix("read .shape", lambda edit: edit.replace(call, text))


def _rounded_accuracy(module: Module, difference: Difference) -> Fix | None:
    node = difference.site.node
    if not isinstance(node, ast.Constant):
        return None
    name = f"tf1_support.keras_losses.{node.value!s}"
    return Fix("round the prediction", lambda edit: edit.replace(node, edit.name(name, node)))


def _popped_layer(module: Module, difference: Difference) -> Fix | None:
    call = difference.site.call
    return Fix("remove it from the model's own list", partial(_pop_layer, call)) if call and on_keras2(module) else None


def _pop_layer(call: ast.Call, edit: Editor) -> None:
    layers = receiver(call)
    assert isinstance(layers, ast.Attribute)
    made = classes_of(edit.module, layers.value)
    if not made or any(home.endswith("Sequential") or home in LOADERS for home in made):
        raise CannotFix("on a Sequential model, it removed a layer only until Keras 2.1; call model.pop() to do that")
    given = ", ".join(map(edit.module.text, (layers.value, *call.args)))
    edit.replace(call, f"{edit.name('tf1_support.keras_compat.pop_layer', call)}({given})")


def _informed(module: Module, difference: Difference) -> Fix | None:
    call = difference.site.call
    callbacks = call and argument(call, "callbacks")
    if call is None or callbacks is None or module.called(callbacks) == "tf1_support.keras_logs.informed":
        return None
    return Fix("tell the callbacks what they were told", partial(_inform, call, callbacks))


def _inform(call: ast.Call, callbacks: ast.expr, edit: Editor) -> None:
    module = edit.module
    has_arrays = argument(call, "y", 1) is not None and not ast.unparse(call.func).endswith("_generator")
    needs_params = keras_conditions.reads_old_params(module)
    wanted: dict[str, int | None] = {}
    if needs_params or keras_conditions.reads_validation_data(module):
        wanted = {"validation_data": None, "validation_split": None}
        wanted |= {"x": 0, "y": 1} if has_arrays and argument(call, "validation_split") else {}
        wanted |= {"x": 0, "batch_size": 2} if has_arrays and needs_params else {}
    given = {name: value for name, index in wanted.items() if (value := argument(call, name, index))}
    for name, value in given.items():
        if not all(isinstance(node, _EVALUATES_TO_THE_SAME) for node in ast.walk(value)):
            raise CannotFix(f"the callbacks need {name} too, and it is computed in the call; assign it to a name first")
    more = "".join(f", {name}={module.text(value)}" for name, value in given.items())
    edit.wrap(callbacks, f"{edit.name('tf1_support.keras_logs.informed', call)}(", f"{more})")


_BY_TERM: dict[str, Callable[[Module, Difference], Fix | None]] = {
    "a loss chosen at run time": _loss_by_name,
    "a metric of the program's own": _direction,
    "batch logs": _informed,
    "embedding": _dense_gradients,
    "one unit of regression": _rounded_accuracy,
    "params": _informed,
    "pop": _popped_layer,
    'sample_weight_mode="temporal"': _without_weight_mode,
    "shared": _fresh_draws,
    "symbolic tensor": _plain_shape,
    "validation_data": _informed,
    "zero weights": partial(_wrapped_loss, "over_nonzero_weights", "leave zero weights out of the mean"),
}
