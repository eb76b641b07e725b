"""Training loops, losses, metrics and input decoding of slim, and contrib.framework."""

import numpy as np
from recording import describe_variables, fill_variables, graph_mode, numbers, old, record, tf

graph_mode()
slim = old("tensorflow.contrib.slim", "slim")
layers = old("tensorflow.contrib.layers", "layers")
framework = old("tensorflow.contrib.framework", "framework")
losses = old("tensorflow.contrib.losses", "slim.losses")
metrics = old("tensorflow.contrib.metrics", "slim.metrics")
training = old("tensorflow.contrib.training", "training")


def small_loss():
    words = layers.embed_sequence([0, 2, 2], 3, 2, initializer=tf.constant_initializer(numbers(3, 2)))
    return tf.reduce_sum(tf.square(layers.linear(words, 1, weights_initializer=tf.ones_initializer()) - 1))


def optimize(name, **options):
    return lambda loss: layers.optimize_loss(loss, framework.get_or_create_global_step(), 0.05, name, **options)


SGD = tf.train.GradientDescentOptimizer
STEPS = {
    "optimize_loss": optimize("Adam", clip_gradients=0.5, summaries=layers.OPTIMIZER_SUMMARIES),
    "adaptive clipping": optimize("Momentum", clip_gradients=slim.adaptive_clipping_fn(static_max_norm=1.0)),
    "multiplied": optimize("SGD", gradient_multipliers={"fully_connected/biases:0": 0.5}),
    "learning.create_train_op": lambda loss: slim.learning.create_train_op(
        loss,
        SGD(0.05),
        clip_gradient_norm=0.5,
        summarize_gradients=True,
        gradient_multipliers={"EmbedSequence/embeddings": 2.0},
    ),
    "training.create_train_op": lambda loss: training.create_train_op(
        loss, SGD(0.05), transform_grads_fn=training.clip_gradient_norms_fn(0.5), summarize_gradients=True
    ),
}
for label, make_step in STEPS.items():
    with tf.Graph().as_default(), tf.Session() as session:
        loss = small_loss()
        step = make_step(loss)
        fill_variables(session)
        for _ in range(3):
            session.run(step)
        record(label, [session.run(loss), describe_variables(), len(tf.get_collection("summaries"))])

with tf.Graph().as_default():
    step = slim.learning.create_train_op(small_loss(), SGD(0.01))
    record("learning.train", slim.learning.train(step, "run", number_of_steps=3))
with tf.Graph().as_default():
    step = training.create_train_op(small_loss(), SGD(0.01))
    record("training.train", training.train(step, "run", hooks=[tf.train.StopAtStepHook(num_steps=2)]))
with tf.Graph().as_default():
    values, updates = metrics.aggregate_metric_map({"loss": metrics.streaming_mean(small_loss())})
    path = tf.train.latest_checkpoint("run")
    record("evaluate_once", slim.evaluation.evaluate_once("", path, "eval", 2, eval_op=updates, final_op=values))
    hooks = [training.StopAfterNEvalsHook(1)]
    record("training.evaluate_once", training.evaluate_once(path, eval_ops=updates, final_ops=values, hooks=hooks))

with tf.Graph().as_default(), tf.Session() as session:
    loss = small_loss()
    framework.local_variable(1, name="local")
    framework.global_variable(2, name="global")
    framework.model_variable("model", [2])
    framework.variable("plain", [1], trainable=False)
    framework.init_from_checkpoint(checkpoint_dir="run", assignment_map={"EmbedSequence/": "EmbedSequence/"})
    session.run(tf.global_variables_initializer())
    framework.assign_from_checkpoint_fn(path, framework.get_variables("fully_connected"))(session)
    record("restored in parts", session.run(loss))
    session.run(*framework.assign_from_checkpoint(path, framework.get_variables_by_suffix("biases")))
    framework.assign_from_values_fn({"model": np.float32([3, 4])})(session)
    record("assigned", session.run(framework.get_unique_variable("model")))
    groups = [
        framework.get_local_variables(),
        framework.get_model_variables(),
        framework.get_trainable_variables(),
        framework.get_variables_by_name("weights"),
        framework.get_variables_to_restore(exclude=["fully_connected"]),
        framework.filter_variables(tf.global_variables(), ["l$"]),
    ]
    record("variable groups", [[v.op.name for v in group] for group in groups])
    record("checkpoint", [framework.list_variables("run"), framework.load_variable("run", "global_step")])
    record("reader", framework.load_checkpoint(filepattern="run").has_tensor("global_step"))
    record("smart_cond", framework.smart_cond(tf.constant(False), lambda: "a", lambda: "b"))
    with tf.name_scope("outer"):
        record("name scope", framework.get_name_scope())
    nest = framework.nest
    record("nest", [nest.is_sequence({}), nest.is_sequence("a"), nest.flatten_up_to([0, 0], [[1, 2], 3])])
    record("model size", slim.model_analyzer.analyze_vars(tf.trainable_variables()))

