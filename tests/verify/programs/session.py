"""The original of native.py."""

import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 6])
y = tf.placeholder(tf.float32, [None, 1])
training = tf.placeholder_with_default(False, [])
hidden = tf.layers.dense(x + tf.random_normal(tf.shape(x), stddev=0.1), 6, tf.tanh)
hidden = tf.layers.batch_normalization(hidden, training=training)
hidden = tf.layers.dropout(hidden, 0.3, training=training)
hidden = tf.layers.dense(hidden, 6, tf.tanh)
hidden = tf.layers.dropout(hidden, 0.1, training=training)
w = tf.Variable(tf.random_normal([6, 1]))
b = tf.Variable(tf.random_normal([1]))
prediction = tf.matmul(hidden, w) + b
loss = tf.reduce_mean(tf.square(prediction - y))
with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
    train = tf.train.AdamOptimizer(0.01).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(1000):
        features = np.random.randn(16, 6)
        print(sess.run([train, loss], {x: features, y: features[:, :1], training: True})[1])
        if step % 2:
            print(sess.run(prediction, {x: features}), sess.run(b))
