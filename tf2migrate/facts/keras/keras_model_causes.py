"""Ways of building, inspecting and feeding a model that Keras 3 has no equal of."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.facts.graphs.freezes import serves_only_a_freeze
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.models import keras_models, keras_symbolic
from tf2migrate.facts.models.keras_models import is_layer, is_model, receiver
from tf2migrate.facts.models.keras_uses import Cause, called_home, keras_calls
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import origins
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import argument, constant, dotted, targets, value_of

WORKER_DEFAULTS = {"workers": 1, "use_multiprocessing": False}
_KERAS1_WORKERS = {"workers": "nb_worker", "use_multiprocessing": "pickle_safe"}
FEEDING_METHODS = ("fit", "evaluate", "predict", "fit_generator", "evaluate_generator", "predict_generator")
_GONE_FROM_BOTH = (
    "get_input_at", "get_input_shape_at", "get_output_at", "get_output_shape_at", "inbound_nodes", "outbound_nodes",
    "updates",
)  # fmt: skip
_GONE_FROM_LAYERS = ("input_shape", "output_shape")
_GONE_FROM_MODELS = ("input_names", "reset_states")
_SHAPE_MEMBERS = ("as_list", "dims", "ndims", "rank")
_SAVES_MODELS = (".save(", "save_model", "ModelCheckpoint", ".to_json(", "clone_model")
_FEEDS_GENERATORS = (".fit_generator(", ".evaluate_generator(", ".predict_generator(", "steps_per_epoch=")


def model_causes(module: Module) -> Iterator[Cause]:
    yield from _symbolic_tensors(module)
    yield from _attributes(module)
    yield from _feeding(module)
    yield from _distributed_over_time(module)
    yield from _shared_metrics(module)
    yield from _unfreezing(module)
    yield from _subclasses(module)


def _symbolic_tensors(module: Module) -> Iterator[Cause]:
    for call in module.method_calls("add_loss", "add_metric"):
        if any(keras_symbolic.is_symbolic(module, each) for each in call.args):
            yield Cause(call, "a loss or metric on a symbolic tensor", "raises on Keras 3")
    for call, inputs in keras_symbolic.operations(module):
        if not inputs or program_says(module, *_SAVES_MODELS):
            yield Cause(call, f"{dotted(call.func)} on a symbolic tensor", "raises on Keras 3")
    for node in module.attributes("get_shape", "set_shape", "op", *_SHAPE_MEMBERS):
        if node.attr == "op" and serves_only_a_freeze(module, node):
            continue
        owner = node.value
        is_shape = node.attr in _SHAPE_MEMBERS and isinstance(owner, ast.Attribute) and owner.attr == "shape"
        if keras_symbolic.is_symbolic(module, owner.value if isinstance(owner, ast.Attribute) and is_shape else owner):
            yield Cause(node, f".{node.attr} of a symbolic tensor", "is not in Keras 3")


def _attributes(module: Module) -> Iterator[Cause]:
    for node in module.attributes(*_GONE_FROM_BOTH, *_GONE_FROM_LAYERS, *_GONE_FROM_MODELS):
        if not isinstance(node.ctx, ast.Load) or _may_be_own(module, node):
            continue
        on_layer = node.attr not in _GONE_FROM_MODELS and is_layer(module, node.value)
        if on_layer or (node.attr not in _GONE_FROM_LAYERS and is_model(module, node.value)):
            yield Cause(node, f".{node.attr} of a {'layer' if on_layer else 'model'}", "is not in Keras 3")
    for node in module.attributes("input", "output"):
        is_sequential = any(home.endswith("Sequential") for home in keras_models.classes_of(module, node.value))
        if is_sequential and (written_for_keras2(module) or _is_never_called(module, node.value)):
            yield Cause(node, f".{node.attr} of a Sequential model", "raises on Keras 3")
    if not written_for_keras2(module):
        return
    for call in keras_calls(module, "utils.get_custom_objects"):
        yield Cause(call, "get_custom_objects", "doesn't make an activation known by name on Keras 3")
    for node in module.attributes("trainable_weights", "non_trainable_weights"):
        if isinstance(node.ctx, ast.Store) and keras_models.base_homes(module, module.enclosing(node, ast.ClassDef)):
            yield Cause(node, f"setting {node.attr}", "raises on Keras 3")
    for node in module.attributes(*_SHAPE_MEMBERS):
        if dotted(node.value) == "input_shape" and keras_models.base_homes(
            module, module.enclosing(node, ast.ClassDef)
        ):
            yield Cause(node, f"input_shape.{node.attr}", "raises on Keras 3, where a shape is a tuple")


def _is_never_called(module: Module, model: ast.expr) -> bool:
    """Whether the model only ever has its attributes used, so that it never becomes a layer of another."""
    for home, made in origins(module, model):
        found = flow.sinks(home, made)
        if not called_home(home, made) or not found.complete:
            return False
        for user, use in found.sites:
            holder = user.parent(use)
            is_handed_on = isinstance(holder, ast.Call) and not flow.callee(user, holder.func)
            if user.call_of(use) or is_handed_on or isinstance(holder, ast.List):
                return False
    return True


def _may_be_own(module: Module, node: ast.Attribute) -> bool:
    """Whether the program defines this attribute itself, or asks before it reads it."""
    name = node.attr
    return dotted(node.value) == "self" or program_says(module, f"def {name}", f".{name}=", f"'{name}'")


def _feeding(module: Module) -> Iterator[Cause]:
    for call in module.method_calls(*FEEDING_METHODS):
        for name, default in WORKER_DEFAULTS.items():
            given = argument(call, name) or argument(call, _KERAS1_WORKERS[name])
            if given and constant(module, given, ...) not in (0, default) and is_fed_model(module, call):
                yield Cause(given, f"{name}= in a model's methods", "is not in Keras 3")
    if not written_for_keras2(module):
        return
    for call in module.method_calls("fit", "fit_generator"):
        data = argument(call, "generator", 0) or argument(call, "x")
        steps = argument(call, "steps_per_epoch", 1 if "generator" in (dotted(call.func) or "") else None)
        steps = steps or argument(call, "samples_per_epoch")
        if data and steps and ast.unparse(steps) != f"len({ast.unparse(data)})" and _has_length(module, data):
            yield Cause(steps, "steps_per_epoch on a Sequence", "cuts every other epoch short on Keras 3")
    for batch in module.nodes(ast.Yield, ast.Return) if program_says(module, *_FEEDS_GENERATORS) else ():
        if isinstance(batch, ast.Yield) or getattr(module.function(batch), "name", "") == "__getitem__":
            value = batch.value  # type: ignore[attr-defined]
            parts = value.elts if isinstance(value, ast.Tuple) else [value]
            if any(isinstance(part, ast.List) for part in parts):
                yield Cause(batch, "a batch that holds a list", "raises on Keras 3")
    for call in module.method_calls("predict_generator"):
        data = argument(call, "generator", 0)
        if data and not all(isinstance(batch, ast.Tuple) for batch in _batches(module, data)):
            yield Cause(call, "a generator of bare inputs", "raises on Keras 3, which wants tuples")


def _batches(module: Module, data: ast.expr) -> Iterator[ast.expr | None]:
    made = value_of(module, data)
    if isinstance(made, ast.GeneratorExp):
        yield made.elt
    elif isinstance(made, ast.Call) and (found := module.definition(made.func)):
        owner, function = found
        yield from (each.value for each in owner.nodes(ast.Yield) if owner.function(each) is function)


def is_fed_model(module: Module, call: ast.Call) -> bool:
    return (dotted(call.func) or "").endswith("_generator") or is_model(module, receiver(call))


def _has_length(module: Module, data: ast.expr) -> bool:
    """A Sequence, such as ImageDataGenerator's iterators, and not an endless generator."""
    made = [origin for _, origin in origins(module, data) if isinstance(origin, ast.Call)]
    flows = any(isinstance(call.func, ast.Attribute) and call.func.attr.startswith("flow") for call in made)
    return flows or any(home.endswith(("Sequence", "Generator")) for home in keras_models.classes_of(module, data))


