"""A class with its own graph and session, float64 weights in a list, and a learning rate in a variable."""
import numpy as np
import tensorflow as tf


class Net:
    def __init__(self, sizes, lr=0.1):
        self.graph = tf.Graph()
        with self.graph.as_default():
            self.x = tf.placeholder(tf.float64, [None, sizes[0]])
            self.y = tf.placeholder(tf.float64, [None, sizes[-1]])
            self.ws = [tf.Variable(np.full((a, b), 0.2)) for a, b in zip(sizes, sizes[1:])]
            h = self.x
            for w in self.ws:
                h = tf.tanh(h @ w)
            self.out = h
            self.loss = tf.reduce_sum((h - self.y) ** 2)
            self.lr = tf.Variable(lr, trainable=False)
            self.opt = tf.train.AdamOptimizer(self.lr).minimize(self.loss)
            self.init = tf.global_variables_initializer()
        self.sess = tf.Session(graph=self.graph)
        self.sess.run(self.init)

    def fit(self, x, y, epochs):
        for epoch in range(epochs):
            self.sess.run(tf.assign(self.lr, 0.1 * 0.5 ** epoch))
            loss, _ = self.sess.run([self.loss, self.opt], {self.x: x, self.y: y})
            print("%.4f" % loss)

    def weights(self):
        return self.sess.run(self.ws)

net = Net([2, 3, 1])
net.fit(np.eye(2), [[1], [-1]], 3)
print(["%.4f" % w.sum() for w in net.weights()])
