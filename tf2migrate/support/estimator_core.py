"""`tf.estimator.Estimator` on one machine. Each call builds a new graph and restores it from `model_dir`."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import itertools
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf.message import DecodeError

from .datasets import on_demand
from .estimator_config import RunConfig
from .estimator_export import PredictOutput, signatures
from .estimator_spec import EstimatorSpec, ModeKeys

__all__ = ["Estimator", "WarmStartSettings"]

Hooks = list[tf.train.SessionRunHook]


class WarmStartSettings(NamedTuple):
    """The arguments of `tf.train.warm_start`."""

    ckpt_to_initialize_from: Any
    vars_to_warm_start: Any = ".*"
    var_name_to_vocab_info: Any = None
    var_name_to_prev_var_name: Any = None


def _parameters(function: Callable[..., Any]) -> set[str]:
    bound = function.keywords if isinstance(function, functools.partial) else {}
    return inspect.signature(function).parameters.keys() - bound.keys()


def _call(function: Callable[..., Any], **offered: Any) -> Any:
    """Pass a function those of the arguments that it names."""
    return function(**{name: offered[name] for name in _parameters(function) & offered.keys()})


class _Initialize(tf.train.SessionRunHook):
    def __init__(self, operation: tf.Operation) -> None:
        self._operation = operation

    def after_create_session(self, session: tf.Session, coord: Any) -> None:
        session.run(self._operation)


class Estimator:
    """Trains, evaluates and exports the model that `model_fn(features, labels, mode, params, config)` builds."""

    def __init__(
        self,
        model_fn: Callable[..., EstimatorSpec],
        model_dir: Any = None,
        config: RunConfig | None = None,
        params: Any = None,
        warm_start_from: Any = None,
    ) -> None:
        if "features" not in _parameters(model_fn):
            raise ValueError("model_fn must have a parameter named features")
        if params is not None and "params" not in _parameters(model_fn):
            raise ValueError("params was given, but model_fn has no parameter of that name")
        config = config or RunConfig()
        if model_dir and config.model_dir and os.fsdecode(model_dir) != config.model_dir:
            raise ValueError(f"model_dir is {model_dir!r} here and {config.model_dir!r} in the RunConfig")
        self._config = config.replace(
            model_dir=model_dir or config.model_dir or tempfile.mkdtemp(),
            session_config=config.session_config or tf.ConfigProto(allow_soft_placement=True),
        )
        self._model_fn, self._params = model_fn, copy.deepcopy(params or {})
        if warm_start_from is not None and not isinstance(warm_start_from, WarmStartSettings):
            path = os.fsdecode(warm_start_from)
            exported = os.path.join(path, "variables", "variables")
            warm_start_from = WarmStartSettings(exported if tf.gfile.Exists(exported + ".index") else path)
        self._warm_start_settings = warm_start_from

    @property
    def model_dir(self) -> str:
        return self._config.model_dir

    @property
    def config(self) -> RunConfig:
        return copy.copy(self._config)

    @property
    def params(self) -> Any:
        return copy.deepcopy(self._params)

    @property
    def model_fn(self) -> Callable[..., EstimatorSpec]:
        """The model function, as one of `(features, labels, mode, config)`."""
        return lambda features, labels, mode, config: self._build(features, labels, mode, self.params, config)

    def eval_dir(self, name: str | None = None) -> str:
        return os.path.join(self.model_dir, f"eval_{name}" if name else "eval")

    def latest_checkpoint(self) -> str | None:
        return tf.train.latest_checkpoint(self.model_dir)

    def get_variable_names(self) -> list[str]:
        return [name for name, _ in tf.train.list_variables(self._required_checkpoint())]

    def get_variable_value(self, name: str) -> np.ndarray:
        return tf.train.load_variable(self._required_checkpoint(), name)

    def train(
        self,
        input_fn: Callable[..., Any],
        hooks: Hooks | None = None,
        steps: int | None = None,
        max_steps: int | None = None,
        saving_listeners: list[tf.train.CheckpointSaverListener] | None = None,
    ) -> Estimator:
        """Train for `steps` more steps, or up to global step `max_steps`, or until the input ends."""
        limits = [limit for limit in (steps, max_steps) if limit is not None]
        if len(limits) > 1 or any(limit <= 0 for limit in limits):
            raise ValueError("pass steps or max_steps, not both, and make it positive")
        if max_steps and self.latest_checkpoint() and self.get_variable_value("global_step") >= max_steps:
            tf.logging.info("Not training: the checkpoint has already reached max_steps.")
            return self

        config = self._config
        with self._new_graph():
            spec, all_hooks = self._build_on(input_fn, ModeKeys.TRAIN)
            if self._warm_start_settings:
                tf.train.warm_start(*self._warm_start_settings)
            if not any(summary.op.name == "loss" for summary in tf.get_collection(tf.GraphKeys.SUMMARIES)):
                tf.summary.scalar("loss", spec.loss)
            tf.add_to_collection(tf.GraphKeys.LOSSES, spec.loss)

            all_hooks += hooks or []
            if limits:
                all_hooks.append(tf.train.StopAtStepHook(steps, max_steps))
            all_hooks.append(tf.train.NanTensorHook(spec.loss))
            if config.log_step_count_steps:
                logged = {"loss": spec.loss, "step": tf.train.get_global_step()}
                all_hooks.append(tf.train.LoggingTensorHook(logged, config.log_step_count_steps))
            all_hooks += spec.training_hooks
            saver_hooks = self._saver_hooks(spec, [*all_hooks, *spec.training_chief_hooks], saving_listeners or [])

            loss = None
            with tf.train.MonitoredTrainingSession(
                config.master,
                checkpoint_dir=self.model_dir,
                scaffold=spec.scaffold,
                hooks=all_hooks,
                chief_only_hooks=[*saver_hooks, *spec.training_chief_hooks],
                save_checkpoint_secs=0,
                save_summaries_steps=config.save_summary_steps or 0,
                config=config.session_config,
                log_step_count_steps=config.log_step_count_steps,
            ) as session:
                while not session.should_stop():
                    _, loss = session.run([spec.train_op, spec.loss])
        tf.logging.info("Loss for final step: %s.", loss)
        return self

    def _saver_hooks(self, spec: EstimatorSpec, hooks: Hooks, listeners: list[Any]) -> Hooks:
        """The hook that writes checkpoints, unless the program brings its own."""
        config = self._config
        if not spec.scaffold.saver and not tf.get_collection(tf.GraphKeys.SAVERS):
            saver = tf.train.Saver(
                sharded=True,
                max_to_keep=config.keep_checkpoint_max,
                keep_checkpoint_every_n_hours=config.keep_checkpoint_every_n_hours,
                defer_build=True,
                save_relative_paths=True,
            )
            tf.add_to_collection(tf.GraphKeys.SAVERS, saver)
        for hook in hooks:
            if isinstance(hook, tf.train.CheckpointSaverHook):
                hook._listeners.extend(listeners)  # there is no public way to add one
                return []
        secs, steps = config.save_checkpoints_secs, config.save_checkpoints_steps
        if secs or steps:
            return [
                tf.train.CheckpointSaverHook(self.model_dir, secs, steps, None, "model.ckpt", spec.scaffold, listeners)
            ]
        if listeners:
            raise ValueError("saving_listeners need checkpoints, which the RunConfig turns off")
        return []

    def evaluate(
        self,
        input_fn: Callable[..., Any],
        steps: int | None = None,
        hooks: Hooks | None = None,
        checkpoint_path: str | None = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        """Return the metrics, the mean `loss` of the batches, and the checkpoint's `global_step`."""
        if steps is not None and steps <= 0:
            raise ValueError(f"steps must be positive, not {steps}")
        with self._new_graph():
            spec, input_hooks = self._build_on(input_fn, ModeKeys.EVAL)
            if taken := {"loss", "global_step"} & spec.eval_metric_ops.keys():
                raise ValueError(f"evaluate() reports {sorted(taken)} itself; give the metric another name")
            metrics = {key: _value_and_update(metric) for key, metric in spec.eval_metric_ops.items()}
            metrics["loss"] = tf.metrics.mean(spec.loss)
            updates = [update for _, update in metrics.values()]
            values = {key: value for key, (value, _) in sorted(metrics.items())}
            final = tf.train.FinalOpsHook({**values, "global_step": tf.train.get_global_step()})
            all_hooks = [*input_hooks, *(hooks or []), *spec.evaluation_hooks, final]
            with self._restored_session(spec, all_hooks, checkpoint_path) as session:
                for _ in itertools.count() if steps is None else range(int(steps)):
                    if session.should_stop():
                        break
                    session.run(updates)
            _write_summary(self.eval_dir(name), final.final_ops_values)
        return final.final_ops_values

    def predict(
        self,
        input_fn: Callable[..., Any],
        predict_keys: Any = None,
        hooks: Hooks | None = None,
        checkpoint_path: str | None = None,
        yield_single_examples: bool = True,
    ) -> Iterator[Any]:
        """Yield predictions until the input ends."""
        with self._new_graph() as graph:
            spec, input_hooks = self._build_on(input_fn, ModeKeys.PREDICT)
            wanted = spec.predictions
            if predict_keys:
                if not isinstance(wanted, dict) or not any(key in predict_keys for key in wanted):
                    raise ValueError(f"the predictions hold none of predict_keys: {predict_keys}")
                wanted = {key: value for key, value in wanted.items() if key in predict_keys}
            all_hooks = [*input_hooks, *(hooks or []), *spec.prediction_hooks]
            session = self._restored_session(spec, all_hooks, checkpoint_path)
        # The graph must not stay the default while the caller has control.
        with session:
            while not session.should_stop():
                with graph.as_default():
                    batch = session.run(wanted)
                if not yield_single_examples:
                    yield batch
                elif isinstance(batch, dict):
                    yield from [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
                else:
                    yield from batch

    def export_saved_model(
        self,
        export_dir_base: Any,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        checkpoint_path: str | None = None,
    ) -> bytes:
        """Write a SavedModel for serving to a new folder named after the time, and return its path."""
        return self.export_savedmodel(
            export_dir_base, serving_input_receiver_fn, assets_extra, as_text, checkpoint_path, strip_default_attrs=True
        )

    def export_savedmodel(
        self,
        export_dir_base: Any,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        checkpoint_path: str | None = None,
        strip_default_attrs: bool = False,
    ) -> bytes:
        """The older spelling of `export_saved_model`."""
        settings = self._warm_start_settings
        checkpoint = checkpoint_path or self.latest_checkpoint() or (settings and settings.ckpt_to_initialize_from)
        checkpoint = checkpoint or self._required_checkpoint()
        if tf.gfile.IsDirectory(checkpoint):
            checkpoint = tf.train.latest_checkpoint(checkpoint)
        base, stamp = os.fsdecode(export_dir_base), int(time.time())
        while tf.gfile.Exists(folder := os.path.join(base, str(stamp))):
            stamp += 1
        # A server that watches the base folder must never see half a model.
        unfinished = os.path.join(base, f"temp-{stamp}")

        with self._new_graph(), tf.Session(config=self._config.session_config) as session:
            receiver = serving_input_receiver_fn()
            spec = self._build(receiver.features, None, ModeKeys.PREDICT, self.params, self.config)
            outputs = spec.export_outputs or {"serving_default": PredictOutput(spec.predictions)}
            saver = spec.scaffold.saver or tf.train.Saver(sharded=True)
            saver.restore(session, checkpoint)
            builder = tf.saved_model.Builder(unfinished)
            builder.add_meta_graph_and_variables(
                session,
                [tf.saved_model.SERVING],
                signatures(receiver, outputs),
                tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS),
                main_op=spec.scaffold.local_init_op or tf.train.Scaffold.default_local_init_op(),
                strip_default_attrs=strip_default_attrs,
                saver=saver,
            )
            builder.save(as_text)
        for name, source in (assets_extra or {}).items():
            target = os.path.join(unfinished, "assets.extra", name)
            tf.gfile.MakeDirs(os.path.dirname(target))
            tf.gfile.Copy(source, target)
        tf.gfile.Rename(unfinished, folder)
        return os.fsencode(folder)

    def _required_checkpoint(self) -> str:
        checkpoint = self.latest_checkpoint()
        if not checkpoint:
            raise ValueError(f"there is no trained model in {self.model_dir}")
        return checkpoint

    @contextlib.contextmanager
    def _new_graph(self) -> Iterator[tf.Graph]:
        with tf.Graph().as_default() as graph, graph.device(self._config.device_fn):
            tf.set_random_seed(self._config.tf_random_seed)
            tf.train.create_global_step()
            yield graph

    def _params_for(self, mode: str) -> Any:
        return self.params

    def _build_on(self, input_fn: Callable[..., Any], mode: str) -> tuple[EstimatorSpec, Hooks]:
        """Build the model on the input. Return it, and the hooks that start the input."""
        hooks: Hooks = []
        with tf.device("/cpu:0"):
            batch = _call(input_fn, mode=mode, params=self._params_for(mode), config=self.config)
        if isinstance(batch, tf.compat.v2.data.Dataset):
            iterator = tf.data.make_initializable_iterator(on_demand(batch))
            hooks.append(_Initialize(iterator.initializer))
            batch = iterator.get_next()
        if not isinstance(batch, (list, tuple)):
            batch = batch, None
        if len(batch) != 2:
            raise ValueError("input_fn must give the features, or a pair of features and labels")
        labels = None if mode == ModeKeys.PREDICT else batch[1]
        return self._build(batch[0], labels, mode, self._params_for(mode), self.config), hooks

    def _build(self, features: Any, labels: Any, mode: str, params: Any, config: RunConfig) -> EstimatorSpec:
        if labels is not None and "labels" not in _parameters(self._model_fn):
            raise ValueError("input_fn gives labels, but model_fn has no parameter of that name")
        return self._as_spec(
            _call(self._model_fn, features=features, labels=labels, mode=mode, params=params, config=config)
        )

    def _as_spec(self, returned: Any) -> EstimatorSpec:
        if not isinstance(returned, EstimatorSpec):
            raise ValueError(f"model_fn must return an EstimatorSpec, not {returned!r}")
        return returned

    def _restored_session(self, spec: EstimatorSpec, hooks: Hooks, checkpoint: str | None) -> Any:
        checkpoint = checkpoint or self.latest_checkpoint()
        if not checkpoint:
            tf.logging.warning("There is no trained model in %s: using initial values.", self.model_dir)
            if self._warm_start_settings:
                tf.train.warm_start(*self._warm_start_settings)
        config = self._config
        creator = tf.train.ChiefSessionCreator(
            spec.scaffold, config.evaluation_master, config.session_config, checkpoint_filename_with_path=checkpoint
        )
        return tf.train.MonitoredSession(creator, hooks)


