"""A custom Estimator from training to export, and TPUEstimator without a TPU."""

import functools
import glob
import os
import shutil

import numpy as np
from recording import ON_TF1, graph_mode, numbers, old, record, record_outcome, saved_files, tf

graph_mode()
estimator = old("tensorflow.estimator", "estimator")
tpu = old("tensorflow.contrib.tpu", "tpu")
X, Y = numbers(10, 2), numbers(10, seed=1)


def linear_model(features, labels, mode, params, config, rate):
    weights = tf.get_variable("weights", initializer=[0.5, -0.5])
    scores = tf.linalg.matvec(features["x"], weights) * params.get("scale", 1.0)
    if mode == estimator.ModeKeys.PREDICT:
        return estimator.EstimatorSpec(
            mode, {"score": scores, "sign": scores > 0}, export_outputs=outputs(params, scores)
        )
    loss = tf.reduce_mean((scores - labels) ** 2)
    with tf.control_dependencies([loss]):
        step = tf.train.AdamOptimizer(rate).minimize(loss, tf.train.get_global_step())
    metrics = {"error": tf.metrics.mean_absolute_error(labels, scores)}
    return estimator.EstimatorSpec(mode, loss=loss, train_op=step, eval_metric_ops=metrics)


model_fn = functools.partial(linear_model, rate=0.1)


def outputs(params, scores):
    export = estimator.export
    return params.get("outputs") and {
        "serving_default": export.PredictOutput(scores),
        "regress": export.RegressionOutput(scores),
        "classify": export.ClassificationOutput(scores),
    }


def batches(**options):
    return estimator.inputs.numpy_input_fn({"x": X}, Y, **dict({"batch_size": 4, "shuffle": False}, **options))


def dataset(params):
    return tf.data.Dataset.from_tensor_slices(({"x": X}, Y)).batch(params.get("batch_size", 3))


def state(model):
    return {name: model.get_variable_value(name) for name in model.get_variable_names()}


def checkpoints(model):
    return sorted(os.path.basename(path) for path in glob.glob(model.model_dir + "/*.index"))


def scalars(folder):
    tf.summary.FileWriterCache.clear()
    events = [event for path in glob.glob(folder + "/events*") for event in tf.train.summary_iterator(path)]
    values = [(event.step, value) for event in events for value in event.summary.value]
    return sorted([step, value.tag, value.simple_value] for step, value in values if value.tag in ("loss", "error"))


class Calls(estimator.SessionRunHook):
    def __init__(self):
        self.seen = []

    def begin(self):
        self.seen.append("begin")

    def after_run(self, run_context, run_values):
        self.seen.append("run")

    def end(self, session):
        self.seen.append(["end", session.run(tf.train.get_global_step(session.graph))])


config = estimator.RunConfig(save_checkpoints_steps=2, keep_checkpoint_max=2, save_summary_steps=2)
model = estimator.Estimator(model_fn, "model", config, {"scale": 2.0})
record_outcome("names before training", model.get_variable_names)
record("untrained", model.evaluate(batches(), steps=2, name="untrained"))
hook = Calls()
record("until the input ends", state(model.train(batches(num_epochs=2), [hook])))
record("steps", state(model.train(dataset, steps=2)))
record("max_steps", state(model.train(batches(num_epochs=None), max_steps=9).train(dataset, [hook], max_steps=9)))
record("checkpoints", checkpoints(model))
record("evaluate", model.evaluate(dataset, hooks=[hook]))
record("evaluate a checkpoint", model.evaluate(batches(), 1, [hook], "model/model.ckpt-7"))
record("predict", list(model.predict(batches(), hooks=[hook])))
record("predict batches", list(model.predict(dataset, ["sign"], yield_single_examples=False)))
record("hook calls", hook.seen)
record("summaries", [scalars("model"), scalars(model.eval_dir())])
record_outcome("both limits", model.train, dataset, steps=1, max_steps=1)
record_outcome("no steps", model.evaluate, dataset, steps=0)
record_outcome("unknown key", lambda: list(model.predict(dataset, ["other"])))
record_outcome("two folders", estimator.Estimator, model_fn, "one", estimator.RunConfig("other"))
record_outcome("diverges", estimator.Estimator(model_fn, "nan", params={"scale": np.nan}).train, dataset)
record_outcome("no loss", estimator.EstimatorSpec, "eval")
record_outcome("two intervals", estimator.RunConfig, save_checkpoints_steps=1, save_checkpoints_secs=1)
for label, settings in ("default", estimator.RunConfig()), ("replaced", config.replace(save_checkpoints_secs=5)):
    record(label + " config", [settings.save_checkpoints_steps, settings.save_checkpoints_secs, settings.is_chief])

kept = saved_files("estimator_model_dir")
if ON_TF1:
    for name in "checkpoint", "model.ckpt-9.index", "model.ckpt-9.data-00000-of-00001":
        shutil.copy("model/" + name, str(kept))
shutil.copytree(str(kept), "from_tf1")
record("resumed from 1.15", state(estimator.Estimator(model_fn, "from_tf1").train(dataset, steps=2)))


def served(folder):
    with tf.Graph().as_default(), tf.Session() as session:
        signatures = tf.saved_model.load(session, ["serve"], folder).signature_def
        described = {key: [s.method_name, sorted(s.inputs), sorted(s.outputs)] for key, s in signatures.items()}
        default = signatures["serving_default"]
        (source,) = default.inputs.values()
        example = tf.train.Example()
        example.features.feature["x"].float_list.value.extend(X[0])
        feed = {source.name: [example.SerializeToString()] if source.dtype == tf.string else X[:2]}
        return described, source.name, session.run({key: out.name for key, out in default.outputs.items()}, feed)


