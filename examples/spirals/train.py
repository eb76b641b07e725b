"""A TensorFlow 1 program: learns which spiral a point lies on."""

import tensorflow as tf
from data import CLASSES, spirals
from model import classify

points = tf.placeholder(tf.float32, [None, 2])
labels = tf.placeholder(tf.int64, [None])

logits = classify(points, CLASSES)
loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
accuracy = tf.reduce_mean(tf.to_float(tf.equal(tf.argmax(logits, 1), labels)))
train = tf.train.AdamOptimizer(0.1).minimize(loss)

train_points, train_labels = spirals(300, seed=0)
test_points, test_labels = spirals(100, seed=1)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(100):
        _, value = sess.run([train, loss], feed_dict={points: train_points, labels: train_labels})
        if step % 20 == 0:
            print("step %d: loss %.3f" % (step, value))
    print("accuracy %.2f" % sess.run(accuracy, feed_dict={points: test_points, labels: test_labels}))
