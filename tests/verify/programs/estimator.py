"""A custom Estimator that trains on shuffled arrays, evaluates and predicts."""

import numpy as np
import tensorflow as tf


def model_fn(features, labels, mode):
    logits = tf.layers.dense(tf.layers.dropout(features["x"], 0.3, training=mode == "train"), 3)
    if mode == tf.estimator.ModeKeys.PREDICT:
        return tf.estimator.EstimatorSpec(mode, predictions=tf.nn.softmax(logits))
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    train = tf.train.AdamOptimizer().minimize(loss, tf.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train)


x, y = {"x": np.random.rand(40, 4).astype("float32")}, np.random.randint(3, size=40)
model = tf.estimator.Estimator(model_fn)
model.train(tf.estimator.inputs.numpy_input_fn(x, y, 8, None, shuffle=True), steps=4)
print(model.evaluate(tf.estimator.inputs.numpy_input_fn(x, y, 8, shuffle=False)))
print(list(model.predict(tf.estimator.inputs.numpy_input_fn(x, shuffle=False))))
