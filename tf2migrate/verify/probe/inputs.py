"""Makes datasets and queues give their elements in one order, on every run and version."""

import functools
import importlib
from typing import Any, Callable

from . import hooks, stack
from .recorder import Recorder

_SHUFFLES = ("shuffle_dataset", "shuffle_dataset_v2", "shuffle_dataset_v3", "shuffle_and_repeat_dataset")
_SHUFFLE_OPTIONS = ("min_after_dequeue", "seed", "seed2")
_NUMPY_INPUTS = "tensorflow_estimator.python.estimator.inputs.queues.feeding_functions"


def install(recorder: Recorder) -> None:
    datasets = importlib.import_module("tensorflow.python.ops.gen_dataset_ops")
    for name in _SHUFFLES:
        if hasattr(datasets, name):
            hooks.wrap(datasets, name, functools.partial(_in_order, recorder))
    queues = importlib.import_module("tensorflow.python.ops.gen_data_flow_ops")
    hooks.wrap(queues, "random_shuffle_queue_v2", functools.partial(_queue_in_order, recorder, queues))
    recorder.when_imported(
        _NUMPY_INPUTS, lambda inputs: hooks.wrap(inputs, "_enqueue_data", functools.partial(_rows_in_order, recorder))
    )

    # Threads would take the elements, and the random numbers for them, in any order.
    for name in ("parallel_map_dataset", "parallel_map_dataset_v2"):
        if hasattr(datasets, name):
            hooks.wrap(datasets, name, _one_call_at_a_time)
    experimental = importlib.import_module("tensorflow.python.ops.gen_experimental_dataset_ops")
    hooks.wrap(experimental, "map_and_batch_dataset", _one_call_at_a_time)
    hooks.wrap(importlib.import_module("tensorflow.python.training.input"), "_enqueue", _from_one_thread)


def _in_order(recorder: Recorder, shuffle: Any, input_dataset: Any, buffer_size: Any, *args: Any, **kwargs: Any) -> Any:
    """Versions and modes reshuffle differently even from one seed, so both runs take their data unshuffled."""
    caller = stack.Caller()
    if not caller.passes_through(r"/(tf_)?keras/"):
        recorder.note_shuffle(caller.place)
    return shuffle(input_dataset, 1, *args, **kwargs)


def _queue_in_order(recorder: Recorder, queues: Any, shuffling_queue: Any, **options: Any) -> Any:
    """What a shuffling queue gives depends on how far its threads have filled it."""
    recorder.note_shuffle(stack.Caller().place)
    return queues.fifo_queue_v2(**{name: options[name] for name in options if name not in _SHUFFLE_OPTIONS})


def _rows_in_order(recorder: Recorder, enqueue: Any, *args: Any, **options: Any) -> Any:
    if options.get("shuffle"):
        recorder.note_shuffle(stack.Caller().place)
    return enqueue(*args, **dict(options, shuffle=False, num_threads=1))


def _one_call_at_a_time(mapping: Callable[..., Any], *args: Any, **options: Any) -> Any:
    return mapping(*args, **dict(options, num_parallel_calls=1))


def _from_one_thread(enqueue: Callable[..., Any], queue: Any, tensors: Any, threads: int, *args: Any) -> Any:
    return enqueue(queue, tensors, 1, *args)
