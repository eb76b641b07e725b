"""A method or attribute of Keras models, optimizers or the backend is gone."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_calls import drop, name_arguments, rename
from tf2migrate.edit.keras_imports import spell_home
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_model_causes import FEEDING_METHODS, WORKER_DEFAULTS, is_fed_model
from tf2migrate.facts.keras.keras_names import DIM_ORDERING
from tf2migrate.facts.keras.keras_version import in_graph, on_keras2
from tf2migrate.facts.models.keras_arguments import DATA_FORMATS
from tf2migrate.facts.models.keras_models import (
    base_homes,
    classes_of,
    is_layer,
    is_model,
    is_optimizer,
    makes_layer,
    output_units,
    overrides,
    receiver,
    removed_method_calls,
)
from tf2migrate.facts.models.keras_uses import all_keras_calls, keras_calls, near_keras
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.flow import origins
from tf2migrate.semantic.values import (
    argument,
    constant,
    dotted,
    has_star_arguments,
    is_type_tested,
    last_word,
    value_of,
)

_FIT_GENERATOR = ("x", "steps_per_epoch", "epochs", "verbose", "callbacks", "validation_data", "validation_steps")
_OF_MODELS_FROM_ELSEWHERE = ("lr", "predict_classes", "to_yaml", *FEEDING_METHODS)
_COUNTS_SAMPLES = {"samples_per_epoch": "steps_per_epoch", "nb_val_samples": "validation_steps", "val_samples": "steps"}
_KERAS1_KEYWORDS = {
    "nb_epoch": "epochs",
    "nb_worker": "workers",
    "pickle_safe": "use_multiprocessing",
    "max_q_size": "max_queue_size",
}


@rule("TFM405", "keras-removed-method")
def check(module: Module) -> Iterator[Finding]:
    if "keras" not in module.source.text and not module.attributes(*_OF_MODELS_FROM_ELSEWHERE):
        return
    if near_keras(module):
        for find in (
            _model_methods,
            _model_keywords,
            _learning_rate,
            _metric_resets,
            _keras_shapes,
            _renamed_layers,
            _next_batches,
            _dimension_values,
            _dim_ordering,
            _yaml,
        ):
            yield from (finding for finding in find(module) if not is_guarded(module, finding.at))  # type: ignore[arg-type]


def _yaml(module: Module) -> Iterator[Finding]:
    writes = [call for call in module.method_calls("to_yaml") if is_model(module, receiver(call))]
    for call in (*writes, *keras_calls(module, "models.model_from_yaml")):
        if on_keras2(module):
            fix = Fix("use a stand-in", partial(_use_yaml, call))
            yield Finding(call, "Keras no longer reads or writes YAML", fix)


def _use_yaml(call: ast.Call, edit: Editor) -> None:
    if last_word(call.func) == "to_yaml":
        given = ", ".join(map(edit.module.text, (receiver(call), *call.keywords)))
        edit.replace(call, f"{edit.name('tf1_support.keras_saving.to_yaml', call)}({given})")
    else:
        edit.replace(call.func, edit.name("tf1_support.keras_saving.model_from_yaml", call))


def _model_methods(module: Module) -> Iterator[Finding]:
    for call in removed_method_calls(module):
        assert isinstance(call.func, ast.Attribute)
        name = call.func.attr
        if name == "predict_classes":
            yield Finding(
                call, "predict_classes is gone", Fix("work the classes out from predict", partial(_classes, call))
            )
        elif name == "predict_proba":
            yield Finding(call, "predict_proba is gone", Fix("call predict", partial(_call_successor, call, "predict")))
        elif not on_keras2(module):
            successor = name.removesuffix("_generator")
            yield Finding(call, f"{name} is gone", Fix(f"call {successor}", partial(_call_successor, call, successor)))
    for call in module.method_calls("_make_predict_function"):
        if isinstance(statement := module.parent(call), ast.Expr) and not in_graph(module):
            fix = Fix("remove the call", lambda edit, statement=statement: edit.remove(statement))  # type: ignore[misc]
            yield Finding(call, "_make_predict_function is gone; predict prepares itself", fix)


def _model_keywords(module: Module) -> Iterator[Finding]:
    for call in module.method_calls(*FEEDING_METHODS):
        for keyword in call.keywords:
            name = keyword.arg
            if name in _KERAS1_KEYWORDS and is_fed_model(module, call):
                new = _KERAS1_KEYWORDS[name]
                yield Finding(keyword, f"{name}= is gone", Fix(f"pass {new}=", partial(rename, call, name, new)))
            elif name in _COUNTS_SAMPLES and is_fed_model(module, call):
                yield Finding(keyword, f"{name}= is gone", Fix("pass steps", partial(_count_steps, call, keyword)))
            elif name == "class_weight" and _is_no_dictionary(module, keyword.value) and is_fed_model(module, call):
                message = "Keras ignored a class_weight that isn't a dictionary, and now raises"
                yield Finding(keyword, message, Fix("leave it out", partial(drop, call, keyword)))
            elif name == "workers" and constant(module, keyword.value) == 0 and is_fed_model(module, call):
                if not in_graph(module):
                    yield Finding(keyword, "workers=0 now raises", Fix("leave it out", partial(drop, call, keyword)))
            elif _is_needless(module, keyword) and is_fed_model(module, call) and not on_keras2(module):
                yield Finding(keyword, f"Keras 3 refuses {name}=", Fix("leave it out", partial(drop, call, keyword)))


def _count_steps(call: ast.Call, keyword: ast.keyword, edit: Editor) -> None:
    """As Keras 2.2 read them: only samples_per_epoch was divided, and only by a generator's own batch_size."""
    name, data = keyword.arg or "", argument(call, "generator", 0) or argument(call, "x")
    if name == "samples_per_epoch":
        made = data and value_of(edit.module, data)
        found = edit.module.definition(made.func) if isinstance(made, ast.Call) else None
        if data and dotted(data) and not (found and isinstance(found[1], ast.FunctionDef)):
            divisor = f"getattr({dotted(data)}, {edit.string('batch_size')}, 1)"
            edit.wrap(keyword.value, *(("", f" // {divisor}") if dotted(keyword.value) else ("(", f") // {divisor}")))
        elif not found or not isinstance(found[1], ast.FunctionDef):
            raise CannotFix("Keras 2.2 divided it by the generator's batch_size, if it had one; pass that many steps")
    rename(call, name, _COUNTS_SAMPLES[name], edit)


