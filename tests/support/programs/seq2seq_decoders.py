"""contrib.seq2seq: losses, helpers, attention and beam search. Needs Keras 2."""

import itertools

import numpy as np
from recording import (
    ON_TF1,
    describe_variables,
    digest,
    fill_variables,
    graph_mode,
    numbers,
    old,
    record,
    record_outcome,
    saved_files,
    tf,
)

graph_mode()
seq2seq = old("tensorflow.contrib.seq2seq", "seq2seq")
cells = tf.nn.rnn_cell
BATCH, WORDS, UNITS, END = 3, 6, 4, 2
LENGTHS = [4, 2, 0]


def summary(value):
    return value.tolist() if value.dtype.kind != "f" else digest(np.nan_to_num(np.clip(value, -99, 99)))


def check(label, build, train=False, static_shapes=True):
    """Record a model's variables, results and their static shapes."""
    with tf.Graph().as_default(), tf.Session() as session:
        results = [part.stack() if isinstance(part, tf.TensorArray) else part for part in tf.nest.flatten(build())]
        shapes = [str(part.shape.as_list()) for part in results]
        if train:
            gradients = tf.gradients(tf.reduce_sum(results[0] ** 2), tf.trainable_variables())
            results += [tf.convert_to_tensor(gradient) for gradient in gradients if gradient is not None]
        fill_variables(session, scale=1.5)
        record(label + ": variables", describe_variables())
        record(label + ": shapes", static_shapes and shapes)
        record(label, [summary(value) for value in session.run(results)])


def inputs():
    return tf.constant(numbers(BATCH, 4, UNITS, seed=1))


def embedding():
    return tf.get_variable("embedding", [WORDS, UNITS])


def decode(helper, cell=None, width=WORDS, **options):
    cell = cell or cells.GRUCell(UNITS)
    decoder = seq2seq.BasicDecoder(cell, helper, cell.zero_state(BATCH, tf.float32), tf.layers.Dense(width))
    # Steps that run in parallel draw their random numbers in any order.
    return seq2seq.dynamic_decode(decoder, parallel_iterations=1, **options)


def losses():
    targets, weights = [[1, 2], [0, 5], [3, 3]], tf.constant([[1.0, 0.5], [2.0, 0.0], [0.0, 0.0]])
    arguments = tf.constant(numbers(BATCH, 2, WORDS)), tf.constant(targets), weights
    for flags in itertools.product([False, True], repeat=4):
        record_outcome("loss %s" % (flags,), lambda: seq2seq.sequence_loss(*arguments, *flags).eval())
    own = seq2seq.sequence_loss(*arguments, softmax_loss_function=lambda labels, logits: logits[:, 1])
    record("own loss", own.eval())
    record_outcome("loss of the wrong rank", seq2seq.sequence_loss, arguments[0][0], *arguments[1:])


with tf.Graph().as_default(), tf.Session():
    losses()
    record("tile_batch", seq2seq.tile_batch({"a": tf.constant([[1, 2], [3, 4]])}, 2)["a"].eval())
    record("hardmax", seq2seq.hardmax(numbers(2, 3)).eval())
    rng = np.random.RandomState(0)
    steps, parents = rng.randint(0, 7, (5, 4, 3)).astype("int32"), rng.randint(0, 3, (5, 4, 3)).astype("int32")
    record("gather_tree", seq2seq.gather_tree(steps, parents, [5, 3, 0, 9], END).eval())
    stop, start = np.abs(numbers(2, 5)), np.abs(numbers(2, 5, seed=1)) / 3
    for mode in "parallel", "recursive", "hard", "other":
        record_outcome("monotonic " + mode, lambda: seq2seq.monotonic_attention(stop, start, mode).eval())

check("training", lambda: decode(seq2seq.TrainingHelper(inputs(), LENGTHS)), train=True)
check(
    "training, time-major and imputed",
    lambda: decode(
        seq2seq.TrainingHelper(tf.transpose(inputs(), [1, 0, 2]), LENGTHS, time_major=True),
        cells.BasicLSTMCell(UNITS),
        output_time_major=True,
        impute_finished=True,
        maximum_iterations=3,
        scope="mine",
    ),
    train=True,
)
check("greedy", lambda: decode(seq2seq.GreedyEmbeddingHelper(embedding(), [0, 1, 4], END), maximum_iterations=5))
check(
    "sampled",
    lambda: decode(seq2seq.SampleEmbeddingHelper(embedding(), [0, 1, 4], END, 2.0, seed=3), maximum_iterations=5),
)
check(
    "scheduled embedding",
    lambda: decode(seq2seq.ScheduledEmbeddingTrainingHelper(inputs(), LENGTHS, embedding(), 0.5, False, 1, 2)),
    train=True,
)
check(
    "scheduled output",
    lambda: decode(
        seq2seq.ScheduledOutputTrainingHelper(inputs(), LENGTHS, 0.5, False, 1, tf.tanh, -inputs()), width=UNITS
    ),
    train=True,
    static_shapes=False,
)
check(
    "inference",
    lambda: decode(
        seq2seq.InferenceHelper(tf.tanh, [WORDS], tf.float32, numbers(BATCH, WORDS), lambda ids: ids[:, 0] > 0.5),
        maximum_iterations=4,
    ),
)
check(
    "custom",
    lambda: decode(
        seq2seq.CustomHelper(
            lambda: (tf.constant([False, True, False]), tf.ones([BATCH, WORDS])),
            lambda time, outputs, state: tf.argmin(outputs, 1, output_type=tf.int32),
            lambda time, outputs, state, sample_ids: (time >= [1, 1, 2], outputs, state),
        )
    ),
)


