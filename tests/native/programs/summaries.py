"""Summaries under scopes and in a helper, for two writers."""
import tensorflow as tf


def squared(value):
    tf.summary.scalar("input", value)
    return value * value


x = tf.placeholder(tf.float32, [])
w = tf.Variable(3.0)
with tf.name_scope("fit"):
    loss = squared(w - x)
    tf.summary.scalar("loss", loss)
train = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
merged = tf.summary.merge_all()
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    writer = tf.summary.FileWriter("logs/train", sess.graph)
    test_writer = tf.summary.FileWriter("logs/test")
    for step in range(2):
        _, summary = sess.run([train, merged], {x: 1.0})
        writer.add_summary(summary, step)
        test_writer.add_summary(sess.run(merged, {x: 0.0}), 10 * step)
        print("%.4f" % sess.run(loss, {x: 1.0}))
    writer.close()
    test_writer.close()