def _distributed_over_time(module: Module) -> Iterator[Cause]:
    """Once Keras 3 has met two lengths, its TimeDistributed takes as many steps as the batch has rows."""
    for call in keras_calls(module, "layers.TimeDistributed")[:1]:
        is_fed_by_batch = written_for_keras2(module) or program_says(module, ".train_on_batch(", "def __getitem__")
        if is_fed_by_batch and program_has(module, _takes_any_length, "None", "Embedding"):
            yield Cause(call, "TimeDistributed over sequences of any length", "gives wrong results on Keras 3")


def _takes_any_length(module: Module) -> bool:
    shapes = [argument(call, "shape", 0) for call in keras_calls(module, "Input", "layers.Input")]
    shapes += [keyword.value for keyword in module.nodes(ast.keyword) if keyword.arg == "input_shape"]
    lengths = [size for shape in filter(None, shapes) for size in getattr(value_of(module, shape), "elts", [])[:1]]
    tables = () if shapes else keras_calls(module, "layers.Embedding")
    return any(constant(module, size, ...) is None for size in lengths) or any(
        not argument(call, "input_length") for call in tables
    )


def _shared_metrics(module: Module) -> Iterator[Cause]:
    for call in keras_models.compile_calls(module):
        metrics = argument(call, "metrics", 2)
        if not isinstance(metrics, ast.List) or not metrics.elts:
            continue
        for owner, origin in origins(module, receiver(call)):
            is_functional = isinstance(origin, ast.Call) and called_home(owner, origin).endswith("Model")
            outputs = (argument(origin, "outputs", 1) or argument(origin, "output")) if is_functional else None  # type: ignore[arg-type]
            count = len(outputs.elts) if isinstance(outputs, ast.List | ast.Tuple) else 1
            if count > 1 and (count != len(metrics.elts) or written_for_keras2(module)):
                yield Cause(metrics, "one list of metrics for several outputs", "is not applied to each on Keras 3")


