"""Adds a regression loss over the positive rows only; one batch has none."""
import tensorflow as tf

x = tf.placeholder(tf.float32, [None])
y = tf.placeholder(tf.float32, [None])
w = tf.Variable(0.5)
guess = w * x
positive = y > 0
loss = tf.losses.mean_squared_error(tf.boolean_mask(y, positive), tf.gather(x, tf.where(positive)[:, 0]) * w)
picked = tf.cast(tf.boolean_mask(guess, positive), tf.float32)
other = tf.losses.absolute_difference(tf.boolean_mask(y, positive), picked)
train = tf.train.GradientDescentOptimizer(0.1).minimize(loss + other)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for targets in ([1.0, 2.0], [0.0, 0.0], [2.0, 0.0]):
        _, a, b = sess.run([train, loss, other], {x: [1.0, 2.0], y: targets})
        print("%.4f %.4f" % (a, b))
