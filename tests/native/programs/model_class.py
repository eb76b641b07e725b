"""A class that builds its graph in __init__ and runs it from methods. Two instances keep their own weights."""
import numpy as np
import tensorflow as tf


class Classifier(object):
    def __init__(self, sess, name, rate):
        self.sess = sess
        with tf.variable_scope(name):
            self.images = tf.placeholder(tf.float32, [None, 4, 4, 1])
            self.labels = tf.placeholder(tf.int32, [None])
            self.training = tf.placeholder(tf.bool)
            start = tf.constant_initializer(np.linspace(-1, 1, 8).reshape(2, 2, 1, 2))
            hidden = tf.layers.conv2d(self.images, 2, 2, padding="same", activation=tf.nn.relu, kernel_initializer=start)
            hidden = tf.layers.flatten(tf.layers.max_pooling2d(hidden, 2, 2))
            hidden = tf.layers.dropout(hidden, 0.0, training=self.training)
            scores = tf.layers.dense(hidden, 3, kernel_initializer=tf.constant_initializer(0.1))
            self.logits = self._scaled(scores, 3)
        self.loss = tf.losses.sparse_softmax_cross_entropy(self.labels, self.logits)
        self.step = tf.train.MomentumOptimizer(rate, 0.9).minimize(self.loss)

    def _scaled(self, inputs, size):
        gain = tf.Variable(np.arange(size, dtype="float32"))
        return inputs * gain

    def fit(self, images, labels):
        feed = {self.images: images, self.labels: labels, self.training: True}
        loss, _ = self.sess.run([self.loss, self.step], feed)
        return loss

    def predict(self, images):
        return self.sess.run(self.logits, {self.images: images, self.training: 0})

    def never_called(self, images, labels):
        return self.sess.run(self.loss, {self.images: images, self.labels: labels, self.training: False})


data = np.random.RandomState(0).rand(5, 4, 4, 1)
sess = tf.Session()
models = [Classifier(sess, "slow", 0.01), Classifier(sess, "fast", 1)]
sess.run(tf.global_variables_initializer())
for model in models:
    for _ in range(3):
        print("%.4f" % model.fit(data, np.array([0.0, 1, 2, 1, 0])))
    print("%.4f" % model.predict(data[:2]).sum())