def _is_no_dictionary(module: Module, weights: ast.expr) -> bool:
    is_array = (module.called(value_of(module, weights)) or "").endswith(".compute_class_weight")
    return (is_array or isinstance(constant(module, weights), str)) and written_for_keras2(module)


def _is_needless(module: Module, keyword: ast.keyword) -> bool:
    default = WORKER_DEFAULTS.get(keyword.arg or "")
    return keyword.arg == "max_queue_size" or (default is not None and constant(module, keyword.value) == default)


def _learning_rate(module: Module) -> Iterator[Finding]:
    for node in module.attributes("lr"):
        if is_optimizer(module, node.value) and not overrides(module, node.value, "lr") and not on_keras2(module):
            fix = Fix("use learning_rate", lambda edit, node=node: edit.rename_attribute(node, "learning_rate"))  # type: ignore[misc]
            yield Finding(node, "a Keras 3 optimizer has no `lr`", fix)
    for call in keras_calls(module, "backend.set_value", "backend.get_value"):
        variable = call.args[0] if call.args and not call.keywords else None
        is_rate = isinstance(variable, ast.Attribute) and variable.attr in ("lr", "learning_rate")
        is_setter = len(call.args) == 2
        if variable and (is_rate or (is_setter and written_for_keras2(module))) and not on_keras2(module):
            method = "assign" if is_setter else "numpy"
            message = f"K.{'set' if is_setter else 'get'}_value doesn't know Keras 3's variables"
            if is_setter or written_for_keras2(module):
                yield Finding(call, message, Fix(f"call .{method}()", partial(_use_variable_method, call, method)))


def _metric_resets(module: Module) -> Iterator[Finding]:
    for node in module.attributes("reset_states"):
        is_metric = any(home.startswith("metrics.") for home in classes_of(module, node.value))
        if is_metric and not overrides(module, node.value, node.attr) and not on_keras2(module):
            fix = Fix("call reset_state", lambda edit, node=node: edit.rename_attribute(node, "reset_state"))  # type: ignore[misc]
            yield Finding(node, "a Keras 3 metric has no reset_states", fix)


def _keras_shapes(module: Module) -> Iterator[Finding]:
    for node in module.attributes("_keras_shape"):
        if isinstance(node.ctx, ast.Load) and not program_says(module, "'_keras_shape'", "._keras_shape="):
            yield Finding(node, "_keras_shape is gone", Fix("read its shape", partial(_use_int_shape, node)))


def _renamed_layers(module: Module) -> Iterator[Finding]:
    for node in module.attributes("name"):
        if not isinstance(node.ctx, ast.Store):
            continue
        bases = base_homes(module, module.enclosing(node, ast.ClassDef)) if dotted(node.value) == "self" else ()
        is_keras = any(map(makes_layer, bases)) or is_layer(module, node.value) or is_model(module, node.value)
        if is_keras and on_keras2(module):
            fix = Fix("set _name", lambda edit, node=node: edit.rename_attribute(node, "_name"))  # type: ignore[misc]
            yield Finding(node, "on Keras 2 a layer's name can't be set", fix)


