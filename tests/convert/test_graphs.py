"""Graphs made with compat.v1. A status of 0 means that the result agreed with the original in a real run."""

CLASSIFIER = """
    x, keep = given(None, 6, 6, 2), tf.placeholder(tf.float32, name="keep")
    training = tf.placeholder_with_default(False, [], "training")
    with tf.name_scope("conv1"):
        h = tf.nn.conv2d(x / 255.0, weight("kernel", 3, 3, 2, 4), [1, 2, 2, 1], "SAME") + weight("bias", 4)
    with tf.name_scope("norm"):
        gamma, beta = weight("gamma", 4), weight("beta", 4)
        moving = [weight(name, 4, trainable=False) for name in ("moving_mean", "moving_variance")]
        moments = tf.cond(training, lambda: tf.nn.moments(h, [0, 1, 2]), lambda: tuple(map(tf.identity, moving)))
        h = tf.nn.batch_normalization(h, *moments, beta, gamma, 1e-5)
    h = tf.nn.dropout(tf.reshape(tf.nn.relu(h), [-1, 36]), keep)
    with tf.name_scope("head"):
        logits = tf.nn.xw_plus_b(h, weight("W", 36, 3), weight("b", 3))
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=given(None, dtype=tf.int32, name="y"), logits=logits)
    tf.train.AdamOptimizer().minimize(tf.reduce_mean(loss))
    session, sample = started(), RANDOM.rand(2, 6, 6, 2).astype("float32") * 255
    tf.train.Saver().save(session, "run/model.ckpt", global_step=7)
    np.savez("sample.npz", x0=sample, y0=session.run(logits, {x: sample, keep: 1}))
"""


def test_a_training_checkpoint_becomes_named_layers_that_train(convert):
    result = convert(CLASSIFIER, "run")
    assert result.layers == ["Rescaling", "Conv2D", "BatchNormalization", "ReLU", "Flatten", "Dropout", "Dense"]
    assert 'layers.Conv2D(4, 3, strides=2, padding="same", name="conv1")(x)' in result.source
    assert 'layers.BatchNormalization(epsilon=1e-05, name="norm")(x)' in result.source
    assert "def build_model(dropout_rate=0.5)" in result.source
    assert result.trainable == (72 + 4) + (4 + 4) + (108 + 3)
    assert result.difference < 1e-5
    assert result.without_gradient == 0


def test_shared_weights_stay_shared_and_constants_stay_constant(convert):
    code = """
        table, kernel = weight("table", 7, 4), weight("kernel", 4, 4)
        def tower(name):
            h = tf.nn.embedding_lookup(table, given(None, 5, dtype=tf.int32, name=name))
            return tf.tanh(tf.matmul(tf.reduce_mean(h + np.arange(20.0).reshape(5, 4), 1), kernel))
        freeze(tf.matmul(tower("left") * tower("right") * 0.5, table, transpose_b=True), path="frozen.pbtxt")
    """
    result = convert(code, "frozen.pbtxt")
    assert result.trainable == 28 + 16
    assert {"Embedding", "Dense", "Constant", "WeightOf"} <= set(result.layers)


def test_a_loop_with_any_order_of_gates_is_an_lstm(convert):
    code = """
        x, kernel, bias = given(None, 4, 2), weight("lstm/kernel", 5, 12), weight("lstm/bias", 12)
        def step(state, item):
            o, g, f, i = tf.split(tf.matmul(tf.concat([item, state[0]], 1), kernel) + bias, 4, 1)
            c = tf.sigmoid(f + 1.0) * state[1] + tf.sigmoid(i) * tf.tanh(g)
            return tf.sigmoid(o) * tf.tanh(c), c
        zeros = tf.zeros([tf.shape(x)[0], 3])
        h = tf.scan(step, tf.transpose(x, [1, 0, 2]), (zeros, zeros))[0][-1]
        session = started()
        tf.saved_model.simple_save(session, "export", {"steps": x}, {"state": h})
    """
    result = convert(code, "export")
    assert result.layers == ["LSTM"]
    assert 'name="steps"' in result.source


def test_other_ops_get_a_small_layer_and_a_fixed_batch_is_freed(convert):
    code = """
        h = tf.nn.lrn(tf.nn.conv2d(given(1, 4, 4, 1), weight("w", 1, 1, 1, 4), [1] * 4, "SAME"), 1)
        freeze(tf.reshape(h, [1, 64]))
    """
    result = convert(code, "frozen.pb")
    assert result.layers == ["Conv2D", "LRN", "Flatten"]
    assert "Input   input  float32 (None, 4, 4, 1)" in result.text


