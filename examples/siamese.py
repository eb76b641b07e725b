"""A TensorFlow 1 program: two inputs go through one shared tower, which learns to tell pairs apart."""

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(0)
LEFT, RIGHT = rng.randn(2, 64, 4).astype("float32")
START = rng.randn(4, 2).astype("float32")
DISTANCE = np.abs(LEFT - RIGHT)[:, 0]


def embed(x):
    w = tf.get_variable("w", initializer=START)
    return tf.matmul(x, w)


tower = tf.make_template("tower", embed)
left = tf.placeholder(tf.float32, [None, 4])
right = tf.placeholder(tf.float32, [None, 4])
loss = tf.reduce_mean(tf.square(tf.norm(tower(left) - tower(right), axis=1) - DISTANCE))

global_step = tf.Variable(0, name="global_step")
rate = tf.train.exponential_decay(0.1, global_step, 50, 0.5)
train = tf.train.GradientDescentOptimizer(rate).minimize(loss, global_step=global_step)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(100):
        value, _ = sess.run([loss, train], {left: LEFT, right: RIGHT})
        if step % 20 == 0:
            print("step %d: loss %.4f" % (step, value))
