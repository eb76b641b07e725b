"""A TF1 classifier with one of everything that a migration can get wrong."""

import numpy as np
import tensorflow as tf


def tower(features, reuse):
    with tf.variable_scope("tower", reuse=reuse):
        kernel = tf.get_variable("kernel", [16, 12], initializer=tf.truncated_normal_initializer(stddev=0.3))
        return tf.matmul(features, kernel)


def normalize(h):
    mean, variance = tf.nn.moments(h, [0])
    moving_mean = tf.Variable(tf.zeros([12]), trainable=False, name="moving_mean")
    tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, tf.assign_sub(moving_mean, 0.1 * (moving_mean - mean)))
    return tf.nn.batch_normalization(h, mean, variance, None, None, 1e-3)


images = tf.placeholder(tf.float32, [None, 2, 2, 1])
labels = tf.placeholder(tf.int32, [None])
step = tf.Variable(0, trainable=False, name="step")
large = tf.image.resize_images(images, [4, 4])
flat = tf.reshape(large, [-1, 16])
hidden = normalize(tower(flat, False) + tower(flat * flat, True))
hidden = tf.nn.dropout(tf.tanh(hidden), 0.8)
w = tf.Variable(tf.random_normal([12, 3], stddev=0.5), name="w")
b = tf.Variable(tf.constant(0.1, shape=[3]), name="b")
gain = tf.Variable(tf.random_uniform([], 1, 2), name="gain")
faint = tf.Variable([1.0, 2.0], name="faint")
logits = gain * tf.matmul(hidden, w) + b
loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
loss += 0.01 * tf.nn.l2_loss(w)
guess = tf.argmax(logits, 1)
rate = tf.train.exponential_decay(0.1, step, 2, 0.5, staircase=True)
with tf.control_dependencies([loss, *tf.get_collection(tf.GraphKeys.UPDATE_OPS)]):
    kernels = tf.trainable_variables("tower")
    slopes = tf.gradients(loss, [w, b, gain, *kernels])
    with tf.control_dependencies([*slopes, rate]):
        train = tf.group(
            tf.train.MomentumOptimizer(rate, 0.9).apply_gradients([(slopes[0], w)], step),
            tf.train.RMSPropOptimizer(0.01).apply_gradients([(slopes[1], b), (slopes[2], gain)]),
            tf.train.AdagradOptimizer(0.1).apply_gradients(zip(slopes[3:], kernels)),
            tf.train.AdamOptimizer(0.01).minimize(1e-6 * tf.reduce_sum(faint * faint)),
        )

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(4):
        feed = {images: np.random.rand(8, 2, 2, 1), labels: np.random.randint(3, size=8)}
        print(sess.run([train, loss], feed)[1])
    print(sess.run(guess, feed))
