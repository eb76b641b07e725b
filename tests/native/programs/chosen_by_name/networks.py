import tensorflow as tf


class Small(object):
    gain = 2.0

    def __init__(self):
        self.w = tf.Variable(tf.zeros([64]), name="w")
        self.out = self.w * self.gain


class Large(Small):
    gain = 3.0
