"""The child process: reads a model, writes it as Keras 3, and checks the result."""

import importlib.util
import json
import os
import sys
import traceback
import warnings
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf2migrate.convert import check, patterns
from tf2migrate.convert.graphs import ends, files, loading
from tf2migrate.convert.job import Job, Outcome, Refusal, first_line
from tf2migrate.convert.locate import Files, locate
from tf2migrate.convert.network import Network, shown_shape
from tf2migrate.convert.samples import Failed, Sample
from tf2migrate.convert.tf_ops import RANDOM
from tf2migrate.convert.write.lowering import lower, tangled_weights
from tf2migrate.convert.write.program import Program, write
from tf2migrate.errors import DEBUG_VARIABLE, UsageError


def serve(job_file: str, outcome_file: str) -> None:
    sys.setrecursionlimit(20_000)  # Keras walks a model's layers by recursion
    warnings.simplefilter("ignore")
    try:
        outcome = convert(Job(**json.loads(Path(job_file).read_text(encoding="utf-8"))))
    except Exception as error:
        advice = f"This is a bug in tf2migrate; please report it with the output of a run under {DEBUG_VARIABLE}=1."
        lines = [f"internal error: {type(error).__name__}: {first_line(error)}", advice]
        outcome = Outcome(2, traceback.format_exc().splitlines() if os.environ.get(DEBUG_VARIABLE) else lines)
    Path(outcome_file).write_text(json.dumps(asdict(outcome)), encoding="utf-8")
    os._exit(0)  # TensorFlow takes seconds to unload


def convert(job: Job) -> Outcome:
    try:
        if not keras.__version__.startswith("3."):
            raise Refusal(f"{sys.executable} has Keras {keras.__version__}; convert needs TensorFlow 2.16 or later")
        found = locate(job.model, job.weights)
        name = "model" if found.kind == "SavedModel" else found.structure.name.partition(".")[0]
        return _from_keras(found, job) if found.kind == "Keras" else _from_graph(files.read(found), job, name)
    except (Refusal, UsageError) as refusal:
        return Outcome(2, list(refusal.args))
    except OSError as error:
        return Outcome(2, [str(error)])


def _from_keras(found: Files, job: Job) -> Outcome:
    if not importlib.util.find_spec("tf_keras"):
        raise Refusal(f"the check runs the original on Keras 2; install it: {sys.executable} -m pip install tf-keras")
    from tf2migrate.convert.keras_files.loading import KerasFile
    from tf2migrate.convert.keras_files.translation import NoEquivalent

    file = KerasFile(found, job)
    try:
        outcome = _write_and_check(*file.as_layers(), job)
        if outcome.status == 0:
            return outcome
        reason = "The same layers give other results on Keras 3"
    except NoEquivalent as lack:
        reason = str(lack)
    return _from_graph(*file.as_graph(reason), "model")


def _from_graph(stored: files.Stored, job: Job, name: str) -> Outcome:
    loose: set[str] = set()
    while True:
        loaded = loading.load(stored, job)
        network = loaded.network
        network.name, network.loose = name, set(loose)
        patterns.recognise(network)
        loose |= tangled_weights(network)
        if loose == network.loose:
            break
    loaded.drop_idle_inputs()
    if any(network.each(*RANDOM)):
        network.note("The model draws random numbers. For the check, both models got the same fixed ones.")
    ends.require_convertible(stored, loaded.outputs, loaded.cuts, lower(network))
    return _write_and_check(network, loaded.original, loaded.samples, job)


def _write_and_check(network: Network, original: check.Original, samples: list[Sample], job: Job) -> Outcome:
    runs = [(sample, original.predict(sample)) for sample in samples]
    floats = [array for _, results in runs for array in results if array.dtype.kind == "f" and array.size]
    if floats and not any(np.isfinite(array).any() for array in floats):
        raise Refusal(
            "the original gives only NaN or infinity, so nothing can be checked; pass real inputs with --sample"
        )
    if len({extreme for array in floats for extreme in (array.min(), array.max())}) == 1:
        network.note("The outputs did not vary with these inputs. Real ones, with --sample, make a stronger check.")
    batches = {tensor.shape[0] for tensor in network.inputs if tensor.shape}
    made = None
    if None not in batches and len(batches) == 1:
        made = _with_free_batch(network, runs, Path(job.folder))
        if made is None:
            network.note(f"The model takes only batches of {batches.pop()}, as the original does.")
    program = made[0] if made else write(network, free_batch=False)
    try:
        model = made[1] if made else check.save_and_load(network, program, Path(job.folder))
        gaps = [
            check.widest_gap(network.output_names, results, check.predict(model, sample)) for sample, results in runs
        ]
    except (ValueError, TypeError, tf.errors.OpError) as error:
        if os.environ.get(DEBUG_VARIABLE):
            raise
        return Outcome(1, [f"The Keras model does not run, so nothing was written: {first_line(error)}"])
    gap = max(gaps)
    sample = samples[gaps.index(gap)] if gap.is_too_wide else samples[0]
    fault = gap if gap.is_too_wide else check.inner_gap(model, network, program, original, sample)
    inputs = "the sample" if job.sample else "random inputs"
    figure = f"largest difference {gap.difference:.2g} on {inputs}, where outputs reach {gap.largest:.3g}"
    if fault:
        first = check.first_gap(model, network, program, original, sample) or fault
        place = f"The first layer that differs is {first.where}: by {first.difference:.2g}, of {first.largest:.3g}."
        return Outcome(1, [f"Differs from the original: {figure}.", place, "Nothing was written."])
    return Outcome(0, [*_summary(network, program, model), f"Agrees with the original: {figure}."])


def _with_free_batch(
    network: Network, runs: list[tuple[Sample, list[Any]]], folder: Path
) -> tuple[Program, Any] | None:
    """The original takes one size of batch. The model takes any, if two batches at once give the same results."""
    is_coupled = any(layer.kind == "BatchStatisticsNormalization" for layer in network.calls())
    first, second = runs[0], runs[0 if is_coupled else -1]
    if [array.shape for array in first[0]] != [array.shape for array in second[0]]:
        second = first
    program = write(network)
    try:
        sample, results = (
            [np.concatenate(pair) for pair in zip(*side, strict=True)] for side in zip(first, second, strict=True)
        )
        model = check.save_and_load(network, program, folder)
        gap = check.widest_gap(network.output_names, results, check.predict(model, sample))
    except (ValueError, TypeError, Failed, tf.errors.OpError):
        return None
    return None if gap.is_too_wide else (program, model)


def _summary(network: Network, program: Program, model: Any) -> list[str]:
    lines = [f"Input   {each.name}  {each.dtype} {shown_shape(each.shape)}" for each in model.inputs]
    for name, tensor in zip(network.output_names, model.outputs, strict=True):
        lines.append(f"Output  {name}  {tensor.dtype} {shown_shape(tensor.shape)}")
    kinds = Counter(type(layer).__name__ for layer in model.layers if not isinstance(layer, keras.layers.InputLayer))
    lines.append("Layers  " + (", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "none"))
    sizes = [
        sum(int(np.prod(w.shape)) for w in side) for side in (model.trainable_weights, model.non_trainable_weights)
    ]
    lines.append(f"Weights {sizes[0]:,} trainable, {sizes[1]:,} not")
    if program.wrapped_ops:
        network.note(f"These layers hold TensorFlow ops, and so need that backend: {', '.join(program.wrapped_ops)}.")
    return lines + [f"Note: {note}" for note in network.notes]
