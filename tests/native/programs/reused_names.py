"""Names that change their meaning after the graph has taken their values."""
import numpy as np
import tensorflow as tf

scale = 2.0
x = tf.placeholder(tf.float32, [2])
b = tf.Variable([1.0, 2.0])
source = np.ones(2, "float32")
offset = tf.constant(source)
total = 0
for power in range(1, 3):
    total += (x * scale + b + offset) ** power
unused = tf.exp(total)
scale = 100.0
source[0] = 50.0
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    b = sess.run(total, {x: [1, 2]})
    print("%.1f %.1f" % tuple(b), scale)
    print("%.1f %.1f" % tuple(sess.run(total, {x: [0, 0]})))
