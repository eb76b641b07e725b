"""With seeds, no two steps or branches repeat each other's noise, and a model that is built again starts the same."""
import numpy as np
import tensorflow as tf


def trial():
    tf.reset_default_graph()
    tf.set_random_seed(7)
    start = tf.random_normal([4])
    one, twin, other = tf.Variable(start), tf.Variable(start), tf.Variable(tf.random_normal([4]))
    on = tf.placeholder(tf.bool, [])
    noises = [tf.cond(on, lambda: tf.random_normal([4]), lambda: tf.zeros([4])) for _ in range(2)]
    seeded = tf.random_normal([4], seed=1)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        draws = sess.run(noises, {on: True}) + sess.run([noises[0], seeded], {on: True}) + [sess.run(seeded)]
        values = sess.run([one, twin, other])
    print(len({tuple(draw) for draw in draws}), np.array_equal(*values[:2]), np.array_equal(*values[1:]))
    return values + draws


print(np.array_equal(trial(), trial()))
