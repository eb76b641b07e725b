"""Every legacy_seq2seq function: variables, outputs and gradients. Needs Keras 2 for its cells."""

import numpy as np
from recording import ON_TF1, describe_variables, digest, fill_variables, graph_mode, numbers, old, record, tf

graph_mode()
legacy = old("tensorflow.contrib.legacy_seq2seq", "legacy_seq2seq")
cells = tf.nn.rnn_cell


def ids(seed, steps=2):
    return [tf.constant(row, tf.int32) for row in np.random.RandomState(seed).randint(0, 5, (steps, 3))]


def vectors(seed):
    return [tf.constant(step) for step in numbers(2, 3, 4, seed=seed)]


def rnn():
    return cells.BasicRNNCell(4)


def stacked():
    return cells.MultiRNNCell([cells.BasicLSTMCell(4), cells.BasicLSTMCell(4)])


def state():
    return tf.constant(numbers(3, 4, seed=3))


def memory():
    return tf.constant(numbers(3, 6, 5, seed=4))


def projection():
    return tf.get_variable("w", [4, 6]), tf.get_variable("b", [6])


def buckets(cell=None, **options):
    weights = [tf.constant([1.0, 0.5, 0.0])] * 3

    def model(x, y):
        return legacy.embedding_attention_seq2seq(x, y, cell or rnn(), 5, 6, 3)

    return legacy.model_with_buckets(ids(1), ids(2, 3), ids(3, 3), weights, [(1, 2), (2, 3)], model, **options)


def losses():
    logits = [step * tf.get_variable("scale%d" % i, []) for i, step in enumerate(tf.unstack(numbers(2, 3, 5)))]
    arguments = logits, ids(1), [tf.constant([1.0, 0.5, 0.0]), tf.constant([2.0, 0.0, 0.0])]
    return [
        legacy.sequence_loss_by_example(*arguments),
        legacy.sequence_loss_by_example(*arguments, average_across_timesteps=False),
        legacy.sequence_loss(*arguments),
        legacy.sequence_loss(*arguments, average_across_batch=False),
        legacy.sequence_loss(*arguments, softmax_loss_function=lambda labels, logits: logits[:, 0]),
    ]


MODELS = {
    "rnn_decoder": lambda: legacy.rnn_decoder(vectors(1), state(), rnn(), scope="rnnlm"),
    "rnn_decoder, looped": lambda: legacy.rnn_decoder(vectors(1), state(), rnn(), lambda output, i: output + i),
    "basic": lambda: legacy.basic_rnn_seq2seq(vectors(1), vectors(2), stacked()),
    "tied": lambda: legacy.tied_rnn_seq2seq(vectors(1), vectors(2), rnn(), lambda output, i: -output),
    "embedding decoder": lambda: legacy.embedding_rnn_decoder(ids(1), state(), rnn(), 6, 3, projection(), True, False),
    "embedding": lambda: legacy.embedding_rnn_seq2seq(ids(1), ids(2), rnn(), 5, 6, 3, feed_previous=True),
    "embedding, chosen by a tensor": lambda: legacy.embedding_rnn_seq2seq(
        ids(1), ids(2), cells.BasicLSTMCell(4), 5, 6, 3, feed_previous=tf.placeholder_with_default(True, [])
    ),
    "embedding tied": lambda: legacy.embedding_tied_rnn_seq2seq(ids(1), ids(2), rnn(), 6, 3, 5, feed_previous=True),
    "embedding tied, chosen by a tensor": lambda: legacy.embedding_tied_rnn_seq2seq(
        ids(1), ids(2), rnn(), 6, 3, feed_previous=tf.placeholder_with_default(True, [])
    ),
    "attention": lambda: legacy.attention_decoder(vectors(1), state(), memory(), rnn(), output_size=2, num_heads=2),
    "attention from the start": lambda: legacy.embedding_attention_decoder(
        ids(1), state(), memory(), rnn(), 5, 3, feed_previous=True, initial_state_attention=True
    ),
    "translate": lambda: legacy.embedding_attention_seq2seq(ids(1), ids(2), stacked(), 5, 6, 3, 1, projection(), True),
    "translate, chosen by a tensor": lambda: legacy.embedding_attention_seq2seq(
        ids(1), ids(2), rnn(), 5, 6, 3, feed_previous=tf.placeholder_with_default(True, [])
    ),
    "one to many": lambda: legacy.one2many_rnn_seq2seq(
        ids(1), {"a": ids(2), "b": ids(3)}, rnn(), {"a": rnn(), "b": rnn()}, 5, {"a": 6, "b": 7}, 3, True
    ),
    "buckets": buckets,
    # 1.15 fails to copy a cell that an earlier bucket has built, so there each bucket gets a new one.
    "buckets, by example": lambda: buckets(None if ON_TF1 else rnn(), per_example_loss=True),
    "losses": losses,
}

for label, build in MODELS.items():
    with tf.Graph().as_default(), tf.Session() as session:
        results = tf.concat([tf.reshape(result, [-1]) for result in tf.nest.flatten(build())], 0)
        gradients = [g for g in tf.gradients(tf.reduce_sum(results**2), tf.trainable_variables()) if g is not None]
        gradients = tf.concat([tf.reshape(tf.convert_to_tensor(gradient), [-1]) for gradient in gradients], 0)
        fill_variables(session)
        record(label, [describe_variables(), *map(digest, session.run([results, gradients]))])

with tf.Graph().as_default(), tf.Session() as session:
    with tf.variable_scope("given", initializer=tf.constant_initializer(0.25)):
        legacy.embedding_attention_seq2seq(ids(1), ids(2), rnn(), 5, 6, 3)
    legacy.embedding_rnn_seq2seq(ids(1), ids(2), rnn(), 2000, 2000, 10)
    session.run(tf.global_variables_initializer())
    values = session.run({v.op.name: v for v in tf.global_variables()})
    record("a scope's initializer", {name: value.max() for name, value in values.items() if "given" in name})
    record("embedding limits", [round(float(value.max()), 2) for value in values.values() if len(value) == 2000])
