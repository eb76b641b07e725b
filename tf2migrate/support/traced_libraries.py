"""Parts of TF1 that called a Session themselves: queue runners, and SciPy's optimizers."""

from __future__ import annotations

import atexit
import threading
import types
from typing import Any

import tensorflow as tf

from .traced_functions import Function
from .traced_model import current_model
from .traced_steps import step

__all__ = ["minimize_with_scipy", "start_queue_runners"]

v1 = tf.compat.v1


def start_queue_runners(coord: Any = None, daemon: bool = True) -> list[threading.Thread]:
    """Starts the threads that fill the model's input queues."""
    runners = v1.get_collection(v1.GraphKeys.QUEUE_RUNNERS)
    threads = [thread for runner in runners for thread in runner.create_threads(_QueueOps(runner), coord, daemon)]
    current_model().note_change()
    for thread in threads:
        thread.start()
    return threads


class _QueueOps:
    """A runner's ops as functions. They are made beforehand, since tracing isn't safe in its threads."""

    def __init__(self, runner: Any) -> None:
        ops = [*runner.enqueue_ops, runner.close_op, runner.cancel_op]
        self._functions = {op: Function(op.graph, [op], resource=op.graph.model.resource) for op in set(ops)}
        atexit.register(self._functions[runner.cancel_op])

    def make_callable(self, op: tf.Operation) -> Function:
        return self._functions[op]

    def run(self, op: tf.Operation) -> None:
        self._functions[op]()


def minimize_with_scipy(optimizer: Any, *args: Any, **kwargs: Any) -> None:
    """`minimize` of a `ScipyOptimizerInterface`, whose loss and gradient are computed by steps."""

    @step
    def scipy_step(tensors: Any) -> Any:
        return tensors

    optimizer.minimize(types.SimpleNamespace(run=scipy_step), *args, **kwargs)
