import tensorflow as tf


class Network:
    def __init__(self, widths):
        self.x = hidden = tf.placeholder(tf.float32, [None, 2], name="x")
        is_first = not tf.get_variable_scope().reuse
        for index, width in enumerate(widths):
            w = tf.get_variable("w%d" % index, [2, width], initializer=tf.constant_initializer(0.5))
            hidden = tf.matmul(hidden, w)
            if is_first:
                tf.add_to_collection("penalties", tf.nn.l2_loss(w))
        out = tf.identity(hidden, name="out")
        rows = tf.TensorArray(tf.float32, 2).write(0, out[0]).write(1, out[2])
        self.total = tf.reduce_sum(rows.stack())
        if is_first:
            self.rate = tf.Variable(0.0, trainable=False)
            self.loss = self.total + tf.add_n(tf.get_collection("penalties"))
            with tf.control_dependencies([self.loss]):
                self.train = tf.train.GradientDescentOptimizer(self.rate).minimize(self.loss)
