"""Helpers that read global placeholders, a version check, and constants that are built after a run."""
import numpy as np
import tensorflow as tf


def add_layer(inputs, in_size, out_size, activation_function=None):
    with tf.name_scope('layer'):
        Weights = tf.Variable(tf.ones([in_size, out_size]) * 0.1, name='W')
        biases = tf.Variable(tf.zeros([1, out_size]) + 0.1)
        Wx_plus_b = tf.nn.dropout(tf.matmul(inputs, Weights) + biases, keep_prob)
    if activation_function is None:
        outputs = Wx_plus_b
    else:
        outputs = activation_function(Wx_plus_b)
    return outputs

def compute_accuracy(v_xs, v_ys):
    global prediction
    y_pre = sess.run(prediction, feed_dict={xs: v_xs, keep_prob: 1})
    correct = tf.equal(tf.argmax(y_pre, 1), tf.argmax(v_ys, 1))
    accuracy = tf.reduce_mean(tf.cast(correct, tf.float32))
    return sess.run(accuracy, feed_dict={xs: v_xs, ys: v_ys, keep_prob: 1})

keep_prob = tf.placeholder(tf.float32)
xs = tf.placeholder(tf.float32, [None, 2])
ys = tf.placeholder(tf.float32, [None, 2])
l1 = add_layer(xs, 2, 3, activation_function=tf.nn.tanh)
prediction = add_layer(l1, 3, 2, tf.nn.softmax)
ce = tf.reduce_mean(-tf.reduce_sum(ys * tf.log(prediction), reduction_indices=[1]))
train_step = tf.train.GradientDescentOptimizer(0.5).minimize(ce)
sess = tf.Session()
if int((tf.__version__).split('.')[1]) < 12 and int((tf.__version__).split('.')[0]) < 1:
    init = tf.initialize_all_variables()
else:
    init = tf.global_variables_initializer()
sess.run(init)
X = np.random.RandomState(0).randn(9, 2); Y = np.eye(2)[(X[:, 0] > 0) * 1]
for i in range(4):
    sess.run(train_step, feed_dict={xs: X, ys: Y, keep_prob: 1})
    print("%.4f %.4f" % (compute_accuracy(X, Y), sess.run(ce, feed_dict={xs: X, ys: Y, keep_prob: 1})))
