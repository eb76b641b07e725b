"""Records what Keras models return. Their weight updates are seen lower down, as sessions or traced functions."""

import functools
import sys
from typing import Any, Callable, Dict, List, Optional

from . import hooks, stack
from .recorder import Recorder

# The modules of each Keras's Model and Callback.
_KERASES = (
    ("keras.engine.training", "keras.callbacks"),
    ("tensorflow.python.keras.engine.training", "tensorflow.python.keras.callbacks"),
    ("keras.src.engine.training", "keras.src.callbacks"),
    ("keras.src.engine.training_v1", "keras.src.callbacks"),
    ("tf_keras.src.engine.training", "tf_keras.src.callbacks"),
    ("tf_keras.src.engine.training_v1", "tf_keras.src.callbacks"),
    ("keras.src.models.model", "keras.src.callbacks"),
)
_COMPUTING = ("train_on_batch", "test_on_batch", "predict_on_batch", "predict", "evaluate")
_FROM_GENERATORS = ("predict_generator", "evaluate_generator")
_FITTING = ("fit", "fit_generator")


def install(recorder: Recorder) -> None:
    for module_name, callbacks in _KERASES:
        recorder.when_imported(module_name, functools.partial(_watch, recorder, callbacks))


def _watch(recorder: Recorder, callbacks_module: str, module: Any) -> None:
    model_class = module.Model
    if module.__name__ == "keras.engine.training":
        # Standalone Keras lets its updates race with the reads of the same step, so that no two runs agree.
        sys.modules["tensorflow"].compat.v1.enable_resource_variables()
        hooks.wrap(module.K, "function", _reads_first)
    for_graphs = module.__name__.endswith("_v1")
    for name in _COMPUTING + _FROM_GENERATORS:
        if hasattr(model_class, name):
            hooks.wrap(model_class, name, functools.partial(_compute, recorder, name.replace("_generator", "")))
    for name in _FITTING:
        if hasattr(model_class, name):
            hooks.wrap(model_class, name, functools.partial(_fit, recorder, callbacks_module, for_graphs))


def _reads_first(function: Callable[..., Any], inputs: Any, outputs: Any, updates: Any = None, **kwargs: Any) -> Any:
    """Orders a step as it is meant: the loss, then the weights, then the count of iterations that Adam reads."""
    ops = [update.op for update in updates or () if hasattr(update, "op")]
    counts = [op for op in ops if op.type == "AssignAddVariableOp" and "iterations" in op.inputs[0].name]
    weights = [op for op in ops if op.type == "AssignVariableOp" and op.name.startswith("training")]
    for op in weights:
        op._add_control_input(outputs[0].op)
    for op in counts:
        op._add_control_inputs(weights)
    return function(inputs, outputs, updates=updates, **kwargs)


def _inside_keras(recorder: Recorder, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    recorder.settle()
    recorder.in_library += 1
    try:
        return method(*args, **kwargs)
    finally:
        recorder.in_library -= 1


def _compute(recorder: Recorder, name: str, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    caller = stack.Caller()
    if not recorder.listening or (recorder.in_library and not caller.is_direct()):
        return method(*args, **kwargs)
    updates = recorder.updates
    results = _inside_keras(recorder, method, *args, **kwargs)
    recorder.settle()
    with recorder.working():
        flat = sys.modules["tensorflow"].nest.flatten(results)
        values = [(value, {"name": name, "place": caller.place}) for value in flat]
        recorder.step("keras", caller.place, True, recorder.updates > updates, values)
    return results


def _fit(
    recorder: Recorder, callbacks_module: str, for_graphs: bool, fit: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    caller = stack.Caller()
    if not recorder.listening or (recorder.in_library and not caller.is_direct()):
        return fit(*args, **kwargs)
    recorder.expects_training = True
    names = _parameters(fit)
    positional = list(args)

    def replace(name: str, change: Callable[[Any], Any]) -> None:
        if name in names[: len(positional)]:
            positional[names.index(name)] = change(positional[names.index(name)])
        else:
            kwargs[name] = change(kwargs.get(name))

    def in_order(shuffle: Any) -> bool:
        """Each Keras shuffles in its own way, so both runs take the batches as they come."""
        if shuffle or shuffle is None:
            recorder.note_shuffle(caller.place)
        return False

    replace("shuffle", in_order)
    # In TF1, and in graph mode since, a batch's logs hold its own loss and not the epoch's mean so far.
    logs_means = not for_graphs and not sys.modules["tensorflow"].__version__.startswith("1.")
    listener = _listener(sys.modules[callbacks_module].Callback, recorder, caller.place, logs_means)
    replace("callbacks", lambda given: [listener] + list(getattr(given, "callbacks", given or ())))
    return _inside_keras(recorder, fit, *positional, **kwargs)


def _parameters(function: Any) -> List[str]:
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return list(function.__code__.co_varnames[: function.__code__.co_argcount])


def _listener(base: Any, recorder: Recorder, place: Optional[stack.Place], logs_means: bool) -> Any:
    def record(updates: bool, logs: Dict[str, Any], name: str) -> None:
        recorder.step("keras", place, True, updates, [(logs[name], {"name": name, "place": place})])

    class Listener(base):
        def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
            self._losses: List[float] = []
            self._sizes: List[int] = []

        def on_batch_begin(self, batch: int, logs: Any = None) -> None:
            self._updates = recorder.updates

        def on_batch_end(self, batch: int, logs: Any = None) -> None:
            recorder.settle()
            with recorder.working():
                if "loss" not in logs:
                    return
                loss = float(logs["loss"])
                if not logs_means:
                    self._sizes.append(logs.get("size", 1))
                    self._losses.append(loss * self._sizes[-1])
                    loss = sum(self._losses) / sum(self._sizes)
                record(recorder.updates > self._updates, {"loss": loss}, "loss")

        def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
            with recorder.working():
                if "val_loss" in logs:
                    record(False, logs, "val_loss")

    return Listener()
