"""Both replacements for make_template in a TF1 graph: names, sharing, order, kinds of variable and numbers."""

from recording import ON_TF1, describe_variables, either, fill_variables, graph_mode, numbers, record, saved_files, tf

graph_mode()


def body(x, gain=1.0):
    w = tf.get_variable("w", [3, 3])
    with tf.variable_scope(None, "block"):
        a = tf.get_variable("a", [3], use_resource=True)
    with tf.variable_scope(None, "block"):
        a = a + tf.get_variable("a", [3], collections=["mine", tf.GraphKeys.GLOBAL_VARIABLES])
    tf.get_variable("seen", [], tf.int32, tf.zeros_initializer(), trainable=False)
    tf.get_local_variable("scratch", initializer=1.0)
    return tf.identity(gain * tf.tanh(tf.matmul(x, w) + a), name="out")


def doubled(getter, name, *args, **kwargs):
    variable = getter(name, *args, **kwargs)
    return 2 * variable if name.endswith("/w") else variable


def names(variables):
    return [v.name for v in variables]


for kind in ("template_layer.TemplateLayer", "template.TemplateModule"):
    make = either("tensorflow.make_template", "tf1_support." + kind)
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.constant(numbers(2, 3))
        first, second = make("net", body), make("net", body, gain=0.5)
        with tf.variable_scope("outer"):
            early = make("early", body, True, custom_getter_=doubled)
        unique = make("ignored", body, unique_name_="fixed")
        nested = make("nested", lambda x: inner(inner(x)))
        inner = make("inner", body)
        record(kind + " before a call", [names(first.variables), first.variable_scope_name, early.variable_scope_name])
        outputs = [first(x), second(x), early(x), early(x), unique(x), nested(x), nested(x)]
        with tf.variable_scope("elsewhere"):
            outputs += [first(x * 2), inner(x)]
        train = tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(tf.square(outputs)))
        record(kind + " graph", describe_variables())
        record(kind + " dtypes", [v.dtype.name for v in first.variables])
        record(kind + " operations", names(outputs))
        record(kind + " collection", names(tf.get_collection("mine")))
        for listed in ("variables", "trainable_variables", "non_trainable_weights", "local_variables"):
            record(kind + " " + listed, [names(getattr(template, listed)) for template in (first, early, nested)])
        fill_variables(sess)
        sess.run(train)
        record(kind + " trained", sess.run(outputs))

        checkpoint = str(saved_files("template_graph") / "model")
        saver = tf.train.Saver(first.trainable_variables)
        if ON_TF1:
            saver.save(sess, checkpoint, write_meta_graph=False, write_state=False)
        sess.run(tf.global_variables_initializer())
        saver.restore(sess, checkpoint)
        record(kind + " restored", sess.run(outputs[0]))
