"""The graph is built by one function after another, and run by a third."""
import numpy as np
import tensorflow as tf


def inference(features):
    weights = tf.Variable(tf.ones([2, 1]), name="weights")
    return tf.matmul(features, weights)


def training(loss, rate):
    optimizer = tf.train.AdagradOptimizer(rate)
    return optimizer.minimize(loss)


def report(sess, loss, feed):
    print("%.4f" % sess.run(loss, feed))


def main():
    features = tf.placeholder(tf.float32, [None, 2])
    targets = tf.placeholder(tf.float32, [None, 1])
    predictions = inference(features)
    loss = tf.reduce_mean(tf.abs(predictions - targets))
    train_op = training(loss, 0.5)
    feed = {features: np.eye(2)}
    feed[targets] = [[3], [-2]]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for _ in range(3):
            sess.run(train_op, feed_dict=feed)
            report(sess, loss, feed)


if __name__ == "__main__":
    main()
