"""Everything that one run fetches comes from the old weights and one random draw; variables are read last."""
import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None])
maker, critic = tf.Variable(1.0), tf.Variable(2.0)
score = tf.reduce_sum(maker * x) * critic
fit_maker = tf.train.GradientDescentOptimizer(0.1).minimize(-score, var_list=[maker])
fit_critic = tf.train.AdamOptimizer(0.1).minimize(score, var_list=[critic])
noise = tf.random_normal([3])
twice = 2 * noise
count = tf.Variable(0, trainable=False)
bump = tf.assign_add(count, 1)
with tf.control_dependencies([bump]):
    counted = count * 10
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for size in (1, 2, 3):
        _, value = sess.run([fit_maker, score], {x: np.ones(size)})
        sess.run(fit_critic, {x: [1] * size})
        print("%.4f %.4f %.4f" % (value, sess.run(maker), sess.run(critic)))
    once, doubled = sess.run([noise, twice])
    print(np.allclose(2 * once, doubled), np.allclose(once, sess.run([noise, twice])[0]))
    print(sess.run(counted), sess.run(counted), sess.run(count))
