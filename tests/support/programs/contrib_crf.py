"""CRF scores, gradients and decoding, with padding, empty sequences and a single step."""

import numpy as np
from recording import describe_variables, digest, fill_variables, graph_mode, numbers, old, record, tf

graph_mode()
crf = old("tensorflow.contrib.crf", "crf")

for label, lengths in {"padded": [5, 3, 1, 0], "all shorter": [3, 2, 2, 1], "one step": [1, 1, 0, 1]}.items():
    steps = 1 if label == "one step" else 5
    with tf.Graph().as_default(), tf.Session() as session:
        scores = tf.placeholder_with_default(2 * numbers(4, steps, 3), [None, None, 3])
        tags = tf.placeholder_with_default(
            np.random.RandomState(1).randint(3, size=(4, steps), dtype="int32"), [None, None]
        )
        lengths = tf.placeholder_with_default(lengths, [None])
        with tf.variable_scope("crf"):
            likelihood, transitions = crf.crf_log_likelihood(scores, tags, lengths)
        gradients = [tf.convert_to_tensor(g) for g in tf.gradients(likelihood, [scores, transitions])]
        allowed = tf.one_hot(tags, 3) + tf.one_hot(tags * 0, 3) > 0
        multitag = crf.crf_multitag_sequence_score(scores, allowed, lengths, transitions)
        fill_variables(session, scale=2)
        record(
            label + ": likelihood",
            [session.run(likelihood), describe_variables(), *map(digest, session.run(gradients))],
        )
        record(label + ": decoded", session.run(crf.crf_decode(scores, transitions, lengths)))
        record(label + ": unary", session.run(crf.crf_unary_score(tags, lengths, scores)))
        record(label + ": multitag", session.run(tf.boolean_mask(multitag, lengths > 0)))
        record(label + ": viterbi", crf.viterbi_decode(*session.run([scores[0], transitions])))
