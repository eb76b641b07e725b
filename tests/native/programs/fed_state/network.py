import numpy as np
import tensorflow as tf


class Network(object):
    def __init__(self, training):
        self.tokens = tf.placeholder(tf.int32, [None, 4])
        table = tf.get_variable("table", initializer=np.random.RandomState(1).randn(5, 3).astype("float32"))
        cell = tf.contrib.rnn.MultiRNNCell([tf.contrib.rnn.BasicLSTMCell(3)])
        self.initial_state = cell.zero_state(tf.shape(self.tokens)[0], tf.float32)
        inputs = tf.nn.embedding_lookup(table, self.tokens[:, :-1])
        outputs, self.final_state = tf.nn.dynamic_rnn(cell, inputs, initial_state=self.initial_state)
        self.cost = tf.losses.sparse_softmax_cross_entropy(self.tokens[:, 1:], tf.tensordot(outputs, table, [[2], [1]]))
        if not training:
            return
        self.rate = tf.Variable(0.0, trainable=False)
        variables = tf.trainable_variables()
        gradients, _ = tf.clip_by_global_norm(tf.gradients(self.cost, variables), 0.05)
        self.train_op = tf.train.MomentumOptimizer(self.rate, 0.9).apply_gradients(zip(gradients, variables))