def attending(kind, copies=1, size=3, wrapper=None, **options):
    memory = seq2seq.tile_batch(tf.constant(numbers(BATCH, 5, 7, seed=2)), copies)
    lengths = seq2seq.tile_batch(tf.constant([5, 2, 3]), copies)
    mechanisms = [getattr(seq2seq, name)(UNITS, memory, lengths, **options) for name in kind.split()]
    mechanism = mechanisms if len(mechanisms) > 1 else mechanisms[0]
    return seq2seq.AttentionWrapper(cells.BasicLSTMCell(UNITS), mechanism, size, True, **(wrapper or {}))


for kind, options in [
    ("LuongAttention", {"scale": True}),
    ("LuongAttention", {"size": None, "probability_fn": tf.sigmoid, "score_mask_value": -1.0}),
    ("BahdanauAttention", {"wrapper": {"output_attention": False, "name": "attention"}}),
    ("BahdanauAttention", {"normalize": True}),
    ("LuongAttention BahdanauAttention LuongAttention", {"size": [2, 3, 4]}),
    ("LuongMonotonicAttention", {"scale": True, "mode": "recursive"}),
    ("BahdanauMonotonicAttention", {"normalize": True, "sigmoid_noise": 0.5, "sigmoid_noise_seed": 1}),
]:
    check(
        "%s with %s" % (kind, sorted(options)),
        lambda: decode(seq2seq.TrainingHelper(inputs(), LENGTHS), attending(kind, **options), impute_finished=True),
        train=True,
    )


def beam_search(cell, width, starts=(0, 1, 4), **options):
    state = cell.zero_state(BATCH * width, tf.float32)
    if isinstance(state, seq2seq.AttentionWrapperState):
        encoded = cells.LSTMStateTuple(*tf.unstack(numbers(2, BATCH, UNITS)))
        state = state.clone(cell_state=seq2seq.tile_batch(encoded, width))
    output_layer = tf.layers.Dense(WORDS)
    decoder = seq2seq.BeamSearchDecoder(cell, embedding(), starts, END, state, width, output_layer, **options)
    return seq2seq.dynamic_decode(decoder, maximum_iterations=6)


check("beam", lambda: beam_search(cells.GRUCell(UNITS), 3))
check("beam, length penalty", lambda: beam_search(attending("LuongAttention", 4), 4, length_penalty_weight=1.5))
check("beam, coverage", lambda: beam_search(attending("BahdanauAttention", 4), 4, coverage_penalty_weight=0.3))
for reorder in False, True:
    check(
        "beam, any batch size, reordered %s" % reorder,
        lambda: beam_search(
            attending("LuongAttention", 4),
            4,
            tf.placeholder_with_default([0, 1, 4], [None]),
            reorder_tensor_arrays=reorder,
            coverage_penalty_weight=0.3,
        ),
        static_shapes=False,
    )

with tf.Graph().as_default(), tf.Session() as session:
    cell = attending("BahdanauAttention", 2, normalize=True)
    outputs, _, _ = beam_search(cell, 2)
    checkpoint = str(saved_files("attention_decoder") / "model")
    session.run(tf.global_variables_initializer())
    record("initial values", {v.op.name: v.eval() for v in tf.global_variables() if v.op.name[-2:] in ("_g", "_b")})
    if ON_TF1:
        fill_variables(session, scale=2)
        tf.train.Saver().save(session, checkpoint, write_meta_graph=False, write_state=False)
    tf.train.Saver().restore(session, checkpoint)
    record("from a 1.15 checkpoint", session.run([outputs.predicted_ids, outputs.beam_search_decoder_output.scores]))
    record_outcome("untiled memory", lambda: session.run(cell.zero_state(BATCH, tf.float32).attention))
