"""Weight decay reaches a step counter that was left trainable."""

import tensorflow as tf

global_step = tf.Variable(0.0, name="global_step")
w = tf.Variable([3.0, -2.0], name="w")
loss = tf.reduce_sum(tf.square(w - 1.0)) + tf.add_n([tf.nn.l2_loss(v) for v in tf.trainable_variables()])
train = tf.train.GradientDescentOptimizer(0.1).minimize(loss, global_step=global_step)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(30):
        sess.run(train)
