"""Frozen Keras models have TF 1.15's input and output names and give its numbers."""

from recording import ON_TF1, either, numbers, record, tf

keras = either("tensorflow.keras", "tensorflow.keras")
layers = keras.layers


def check(label, model, names=None):
    model.set_weights([abs(numbers(*w.shape, seed=i)) for i, w in enumerate(model.get_weights())])
    if ON_TF1:
        inputs, outputs, session = model.inputs, model.outputs, keras.backend.get_session()
        names = names or [t.op.name for t in outputs]
        frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, names)
    else:
        support = either(None, "tf1_support.keras_freezing")
        inputs, frozen = support.graph_inputs(model), support.freeze_model(model, names)
        names = names or [t.op.name for t in support.graph_outputs(model)]
    feed = {t.name: numbers(2, *t.shape.as_list()[1:]) for t in inputs}
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.import_graph_def(frozen, name="")
        record(label, [sorted(feed), names, sess.run([name + ":0" for name in names], feed)])
    assert not any("Variable" in node.op or node.op == "VarHandleOp" for node in frozen.node)


left, right = layers.Input((3,)), layers.Input((3,), name="Right-Side")
hidden = layers.Dropout(0.5)(layers.BatchNormalization()(layers.Dense(3, name="hidden")(left)))
both = layers.Concatenate()([hidden, right])
heads = [
    layers.Dense(2, activation=a, name="head_" + str(a))(both) for a in ("softmax", "sigmoid", "relu", "tanh", None)
]
functional = keras.Model([left, right], heads)
check("functional", functional)
check("named", functional, ["head_softmax/BiasAdd", "hidden/BiasAdd", "head_softmax/Softmax"])
check("sequential", keras.Sequential([layers.Dense(2, input_shape=(3,)), layers.Activation("softmax")]))
check("convolution", keras.Sequential([layers.Conv2D(1, 2, input_shape=(3, 3, 1))]))
recurrent = layers.LSTM(2, recurrent_activation="sigmoid", input_shape=(4, 3))
check("recurrent", keras.Sequential([recurrent, layers.Dense(1, use_bias=False)]))
