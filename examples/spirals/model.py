"""A classifier with one hidden layer."""

import tensorflow as tf


def dense(inputs, rows, columns, name):
    with tf.variable_scope(name):
        weights = tf.get_variable("weights", [rows, columns], initializer=tf.contrib.layers.xavier_initializer())
        bias = tf.get_variable("bias", [columns], initializer=tf.zeros_initializer())
    return tf.matmul(inputs, weights) + bias


def classify(points, classes):
    hidden = tf.tanh(dense(points, 2, 16, "hidden"))
    return dense(hidden, 16, classes, "output")
