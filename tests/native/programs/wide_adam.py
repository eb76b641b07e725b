"""Adam on many weights: plain variables in float64, and layers with a decaying rate."""
import numpy as np
import tensorflow as tf

rng = np.random.RandomState(0)
rows = rng.randn(4, 300)
x = tf.placeholder(tf.float64, [None, 300])
w = tf.Variable(rng.randn(300, 300) / 20)
loss = tf.reduce_mean(tf.square(tf.matmul(x, w) - 1))
train = tf.train.AdamOptimizer(0.001, 0.5, epsilon=1e-4).minimize(loss)

step = tf.Variable(0, trainable=False)
rate = tf.train.exponential_decay(0.002, step, 2, 0.5)
hidden = tf.layers.dense(tf.cast(x, tf.float32), 256, kernel_initializer=tf.constant_initializer(0.01))
error = tf.reduce_mean(tf.square(hidden - 1))
fit = tf.train.AdamOptimizer(rate).minimize(error, step)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(5):
        _, first = sess.run([train, loss], {x: rows})
        _, second = sess.run([fit, error], {x: rows})
        print("%.4f %.4f" % (first, second))
