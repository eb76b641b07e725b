import tensorflow as tf


class Model(object):
    def __init__(self):
        self.x = tf.placeholder(tf.float32, [None, 2], name="x")
        with tf.name_scope("hidden"):
            self.w = tf.Variable([[1.0], [-1.0]], name="w")
        mean = tf.train.ExponentialMovingAverage(0.5)
        self.loss = tf.identity(tf.reduce_mean(tf.square(tf.matmul(self.x, self.w) - 2)), name="loss")
        with tf.variable_scope("fit"):
            self.train = tf.group(tf.train.AdamOptimizer(0.1).minimize(self.loss), mean.apply([self.loss]))
        self.saver = tf.train.Saver(max_to_keep=1)
