"""A checkpoint that TensorFlow 1.15 wrote loads into the migrated program, and gives the same outputs."""

import pytest

from tests.projects import assert_same_output

SAVE_OR_RESTORE = """
with tf.Session() as sess:
    if sys.argv[1] == "save":
        sess.run(tf.global_variables_initializer())
        for _ in range(3):
            sess.run(train_op)
        tf.train.Saver().save(sess, "./model")
    else:
        tf.train.Saver().restore(sess, "./model")
    print(*("%.5f" % value for value in sess.run(outputs).ravel()))
"""
HEAD = "import sys\nimport numpy as np\nimport tensorflow as tf\n"
MODELS = {
    "slim network with batch norm": """
import tensorflow.contrib.slim as slim
images = tf.constant(np.random.RandomState(0).rand(4, 6, 6, 2), tf.float32)

def network(is_training):
    options = {"is_training": is_training, "decay": 0.5, "scale": True}
    with tf.variable_scope("net", reuse=tf.AUTO_REUSE):
        with slim.arg_scope([slim.conv2d], normalizer_fn=slim.batch_norm, normalizer_params=options):
            features = slim.repeat(images, 2, slim.conv2d, 3, [3, 3])
        return slim.fully_connected(slim.flatten(slim.max_pool2d(features, 2)), 2, activation_fn=None)

loss = tf.reduce_mean(tf.square(network(True) - 1))
train_op = slim.learning.create_train_op(loss, tf.train.AdamOptimizer(0.01))
outputs = network(False)
""",
    "attention decoder": """
from tensorflow.contrib import rnn, seq2seq
from tensorflow.python.layers.core import Dense
memory = tf.constant(np.random.RandomState(0).rand(2, 5, 3), tf.float32)
words = tf.constant([[1, 2, 3], [3, 0, 0]])
embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [4, 3]), words)
cell = seq2seq.AttentionWrapper(rnn.LSTMCell(4), seq2seq.BahdanauAttention(4, memory, [5, 3]), 4)
decoder = seq2seq.BasicDecoder(cell, seq2seq.TrainingHelper(embedded, [3, 2]), cell.zero_state(2, tf.float32), Dense(4))
outputs = seq2seq.dynamic_decode(decoder)[0].rnn_output
train_op = tf.train.AdamOptimizer(0.1).minimize(seq2seq.sequence_loss(outputs, words, tf.ones([2, 3])))
""",
}


@pytest.mark.tf1
@pytest.mark.parametrize("model", MODELS)
def test_the_migrated_model_restores_and_agrees(project, model):
    program = project(HEAD + MODELS[model] + SAVE_OR_RESTORE)
    expected = program.run("main.py", "save", tf1=True).splitlines()[-1]
    program.fix()
    assert_same_output(program.run("main.py", "restore"), expected)
