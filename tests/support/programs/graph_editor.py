"""Rewiring with graph_editor: which operations read what afterwards, and the gradients that then flow."""

from recording import graph_mode, old, record, record_outcome, tf

graph_mode()
ge = old("tensorflow.contrib.graph_editor", "graph_editor")

EDITS = {
    "reroute_ts": lambda c, v, y, z: ge.reroute_ts([v.value()], [c]),
    "reroute_ts of one tensor": lambda c, v, y, z: ge.reroute_ts(v.value(), c),
    "can_modify": lambda c, v, y, z: ge.reroute_ts([v.value()], [c], can_modify=[y.op]),
    "cannot_modify": lambda c, v, y, z: ge.reroute_ts([v.value()], [c], cannot_modify=[y.op]),
    "swap_ts": lambda c, v, y, z: ge.swap_ts([c], [v.value()]),
    "swap_outputs": lambda c, v, y, z: len(ge.swap_outputs(ge.sgv(c.op), ge.sgv(v.value().op))),
    "swap_outputs of operations": lambda c, v, y, z: len(ge.swap_outputs(c.op, v.value().op)),
    "reroute_outputs": lambda c, v, y, z: len(ge.reroute_outputs(ge.sgv(v.value().op), ge.sgv(c.op))),
    "reroute_outputs of tensors": lambda c, v, y, z: len(ge.reroute_outputs(ge.sgv(v.value()), ge.sgv(c))),
    "swap_inputs of a tensor": lambda c, v, y, z: len(ge.swap_inputs(y.op, [v.value()])),
    "reroute_inputs": lambda c, v, y, z: len(ge.reroute_inputs(ge.sgv(v.value()), y.op)),
    "connect": lambda c, v, y, z: len(ge.connect(ge.sgv(v.value().op), ge.sgv(z.op).remap_inputs([1]))),
    "wrong shape": lambda c, v, y, z: ge.reroute_ts([tf.zeros([2])], [c]),
    "wrong count": lambda c, v, y, z: ge.reroute_ts([c, c], [c]),
}

for label, edit in EDITS.items():
    with tf.Graph().as_default(), tf.Session() as sess:
        c, v = tf.constant(2.0, name="c"), tf.Variable(5.0, name="v")
        y = tf.multiply(c, c, name="y")
        z = tf.add(y, c, name="z")
        other = tf.negative(v, name="other")
        record_outcome(label, edit, c, v, y, z)
        sess.run(v.initializer)
        record(label + " gives", sess.run([y, z, other, tf.gradients(z + 0 * v, v)]))

with tf.Graph().as_default(), tf.Session() as sess:
    c, v = tf.constant(2.0, name="c"), tf.Variable(5.0, name="v")
    with tf.name_scope("net"):
        apart = tf.square(3.0)
        z = tf.tanh(0.1 * c) * c + apart
    copied = ge.graph_replace({"z": z, "apart": apart}, {c: v.value()})
    sess.run(v.initializer)
    record("graph_replace", sess.run([copied, z, tf.gradients(copied["z"], v)]))
    record("graph_replace names", [copied["z"].name, copied["apart"].name])
    record_outcome("not connected", ge.graph_replace, apart, {c: v.value()})