with tf.Graph().as_default(), tf.Session() as session:
    scores, truth = tf.constant(np.abs(numbers(4, 3))), tf.one_hot([0, 1, 1, 2], 3)
    classes = tf.constant([0, 1, 1, 0], tf.int64)
    for name in [
        "absolute_difference",
        "log_loss",
        "mean_pairwise_squared_error",
        "mean_squared_error",
        "sigmoid_cross_entropy",
        "softmax_cross_entropy",
    ]:
        record(name, session.run(getattr(losses, name)(scores, truth, tf.constant([1.0, 0.0, 2.0, 1.0]))))
    record("hinge_loss", session.run(losses.hinge_loss(scores, truth)))
    record("triplet loss", session.run(losses.metric_learning.triplet_semihard_loss(classes, scores)))
    measured = {
        name: getattr(metrics, "streaming_" + name)(scores, truth)
        for name in ["auc", "covariance", "mean_absolute_error", "pearson_correlation", "root_mean_squared_error"]
    }
    measured["accuracy"] = metrics.streaming_accuracy(tf.argmax(scores, 1), classes)
    measured["recall"] = metrics.streaming_recall(scores > 0.3, truth > 0)
    measured["recall at k"] = metrics.streaming_sparse_recall_at_k(scores, classes, 2)
    measured["concat"] = metrics.streaming_concat(classes)
    measured["dynamic auc"] = metrics.streaming_dynamic_auc(classes, scores[:, 0])
    measured["curve"] = metrics.streaming_curve_points(truth > 0, scores, num_thresholds=3)
    measured["kappa"] = metrics.cohen_kappa(classes, tf.argmax(scores, 1), 3)
    measured["f1"] = metrics.f1_score(truth, scores)
    measured["histogram auc"] = metrics.auc_using_histogram(classes > 0, scores[:, 0], [0.0, 1.0])
    session.run(tf.local_variables_initializer())
    for name, (value, update) in measured.items():
        session.run(update)
        record(name, session.run(value))

with tf.Graph().as_default(), tf.Session() as session:
    png = session.run(tf.image.encode_png(np.arange(12, dtype="uint8").reshape(2, 2, 3)))
    example = tf.train.Example()
    example.features.feature["image/encoded"].bytes_list.value.append(png)
    example.features.feature["label"].int64_list.value.append(7)
    with tf.io.TFRecordWriter("data.tfrecord") as writer:
        writer.write(example.SerializeToString())
    features = {
        "image/encoded": tf.FixedLenFeature([], tf.string),
        "image/format": tf.FixedLenFeature([], tf.string, "png"),
        "label": tf.FixedLenFeature([], tf.int64),
    }
    handlers = {"image": slim.tfexample_decoder.Image(), "label": slim.tfexample_decoder.Tensor("label")}
    decoder = slim.tfexample_decoder.TFExampleDecoder(features, handlers)
    dataset = slim.dataset.Dataset("data.tfrecord", tf.TFRecordReader, decoder, 1, {})
    image, label = slim.dataset_data_provider.DatasetDataProvider(dataset).get(["image", "label"])
    queued = slim.prefetch_queue.prefetch_queue([tf.reshape(image, [12]), label]).dequeue()
    with slim.queues.QueueRunners(session):
        record("decoded", session.run(queued))