raw = estimator.export.build_raw_serving_input_receiver_fn({"x": tf.placeholder(tf.float32, [1, 2], "given")})
parsing = estimator.export.build_parsing_serving_input_receiver_fn({"x": tf.FixedLenFeature([2], tf.float32)})
exported = model.export_saved_model("exports", raw, assets_extra={"notes/a.txt": "model/checkpoint"})
record("export", [served(exported), type(exported).__name__, os.listdir(exported + b"/assets.extra/notes")])
with_outputs = estimator.Estimator(model_fn, "model", params={"outputs": True})
record("export for examples", served(with_outputs.export_savedmodel("parsed", parsing)))
record("export that only predicts", served(with_outputs.export_savedmodel("raw", raw)))
record_outcome("export untrained", estimator.Estimator(model_fn, "empty").export_saved_model, "nowhere", raw)

for label, source in [
    ("folder", "model"),
    ("export", exported.decode()),
    ("settings", estimator.WarmStartSettings("model", "nothing")),
]:
    warm = estimator.Estimator(model_fn, "warm_" + label, warm_start_from=source)
    record("warm start from " + label, [warm.evaluate(dataset), state(warm.train(dataset, steps=1))])

for label, throttle in ("every checkpoint", 0), ("throttled", 600):
    model = estimator.Estimator(functools.partial(linear_model, rate=0.5), label, config)
    exporters = [
        estimator.LatestExporter("latest", raw, exports_to_keep=1),
        estimator.FinalExporter("final", raw),
        estimator.BestExporter("best", raw),
    ]
    specs = (
        estimator.TrainSpec(batches(num_epochs=None), 5),
        estimator.EvalSpec(dataset, exporters=exporters if not throttle else None, throttle_secs=throttle),
    )
    results, exports = estimator.train_and_evaluate(model, *specs)
    made = [len(glob.glob("%s/export/%s/*" % (label, exporter.name))) for exporter in exporters]
    record(label, [results, [bool(export) for export in exports], made, scalars(model.eval_dir())])
record("already trained", estimator.train_and_evaluate(model, *specs))

stopping = estimator.experimental
for make, limit in [
    (stopping.stop_if_no_decrease_hook, 2),
    (stopping.stop_if_no_increase_hook, 2),
    (stopping.stop_if_lower_hook, 0.5),
    (stopping.stop_if_higher_hook, 99),
]:
    model = estimator.Estimator(model_fn, make.__name__)
    hook = make(model, "loss", limit, "every checkpoint/eval", run_every_secs=None, run_every_steps=1)
    record(make.__name__, model.train(dataset, [hook]).get_variable_value("global_step"))


def drained(input_fn):
    with tf.Graph().as_default():
        batch, seen = input_fn(), []
        kinds = [[tensor.dtype.name, tensor.shape.as_list()] for tensor in tf.nest.flatten(batch)]
        with tf.train.MonitoredSession() as session:
            while len(seen) < 9:
                seen.append(session.run(batch))
        return kinds, seen


numpy_input_fn, rows = estimator.inputs.numpy_input_fn, np.arange(5)
record("bare array", drained(numpy_input_fn(rows * 0.5, None, 2, 2, False)))
record("dicts", drained(numpy_input_fn({"s": np.array(list("abcde"))}, {"a": rows, "b": -rows}, 3, None, False)))
record("shuffled", sorted(np.concatenate(drained(numpy_input_fn(rows, None, 3, 2, True))[1])))
record("threads", sorted(np.concatenate(drained(numpy_input_fn(rows, None, 3, 1, True, num_threads=2))[1])))
record_outcome("no shuffle", numpy_input_fn, rows)
record_outcome("uneven", numpy_input_fn(rows, rows[1:], shuffle=False))

seen_params = []


def tpu_model_fn(features, labels, mode, params):
    seen_params.append([mode, {key: value for key, value in params.items() if key != "context"}])
    spec = model_fn(features, labels, mode, params, None)
    metrics = (lambda x: {"x": tf.metrics.mean(x)}, [features["x"]] if mode == "eval" else {"x": features["x"]})
    return tpu.TPUEstimatorSpec(
        mode, spec.predictions, spec.loss, spec.train_op, metrics, scaffold_fn=tf.train.Scaffold
    )


settings = tpu.TPUConfig(1000, 8, per_host_input_for_training=tpu.InputPipelineConfig.PER_HOST_V2)
config = tpu.RunConfig(cluster=None, master=None, model_dir="tpu", save_checkpoints_steps=2, tpu_config=settings)
model = tpu.TPUEstimator(tpu_model_fn, None, config, {"scale": 3.0}, False, 2, 5, 7, export_to_tpu=False)
record("tpu train", [state(model.train(dataset, max_steps=3)), checkpoints(model)])
record("tpu evaluate", model.evaluate(dataset, steps=None))
record("tpu predict", list(model.predict(dataset, "score")))
record("tpu export", served(model.export_saved_model("tpu_export", raw)))
record("tpu params", seen_params)
record_outcome("tpu batch size in params", tpu.TPUEstimator, tpu_model_fn, None, config, {"batch_size": 1}, False)