def _unfreezing(module: Module) -> Iterator[Cause]:
    """Keras 3 skips the assignment of a flag's present value, so it doesn't reach layers that were frozen singly."""
    stores = [node for node in module.attributes("trainable") if isinstance(node.ctx, ast.Store)]
    flags = [(node, constant(module, module.assigned(node))) for node in stores]
    frozen = {ast.unparse(node) for node, flag in flags if flag is not True}
    for node, flag in flags:
        is_news = flag is True and frozen and ast.unparse(node) not in frozen
        is_later = any(other is not True and position(earlier) < position(node) for earlier, other in flags)
        if is_news and is_later and written_for_keras2(module) and is_model(module, node.value):
            yield Cause(node, "unfreezing through the outer model", "does nothing on Keras 3")


def _subclasses(module: Module) -> Iterator[Cause]:
    for call in module.calls("tensorflow.Variable", "tensorflow.get_variable", "tensorflow.contrib.eager.Variable"):
        bases = keras_models.base_homes(module, module.enclosing(call, ast.ClassDef))
        is_in_layer = any(keras_models.makes_layer(base) or base in keras_models.MODELS for base in bases)
        is_trainable = constant(module, argument(call, "trainable")) is not False
        if (
            is_in_layer
            and is_trainable
            and keras_models.is_stored_on_self(module, call)
            and (written_for_keras2(module) or _is_left_to_keras(module, call))
        ):
            yield Cause(call, "a tf.Variable in a layer", "is not among its weights on Keras 3, and is never trained")
    for method in module.nodes(ast.FunctionDef):
        bases = keras_models.base_homes(module, module.parent(method)) if method.name == "reset_states" else set()
        if any(base.startswith("metrics.") for base in bases) and written_for_keras2(module):
            yield Cause(method.args.args[0], "a metric's reset_states", "is never called by Keras 3")


def _is_left_to_keras(module: Module, variable: ast.Call) -> bool:
    """Whether nothing changes or lists a variable, so that it is meant for Keras to find."""
    names = [target.attr for target in targets(module, variable) if isinstance(target, ast.Attribute)]
    owner = module.enclosing(variable, ast.ClassDef)
    uses = [node for node in module.attributes(*names) if isinstance(node.ctx, ast.Load)]
    is_own = owner is not None and all(module.contains(owner, use) for use in uses)
    is_handled = any(_is_handled(module.parent(use)) for use in uses) or _is_integer(module, variable)
    asks_keras = program_says(module, ".fit(", ".train_on_batch(", ".trainable_variables", ".trainable_weights")
    is_plain = module.called(variable) != "tensorflow.get_variable"  # TFM112 makes that one a weight
    return is_plain and bool(uses) and is_own and not is_handled and asks_keras


def _is_handled(holder: ast.AST | None) -> bool:
    is_assigned = isinstance(holder, ast.Attribute) and holder.attr.startswith(("assign", "scatter"))
    is_watched = isinstance(holder, ast.Call) and getattr(holder.func, "attr", None) in ("gradient", "watch")
    return is_assigned or is_watched or isinstance(holder, ast.List | ast.Tuple | ast.Return)


def _is_integer(module: Module, variable: ast.Call) -> bool:
    return isinstance(constant(module, argument(variable, "initial_value", 0)), int) and not argument(variable, "dtype")
