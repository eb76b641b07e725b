"""The canned estimators go on from a `model_dir` that TF 1.15 wrote, and give its numbers."""

# ruff: noqa: C408
import glob
import os
import shutil

import numpy as np
from recording import ON_TF1, graph_mode, numbers, old, record, saved_files, tf

graph_mode()
estimator = old("tensorflow.estimator", "estimator")
columns = tf.feature_column
size = columns.numeric_column("size", 2)
colour = columns.categorical_column_with_vocabulary_list("colour", ["red", "green", "blue"])
buckets = columns.bucketized_column(columns.numeric_column("age"), [0.0])
wide = [size, colour, columns.crossed_column([buckets, "colour"], 5)]
deep = [size, columns.embedding_column(colour, 2), columns.indicator_column(colour), buckets]
FEATURES = {
    "size": numbers(4, 2),
    "age": numbers(4, seed=1),
    "colour": ["red", "blue", "red", "?"],
    "w": [1, 2, 0.5, 1],
}

MODELS = {
    "dnn": (
        estimator.DNNClassifier,
        [0, 2, 1, 2],
        dict(hidden_units=[3], feature_columns=deep, n_classes=3, batch_norm=True),
    ),
    "adam": (estimator.DNNRegressor, [1, 0, 2, 1], dict(hidden_units=[], feature_columns=[size], optimizer="Adam")),
    "linear": (
        estimator.LinearClassifier,
        ["no", "yes", "yes", "no"],
        dict(feature_columns=wide, label_vocabulary=["no", "yes"], weight_column="w"),
    ),
    "combined": (
        estimator.DNNLinearCombinedRegressor,
        numbers(4, 2, seed=2),
        dict(
            linear_feature_columns=wide,
            dnn_feature_columns=deep,
            dnn_hidden_units=[2],
            dnn_optimizer=lambda: tf.train.AdamOptimizer(0.1),
            label_dimension=2,
            loss_reduction=tf.losses.Reduction.SUM_OVER_BATCH_SIZE,
        ),
    ),
}

for name, (kind, labels, options) in MODELS.items():

    def input_fn():
        return {key: tf.constant(value) for key, value in FEATURES.items()}, tf.constant(labels)

    saved = saved_files("canned_" + name)
    if ON_TF1 and not os.listdir(saved):
        kind(model_dir="first_" + name, **options).train(input_fn, steps=1)
        for path in glob.glob("first_" + name + "/model.ckpt-1.[id]*"):
            shutil.copy(path, saved)
    shutil.copytree(saved, name)
    tf.train.update_checkpoint_state(name, os.path.abspath(name + "/model.ckpt-1"))
    model = kind(model_dir=name, **options).train(input_fn, steps=3)
    record(name + " variables", model.get_variable_names())
    record(name + " metrics", model.evaluate(input_fn, steps=1))
    record(name + " prediction", next(model.predict(input_fn)))

spec = columns.make_parse_example_spec(wide)
exported = estimator.LinearRegressor(wide, "fresh").train(lambda: (input_fn()[0], np.ones(4)), steps=2)
folder = exported.export_saved_model("served", estimator.export.build_parsing_serving_input_receiver_fn(spec))
with tf.Session(graph=tf.Graph()) as session:
    record("signatures", sorted(tf.saved_model.load(session, ["serve"], folder).signature_def))
record("from zero", exported.get_variable_value("linear/linear_model/size/weights"))
record("label spec", sorted(estimator.classifier_parse_example_spec(wide, "label", weight_column="w")))
