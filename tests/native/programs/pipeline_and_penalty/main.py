"""An iterator that is fed each epoch, metrics, and a gradient penalty that goes through a branch."""
import numpy as np
import tensorflow as tf

graph = tf.Graph()
with graph.as_default():
    rows = tf.placeholder(tf.float32, [None, 2])
    iterator = tf.data.Dataset.from_tensor_slices(rows).map(lambda row: row * 2).batch(2).make_initializable_iterator()
    batch = iterator.get_next()
    count = tf.data.Dataset.range(100).make_one_shot_iterator().get_next()
    w = tf.Variable([[0.5], [-0.3]])
    score = tf.cond(count < 3, lambda: tf.tanh(tf.matmul(batch, w)), lambda: tf.square(tf.matmul(batch, w)))
    slope = tf.gradients(score, [batch])[0]
    loss = tf.reduce_mean(score) + tf.reduce_mean(tf.square(tf.norm(slope, axis=1) - 1))
    mean, update = tf.metrics.mean(loss)
    train = tf.train.GradientDescentOptimizer(0.05).minimize(loss)
    init, reset = tf.global_variables_initializer(), tf.local_variables_initializer()

with tf.Session(graph=graph) as sess:
    sess.run(init)
    for epoch in range(2):
        sess.run([iterator.initializer, reset], {rows: np.arange(10).reshape(5, 2) / (5 + epoch)})
        try:
            while True:
                sess.run([train, update])
        except tf.errors.OutOfRangeError:
            print("%.4f" % sess.run(mean), *["%.4f" % v for v in sess.run(w).ravel()])
