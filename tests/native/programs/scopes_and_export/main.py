import numpy as np
import tensorflow as tf
from tensorflow.python.framework import graph_util

from network import Network

tf.flags.DEFINE_string("widths", "2,1", "of the layers")
FLAGS = tf.flags.FLAGS
data = np.arange(6).reshape(3, 2) / 10

with tf.Session() as sess:
    with tf.variable_scope("model"):
        network = Network(widths=list(map(int, FLAGS.widths.split(","))))
        sess.run(tf.global_variables_initializer())
    with tf.variable_scope("model", reuse=True):
        twin = Network(widths=[2, 1])
        print(len(tf.get_collection("penalties")), sess.run(twin.total, {twin.x: data}))
    sess.run(tf.local_variables_initializer())
    for epoch in range(3):
        sess.run(tf.assign(network.rate, 0.1 * 0.5**epoch))
        print("%.5f" % sess.run([network.loss, network.train], {network.x: data})[0])
    tf.train.write_graph(sess.graph, ".", "graph.pbtxt")
    frozen = graph_util.convert_variables_to_constants(sess, sess.graph_def, ["model/out"])

print('name: "model/out"' in open("graph.pbtxt").read())
print([np.round(tf.make_ndarray(node.attr["value"].tensor), 5).tolist() for node in frozen.node if node.name == "model/w1"])