def _value_and_update(metric: Any) -> tuple[Any, Any]:
    """A metric is a pair from `tf.metrics`, or a Keras 2 metric that has been updated once."""
    if isinstance(metric, tuple):
        return metric
    if not getattr(metric, "updates", None):
        raise TypeError(f"a metric must be a (value, update) pair or an updated Keras 2 metric, not {metric!r}")
    for variable in metric.variables:
        tf.add_to_collection(tf.GraphKeys.LOCAL_VARIABLES, variable)
    return metric.result(), metric.updates


def _write_summary(folder: str, results: dict[str, Any]) -> None:
    tf.logging.info("Evaluated: %s", ", ".join(f"{key} = {value}" for key, value in results.items()))
    summary = tf.Summary()
    for key, value in results.items():
        if key != "global_step" and isinstance(value, (np.floating, np.integer)):
            summary.value.add(tag=key, simple_value=float(value))
        elif isinstance(value, bytes):
            with contextlib.suppress(DecodeError):  # a string metric is usually a serialized summary
                for index, part in enumerate(tf.Summary.FromString(value).value):
                    part.tag = f"{key}/{index}"
                    summary.value.append(part)
    writer = tf.summary.FileWriterCache.get(folder)
    writer.add_summary(summary, results["global_step"])
    writer.flush()
