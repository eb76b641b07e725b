"""cuDNN's layers. Needs Keras 2.

They need a GPU on TF 1.15, so there the numbers come from its cells for running their checkpoints on a CPU.
"""

from recording import ON_TF1, digest, fill_variables, graph_mode, numbers, old, record, tf

graph_mode()
cudnn = old("tensorflow.contrib.cudnn_rnn", "cudnn_rnn")
rnn = old("tensorflow.contrib.rnn", "rnn")
LENGTHS = [5, 3]
CELLS = {
    "CudnnLSTM": lambda: cudnn.CudnnCompatibleLSTMCell(3),
    "CudnnGRU": lambda: cudnn.CudnnCompatibleGRUCell(3),
    "CudnnRNNRelu": lambda: rnn.BasicRNNCell(3, tf.nn.relu),
}


def on_cpu(cell, inputs, is_both):
    options = {"dtype": tf.float32, "sequence_length": LENGTHS, "time_major": True}
    if not is_both:
        return tf.nn.dynamic_rnn(rnn.MultiRNNCell([cell(), cell()]), inputs, **options)
    outputs, forward, backward = rnn.stack_bidirectional_dynamic_rnn(
        [cell(), cell()], [cell(), cell()], inputs, **options
    )
    return outputs, [state for pair in zip(forward, backward) for state in pair]


for kind, cell in CELLS.items():
    for direction in ("unidirectional", "bidirectional"):
        label = kind + " " + direction
        with tf.Graph().as_default():
            layer = getattr(cudnn, kind)(2, 3, direction=direction)
            layer(tf.zeros([5, 2, 4]))
            saved = (
                [spec.name for spec in layer.saveable.specs] if ON_TF1 else [v.op.name for v in tf.global_variables()]
            )
            record(label + " checkpoint", sorted(saved))
        with tf.Graph().as_default(), tf.Session() as session:
            inputs = tf.constant(numbers(5, 2, 4))
            if ON_TF1:
                with tf.variable_scope("layer"):
                    outputs, finals = on_cpu(cell, inputs, direction == "bidirectional")
                states = [[s.h for s in finals], [s.c for s in finals]] if kind == "CudnnLSTM" else [list(finals)]
            else:
                layer = getattr(cudnn, kind)(2, 3, direction=direction, name="layer")
                start = tuple(tf.zeros(shape) for shape in layer.state_shape(2))
                outputs, states = layer(inputs, start, LENGTHS)
            fill_variables(session)
            record(label, [digest(value) for value in session.run([outputs, *states])])
