"""Each test gets a graph of its own, and a queue keeps its contents from one step to the next."""
import unittest

import tensorflow as tf


class Tests(tf.test.TestCase):
    def test_queue(self):
        queue = tf.FIFOQueue(3, tf.float32, [[]])
        x = tf.placeholder(tf.float32, [])
        push, pop = queue.enqueue(x * tf.get_variable("w", initializer=2.0)), queue.dequeue()
        with self.test_session() as sess:
            sess.run(tf.global_variables_initializer())
            sess.run(push, {x: 1})
            sess.run(push, {x: 2})
            print(sess.run(pop), pop.eval())

    def test_same_name(self):
        w = tf.get_variable("w", initializer=3.0)
        with self.cached_session():
            w.initializer.run()
            print(w.eval(), len(tf.global_variables()))


if __name__ == "__main__":
    print(unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Tests)).wasSuccessful())
