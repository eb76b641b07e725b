import numpy as np
import tensorflow as tf


class Small(object):
    gain = 2.0

    def __init__(self):
        self.w = tf.Variable(tf.zeros([64]), name="w")
        self.calls = 0
        self.out = self.w * self.gain + tf.py_func(self.count, [], tf.float32)

    def count(self):
        self.calls += 1
        return np.float32(self.calls)


class Large(Small):
    gain = 3.0
