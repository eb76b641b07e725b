"""Resumes from the latest checkpoint in ./run, with the optimizer's state."""
import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 2])
with tf.variable_scope("net"):
    hidden = tf.layers.dense(x, 2, tf.tanh, kernel_initializer=tf.constant_initializer([[1, 2], [-1, 0.5]]))
    gain = tf.Variable([1.0, -1.0])
loss = tf.reduce_mean(tf.square(hidden * gain - 0.3))
step = tf.train.get_or_create_global_step()
train = tf.train.AdamOptimizer(0.1).minimize(loss, step)
saver = tf.train.Saver(max_to_keep=2)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    latest = tf.train.latest_checkpoint("run")
    if latest:
        saver.restore(sess, latest)
    for _ in range(3):
        _, value = sess.run([train, loss], {x: np.eye(2)})
        print("%.5f" % value, saver.save(sess, "run/model", global_step=step))
