"""Sparse gradients under momentum, grouped assignments, and an update that waits for another."""
import numpy as np
import tensorflow as tf

emb = tf.get_variable("emb", initializer=np.arange(8, dtype="float32").reshape(4, 2) / 8)
ids = tf.placeholder(tf.int64, [None])
target = tf.Variable(tf.zeros([4, 2]), trainable=False)
loss = tf.reduce_sum(tf.nn.embedding_lookup(emb, ids) ** 2)
train = tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss)
sync = tf.group(*[t.assign(0.5 * t + 0.5 * s) for t, s in zip([target], [emb])])
with tf.control_dependencies([train]):
    both = tf.group(tf.assign_add(target, emb))
with tf.Session() as s:
    s.run(tf.global_variables_initializer())
    for i in range(3):
        s.run(train, {ids: [i]})
        s.run(sync)
        s.run(both, {ids: [3]})
        print("%.4f %.4f" % (s.run(emb).sum(), target.eval().sum()))
