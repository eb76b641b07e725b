"""`tf.estimator.train_and_evaluate` and its exporters, on one machine."""

from __future__ import annotations

import abc
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from .estimator_core import Estimator

__all__ = [
    "BestExporter",
    "EvalSpec",
    "Exporter",
    "FinalExporter",
    "LatestExporter",
    "TrainSpec",
    "train_and_evaluate",
]

Results = dict[str, Any]


class TrainSpec(NamedTuple):
    input_fn: Callable[..., Any]
    max_steps: int | None = None
    hooks: Any = None


class EvalSpec(NamedTuple):
    input_fn: Callable[..., Any]
    steps: int | None = 100
    name: str | None = None
    hooks: Any = None
    exporters: Any = None
    start_delay_secs: float = 120  # as in TF1, this only ever delays a cluster's separate evaluator
    throttle_secs: float = 600


def past_results(pattern: str) -> Iterator[Results]:
    """The evaluations recorded in event files."""
    for path in sorted(tf.gfile.Glob(pattern)):
        for event in tf.train.summary_iterator(path):
            scalars = {value.tag: value.simple_value for value in event.summary.value if value.HasField("simple_value")}
            if scalars:
                yield {**scalars, "global_step": event.step}


class Exporter(abc.ABC):
    """Called after each evaluation, with a folder of its `name` to export to."""

    name: str

    @abc.abstractmethod
    def export(
        self,
        estimator: Estimator,
        export_path: str,
        checkpoint_path: str | None,
        eval_result: Results,
        is_the_final_export: bool,
    ) -> bytes | None:
        """Return the exported folder, or None."""


class LatestExporter(Exporter):
    """Exports after every evaluation, and deletes all but the newest `exports_to_keep` exports."""

    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Callable[[], Any] | None,
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        if exports_to_keep is not None and exports_to_keep <= 0:
            raise ValueError("exports_to_keep must be positive or None")
        self.name, self._exports_to_keep = name, exports_to_keep
        self._arguments: Any = serving_input_receiver_fn, assets_extra, as_text

    def _is_due(self, estimator: Estimator, results: Results, is_final: bool) -> bool:
        return True

    def export(
        self,
        estimator: Estimator,
        export_path: str,
        checkpoint_path: str | None,
        eval_result: Results,
        is_the_final_export: bool,
    ) -> bytes | None:
        if not self._is_due(estimator, eval_result, is_the_final_export):
            return None
        receiver_fn, assets, as_text = self._arguments
        exported = estimator.export_saved_model(export_path, receiver_fn, assets, as_text, checkpoint_path)
        if self._exports_to_keep:
            names = [name.rstrip("/") for name in tf.gfile.ListDirectory(export_path)]
            stamps = sorted(name for name in names if len(name) == 10 and name.isdigit())
            for stamp in stamps[: -self._exports_to_keep]:
                tf.gfile.DeleteRecursively(os.path.join(export_path, stamp))
        return exported


class FinalExporter(LatestExporter):
    """Exports once, when training reaches `max_steps`."""

    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
    ) -> None:
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep=None)

    def _is_due(self, estimator: Estimator, results: Results, is_final: bool) -> bool:
        return is_final


def _has_smaller_loss(best_eval_result: Results, current_eval_result: Results) -> bool:
    return current_eval_result["loss"] < best_eval_result["loss"]


class BestExporter(LatestExporter):
    """Exports when an evaluation beats all before it, including those of earlier runs."""

    def __init__(
        self,
        name: str = "best_exporter",
        serving_input_receiver_fn: Callable[[], Any] | None = None,
        event_file_pattern: str | None = "eval/*.tfevents.*",
        compare_fn: Callable[..., bool] = _has_smaller_loss,
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep)
        self._event_file_pattern, self._compare_fn = event_file_pattern, compare_fn
        self._best: Results | None = None

    def _beats_best(self, results: Results) -> bool:
        if self._best is None or self._compare_fn(best_eval_result=self._best, current_eval_result=results):
            self._best = results
        return self._best is results

    def _is_due(self, estimator: Estimator, results: Results, is_final: bool) -> bool:
        if self._best is None and self._event_file_pattern:
            # These include the evaluation at hand, so the very first one is never exported, as in TF 1.15.
            for past in past_results(os.path.join(estimator.model_dir, self._event_file_pattern)):
                self._beats_best(past)
        return self._beats_best(results)


class _EvaluateOnSave(tf.train.CheckpointSaverListener):
    def __init__(self, estimator: Estimator, spec: EvalSpec, max_steps: int | None) -> None:
        self._estimator, self._spec, self._max_steps = estimator, spec, max_steps
        self._timer = tf.train.SecondOrStepTimer(every_secs=spec.throttle_secs)
        self._has_trained = False
        self.outcome: tuple[Results | None, Any] = None, None

    def after_save(self, session: tf.Session, global_step_value: int) -> None:
        # The first checkpoint is written before any training.
        if self._has_trained and self._timer.should_trigger_for_step(global_step_value):
            self._evaluate(global_step_value)
        self._has_trained = True

    def end(self, session: tf.Session, global_step_value: int) -> None:
        if self._timer.last_triggered_step() != global_step_value:
            self._evaluate(global_step_value)

    def _evaluate(self, step: int) -> None:
        self._timer.update_last_triggered_step(step)
        estimator, spec, checkpoint = self._estimator, self._spec, self._estimator.latest_checkpoint()
        results = estimator.evaluate(spec.input_fn, spec.steps, spec.hooks, checkpoint, spec.name)
        exporters = [spec.exporters] if isinstance(spec.exporters, Exporter) else spec.exporters or []
        exports = [
            exporter.export(
                estimator=estimator,
                export_path=os.path.join(estimator.model_dir, "export", exporter.name),
                checkpoint_path=checkpoint,
                eval_result=results,
                is_the_final_export=bool(self._max_steps and step >= self._max_steps),
            )
            for exporter in exporters
        ]
        self.outcome = results, exports


def train_and_evaluate(estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec) -> tuple[Results | None, Any]:
    """Train, evaluating new checkpoints at most every `throttle_secs` and at the end.

    Return the last evaluation and its exports.
    """
    listener = _EvaluateOnSave(estimator, eval_spec, train_spec.max_steps)
    estimator.train(train_spec.input_fn, train_spec.hooks, max_steps=train_spec.max_steps, saving_listeners=[listener])
    return listener.outcome