def test_functional_control_flow_and_resource_variables(convert):
    code = """
        tf.enable_control_flow_v2()
        x, training = given(None, 4, 2), tf.placeholder_with_default(False, [], "training")
        kernel, recurrent = weight("rnn/kernel", 2, 3, use_resource=True), weight("rnn/u", 3, 3, use_resource=True)
        step = lambda h, item: tf.tanh(tf.matmul(item, kernel) + tf.matmul(h, recurrent))
        h = tf.scan(step, tf.transpose(x, [1, 0, 2]), tf.zeros([tf.shape(x)[0], 3]))[-1]
        y = tf.identity(tf.cond(training, lambda: tf.nn.dropout(h, rate=0.25), lambda: h), "y")
        tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(y))
        tf.train.Saver().save(started(), "./model")
    """
    result = convert(code, "model", "--outputs", "y")
    assert result.status == 0, result.text
    assert result.layers == ["SimpleRNN", "Dropout"]
    assert "Dropout(0.25" in result.source


def test_a_wrong_layer_is_named(convert):
    code = """
        from tf2migrate.convert.patterns import activations
        activations._OPS["Relu"] = "elu"
        h = tf.matmul(given(None, 3), weight("first/kernel", 3, 8))
        h = tf.nn.relu(tf.matmul(h, weight("second/kernel", 8, 8)))
        freeze(tf.nn.softmax(tf.matmul(h, weight("third/kernel", 8, 1))))
    """
    result = convert(code, "frozen.pb")  # the output is 1 in both
    assert result.status == 1
    assert "The first layer that differs is second:" in result.text


def test_unclear_outputs_are_listed_with_their_shapes(convert):
    code = """
        x = given(None, 3)
        for name, size in (("policy", 4), ("value", 1)):
            tf.matmul(x, weight(name + "_w", 3, size), name=name)
        tf.train.Saver().save(started(), "./model")
    """
    result = convert(code, "model.meta")
    assert result.status == 2
    assert result.text.splitlines()[1:] == ["  policy  float32 (None, 4)", "  value  float32 (None, 1)"]
    assert "did you mean policy" in convert(None, "model", "--outputs", "polcy").text


def test_ops_that_reach_outside_are_named_and_not_run(convert, tmp_path):
    code = """
        h = tf.matmul(given(None, 3), weight("w", 3, 2), name="features")
        with tf.control_dependencies([tf.io.write_file("written", "text")]):
            h = tf.identity(h, "logged")
        scale = tf.strings.to_number(tf.io.read_file("scale.txt", name="post/read"))
        freeze(tf.py_func(abs, [h * scale], tf.float32, name="post/custom"))
    """
    result = convert(code, "frozen.pb")
    assert result.text.splitlines() == [
        "2 ops can't be converted:",
        "  post/read (ReadFile) reads files, which needs --trust",
        "  post/custom (PyFunc) calls Python code that is not in the file",
        "To cut the model before them: --outputs logged",
    ]
    assert convert(None, "frozen.pb", "--outputs", "logged").layers == ["Dense"]
    assert not (tmp_path / "written").exists()


def test_names_from_the_file_are_harmless(convert):
    code = """
        x = given(None, 3, name="class")
        freeze(tf.matmul(x, weight("9/layers/kernel", 3, 2), name="import") + 1.0, path='a"b.pb')
    """
    result = convert(code, 'a"b.pb')
    assert 'class_ = keras.Input(shape=(3,), name="class")' in result.source
    assert 'name="9_layers"' in result.source
    assert 'name="a_b"' in result.source


def test_a_damaged_file_gets_one_line(convert, tmp_path):
    code = """
        y = tf.matmul(given(None, 30), weight("w", 30, 20))
        freeze(y)
        tf.train.Saver().save(started(), "./model")
        for path in map(Path, ("frozen.pb", "model.data-00000-of-00001")):
            path.write_bytes(path.read_bytes()[:900])
    """
    assert convert(code, "frozen.pb").text == "frozen.pb is not a TensorFlow graph, or is cut short"
    [line] = convert(None, "model").text.splitlines()
    assert line.startswith("the checkpoint model is damaged or incomplete")
