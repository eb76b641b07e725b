"""Helpers that make variables: shared by scope, sized from their input, picked by name, and reading a global."""
import numpy as np
import tensorflow as tf

keep = tf.placeholder_with_default(1.0, [])


def linear(inputs, size, name):
    with tf.variable_scope(name):
        w = tf.get_variable("w", [inputs.get_shape()[1], size], initializer=tf.constant_initializer(0.2))
        b = tf.get_variable("b", [size], initializer=tf.constant_initializer(0.1))
    return keep * tf.matmul(inputs, w) + b


def critic(inputs, reuse=False):
    """Scores each row."""
    with tf.variable_scope("critic", reuse=reuse):
        hidden = tf.tanh(linear(inputs, 3, "first"))  # squashed
        return linear(hidden, 1, "second")


real = tf.placeholder(tf.float32, [None, 2])
with tf.variable_scope("maker"):
    fake = tf.layers.dense(real, 2, kernel_initializer=tf.ones_initializer())
gap = tf.reduce_mean(critic(fake * 2) - critic(real * 1, reuse=True))
everything = tf.trainable_variables()
critic_variables = [v for v in everything if v.name.startswith("critic")]
fit_critic = tf.train.AdamOptimizer(0.05).minimize(gap, var_list=critic_variables)
fit_maker = tf.train.RMSPropOptimizer(0.05).minimize(-gap, var_list=tf.trainable_variables("maker"))

sess = tf.InteractiveSession()
tf.global_variables_initializer().run()
rows = np.random.RandomState(1).randn(4, 2)
for _ in range(3):
    fit_critic.run({real: rows, keep: 0.5})
    fit_maker.run({real: rows})
    print("%.4f" % gap.eval({real: rows}))
