"""An iterator read until it ends, a frozen layer, and a metric that is reset for each pass."""
import numpy as np
import tensorflow as tf

rows = np.arange(12).reshape(6, 2).astype("float32") / 10
labels = np.array([0, 1, 1, 0, 1, 1])
dataset = tf.data.Dataset.from_tensor_slices((rows, labels)).batch(4).repeat(2)
batch_rows, batch_labels = dataset.make_one_shot_iterator().get_next()
frozen = tf.layers.dense(batch_rows, 2, kernel_initializer=tf.ones_initializer(), trainable=False)
logits = tf.layers.dense(frozen, 2, kernel_initializer=tf.zeros_initializer())
loss = tf.losses.sparse_softmax_cross_entropy(batch_labels, logits)
train = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
seen = tf.placeholder(tf.float32, [])
average, add_to_average = tf.metrics.mean(seen)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    try:
        while True:
            sess.run(tf.local_variables_initializer())
            _, value = sess.run([train, loss])
            sess.run(add_to_average, {seen: value})
            sess.run(add_to_average, {seen: 1.0})
            print("%.4f" % sess.run(average))
    except tf.errors.OutOfRangeError:
        print("done")
