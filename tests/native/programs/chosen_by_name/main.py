"""The network is looked up by name, and is made under a name scope that also runs it."""
import numpy as np
import tensorflow as tf

import networks
import report


class Trainer(object):
    def __init__(self, sess, kind):
        self.net = getattr(networks, kind)()
        self.new = tf.placeholder(tf.float32, [64])
        self.load = self.net.w.assign(self.new)
        sess.run(tf.global_variables_initializer())

    def totals(self, sess):
        return [sess.run(part).sum() for part in (self.net.w, self.net.out)]


with tf.Session() as sess:
    for kind in ("Small", "Large"):
        with tf.name_scope("trial"):
            trainer = Trainer(sess, kind)
        values = np.ones(64, np.float32)
        sess.run(trainer.load, {trainer.new: values})
        values[:] = 5  # the variable has a copy
        print(trainer.net.w.name, *report.describe(trainer, sess), trainer.net.calls)
