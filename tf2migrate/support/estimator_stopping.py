"""The early-stopping hooks of `tf.estimator.experimental`, which read past evaluations from event files."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf

from .estimator_core import Estimator
from .estimator_training import past_results

__all__ = [
    "make_early_stopping_hook",
    "stop_if_higher_hook",
    "stop_if_lower_hook",
    "stop_if_no_decrease_hook",
    "stop_if_no_increase_hook",
]

History = list[tuple[int, float]]  # a metric's value at each evaluated step


class _StopWhen(tf.train.SessionRunHook):
    def __init__(self, should_stop_fn: Callable[[], bool], timer: tf.train.SecondOrStepTimer) -> None:
        self._should_stop_fn, self._timer = should_stop_fn, timer

    def before_run(self, run_context: Any) -> tf.train.SessionRunArgs:
        return tf.train.SessionRunArgs(tf.train.get_global_step())

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._timer.should_trigger_for_step(run_values.results):
            self._timer.update_last_triggered_step(run_values.results)
            if self._should_stop_fn():
                run_context.request_stop()


def make_early_stopping_hook(
    estimator: Estimator,
    should_stop_fn: Callable[[], bool],
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> tf.train.SessionRunHook:
    """Stop training when `should_stop_fn` says so."""
    return _StopWhen(should_stop_fn, tf.train.SecondOrStepTimer(run_every_secs, run_every_steps))


def _history(estimator: Estimator, metric_name: str, eval_dir: str | None, min_steps: int) -> History:
    results = past_results(os.path.join(eval_dir or estimator.eval_dir(), "events.out.tfevents.*"))
    by_step = {result["global_step"]: result[metric_name] for result in results}
    return [(step, value) for step, value in sorted(by_step.items()) if step >= min_steps]


def _stalled(history: History, better: Callable[[float, float], bool], patience: int) -> bool:
    best = None
    for step, value in history:
        if best is None or better(value, best[1]):
            best = step, value
        if step - best[0] >= patience:
            return True
    return False


def stop_if_higher_hook(
    estimator: Estimator,
    metric_name: str,
    threshold: float,
    eval_dir: str | None = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> tf.train.SessionRunHook:
    def should_stop() -> bool:
        return any(value > threshold for _, value in _history(estimator, metric_name, eval_dir, min_steps))

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


def stop_if_lower_hook(
    estimator: Estimator,
    metric_name: str,
    threshold: float,
    eval_dir: str | None = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> tf.train.SessionRunHook:
    def should_stop() -> bool:
        return any(value < threshold for _, value in _history(estimator, metric_name, eval_dir, min_steps))

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


def stop_if_no_increase_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_increase: int,
    eval_dir: str | None = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> tf.train.SessionRunHook:
    def should_stop() -> bool:
        return _stalled(_history(estimator, metric_name, eval_dir, min_steps), operator.gt, max_steps_without_increase)

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


def stop_if_no_decrease_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_decrease: int,
    eval_dir: str | None = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> tf.train.SessionRunHook:
    def should_stop() -> bool:
        return _stalled(_history(estimator, metric_name, eval_dir, min_steps), operator.lt, max_steps_without_decrease)

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)
