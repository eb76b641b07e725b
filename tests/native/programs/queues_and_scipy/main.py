"""Reads through a queue, and fits with SciPy in a class whose objects each open a Session."""
import tensorflow as tf

with open("rows.csv", "w") as file:
    file.write("1,3\n2,5\n3,7.5\n4,9\n")
_, line = tf.TextLineReader().read(tf.train.string_input_producer(["rows.csv"], num_epochs=2))
batch = tf.train.batch(tf.decode_csv(line, [[0.0], [0.0]]), 4)
with tf.Session() as sess:
    sess.run(tf.local_variables_initializer())
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess=sess, coord=coord)
    try:
        while True:
            xs, ys = sess.run(batch)
            print("%.1f" % ys.sum())
    except tf.errors.OutOfRangeError:
        coord.request_stop()
    coord.join(threads)


class Line(object):
    def __init__(self, power):
        self.sess = tf.Session()
        self.x = tf.placeholder(tf.float32, [None])
        self.slope = tf.Variable(0.0, tf.float32)
        self.steps = tf.Variable(power, trainable=False)
        loss = tf.reduce_sum(tf.square(self.slope * self.x ** power - ys))
        self.optimizer = tf.contrib.opt.ScipyOptimizerInterface(loss)
        self.sess.run(tf.global_variables_initializer())

    def fit(self):
        self.optimizer.minimize(self.sess, feed_dict={self.x: xs})
        return tf.train.global_step(self.sess, self.steps), self.sess.run(self.slope)


for power in (1, 2):
    model = Line(power)
    print("%d %.3f" % model.fit())