def _next_batches(module: Module) -> Iterator[Finding]:
    for call in module.method_calls("next"):
        made = (getattr(getattr(each, "func", None), "attr", "") for _, each in origins(module, receiver(call)))
        if any(name.startswith("flow") for name in made) and not call.args and not on_keras2(module):
            text = f"next({module.text(receiver(call))})"
            fix = Fix("call next()", lambda edit, call=call, text=text: edit.replace(call, text))  # type: ignore[misc]
            yield Finding(call, "Keras 3's image iterators have no `next` method", fix)


def _use_int_shape(node: ast.Attribute, edit: Editor) -> None:
    tensor = edit.module.text(node.value)
    if on_keras2(edit.module):
        edit.replace(node, f"{spell_home(edit, 'backend.int_shape', node)}({tensor})")
    else:  # where int_shape refuses a symbolic tensor
        edit.replace(node, f"tuple({tensor}.shape)")


def _dimension_values(module: Module) -> Iterator[Finding]:
    """`input_shape[-1].value`, in the methods that Keras hands a shape."""
    for node in module.attributes("value"):
        method = module.function(node)
        if not isinstance(method, ast.FunctionDef) or method.name not in ("build", "compute_output_shape"):
            continue
        if is_type_tested(module, node.value):
            continue
        size = shape = value_of(module, node.value)
        while isinstance(shape, ast.Subscript):
            shape = shape.value
        is_given = shape is not size and dotted(shape) in [parameter.arg for parameter in method.args.args[1:2]]
        if is_given and base_homes(module, module.parent(method)) and not in_graph(module):
            fix = Fix("drop .value", lambda edit, node=node: edit.replace(node, module.text(node.value)))  # type: ignore[misc]
            yield Finding(node, "a shape's sizes are plain integers now", fix)


def _dim_ordering(module: Module) -> Iterator[Finding]:
    for use, call in all_keras_calls(module):
        if use.name in DIM_ORDERING:
            fix = Fix("use the image data format", partial(_use_data_format, call, use.name))
            yield Finding(call, f"{use.spelled} is gone", fix)


def _call_successor(call: ast.Call, successor: str, edit: Editor) -> None:
    assert isinstance(call.func, ast.Attribute)
    if call.func.attr.endswith("_generator") and len(call.args) > 1:
        name_arguments(call, _FIT_GENERATOR if successor == "fit" else ("x", "steps"), 1, edit)
    if argument(call, "generator"):
        edit.rename_keyword(call, "generator", "x")
    edit.rename_attribute(call.func, successor)
    is_quiet_by_default = successor != "fit" and not has_star_arguments(call)
    if is_quiet_by_default and not argument(call, "verbose", 2):
        edit.add_argument(call, "verbose=0")


def _classes(call: ast.Call, edit: Editor) -> None:
    module, model = edit.module, receiver(call)
    units = output_units(module, model) if is_model(module, model) else None
    if units is None:
        helper = edit.name("tf1_support.keras_compat.predicted_classes", call)
        edit.wrap(call, f"{helper}(", ")")
    elif units == 1:
        edit.wrap(call, "(", f" > 0.5).astype({edit.string('int32')})")
    else:
        edit.insert(module.span(call)[1], ".argmax(axis=-1)")
    _call_successor(call, "predict", edit)


def _use_variable_method(call: ast.Call, method: str, edit: Editor) -> None:
    variable, *values = map(edit.module.text, call.args)
    edit.replace(call, f"{variable}.{method}({''.join(values)})")


def _use_data_format(call: ast.Call, name: str, edit: Editor) -> None:
    comparison = edit.module.parent(call)
    sides = [comparison.left, *comparison.comparators] if isinstance(comparison, ast.Compare) else []
    literals = [each for each in (*call.args, *sides) if isinstance(each, ast.Constant) and each.value in DATA_FORMATS]
    successor = name.rpartition(".")[2].replace("dim_ordering", "data_format")
    function = spell_home(edit, f"backend.{successor}", call)
    last, first = edit.string("channels_last"), edit.string("channels_first")
    tensorflow, theano = edit.string("tf"), edit.string("th")
    edit.claim(call.func)
    if len(literals) == 1:
        edit.replace(literals[0], edit.string(DATA_FORMATS[str(literals[0].value)]))
        edit.replace(call.func, function)
    elif call.args:
        edit.replace(call, f"{function}({{{tensorflow}: {last}, {theano}: {first}}}[{edit.module.text(call.args[0])}])")
    else:
        edit.replace(call, f"({tensorflow} if {function}() == {last} else {theano})")
