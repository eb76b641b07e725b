"""An iterator that is initialized for each epoch, and read by two kinds of run."""
import numpy as np
import tensorflow as tf

rows = np.arange(10).reshape(5, 2).astype("float32") / 10
targets = rows.sum(axis=1, keepdims=True)
dataset = tf.data.Dataset.from_tensor_slices((rows, targets))
dataset = dataset.batch(2)
iterator = dataset.make_initializable_iterator()
x, y = iterator.get_next()
scale = tf.placeholder_with_default(1.0, [])
w = tf.Variable([[0.1], [0.2]])
prediction = tf.matmul(x, w) * scale
loss = tf.reduce_mean(tf.square(prediction - y))
train = tf.train.GradientDescentOptimizer(0.3).minimize(loss)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for epoch in range(3):
        sess.run(iterator.initializer)
        while True:
            try:
                _, value = sess.run([train, loss])
                print("%d %.4f" % (epoch, value))
            except tf.errors.OutOfRangeError:
                break
        sess.run(iterator.initializer)
        print("first batch %.4f" % sess.run(loss, {scale: 2.0}))
