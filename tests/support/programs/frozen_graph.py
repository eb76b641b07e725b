"""frozen_function gives what a Session gives on TF 1.15, for a graph that TF 1.15 froze."""

from recording import ON_TF1, either, graph_mode, numbers, record, saved_files, tf

path = saved_files("frozen_graph") / "model.pb"
if ON_TF1:
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.placeholder(tf.float32, [None, 2], name="x")
        steps = tf.placeholder_with_default(2, [], name="steps")
        w = tf.Variable(numbers(2, 2), name="w")
        tf.identity(tf.while_loop(lambda i, h: i < steps, lambda i, h: (i + 1, tf.matmul(h, w)), (0, x))[1], name="y")
        tf.string_join([tf.placeholder(tf.string, name="text"), "!"], name="shout")
        tf.reduce_sum(tf.multiply(x, 2, name="twice"), name="total")
        sess.run(w.initializer)
        frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["y", "shout", "total"])
    path.write_bytes(frozen.SerializeToString())

with tf.Graph().as_default() as graph:
    tf.import_graph_def(tf.GraphDef.FromString(path.read_bytes()), name="net")


def run(fetches, feed, graph=graph):
    if ON_TF1:
        return tf.Session(graph=graph).run(fetches, feed)
    return either(None, "tf1_support.pruning").frozen_function(graph, feed, fetches)(*feed.values())


def cases(mode):
    x = graph.get_tensor_by_name("net/x:0")
    record(mode + " loop", run("net/y:0", {x: [[1, 2]]}))
    record(mode + " default overridden", run(["net/y:0"], {x: numbers(3, 2).astype("float64"), "net/steps:0": 3}))
    record(mode + " nested", run({"b": ("net/total:0", x), "a": ["net/total:0"]}, {x: [[1, 2]]}))
    record(mode + " inner tensor fed", run("net/total:0", {"net/twice:0": [[5, 6]], x: [[1, 2]]}))
    record(mode + " text", run("net/shout:0", {"net/text:0": "h\u00e9"}))
    record(mode + " no feed", run("net/w:0", {}))
    record(mode + " type", type(run("net/total:0", {x: [[1, 2]]})).__name__)


def early_batch_norm(scaled):
    old = tf.GraphDef()
    names = ["x", "mean", "variance", "offset", "scale"]
    for name in names:
        old.node.add(name=name, op="Placeholder").attr["dtype"].type = tf.float32.as_datatype_enum
    norm = old.node.add(name="y", op="BatchNormWithGlobalNormalization", input=names).attr
    norm["T"].type, norm["variance_epsilon"].f = tf.float32.as_datatype_enum, 0.1
    norm["scale_after_normalization"].b = scaled
    with tf.Graph().as_default() as holder:
        tf.import_graph_def(old, name="")
    feed = {name + ":0": abs(numbers(2, seed=seed)) for seed, name in enumerate(names)}
    return run("y:0", {**feed, "x:0": numbers(1, 1, 2, 2)}, holder)


record("2015's batch norm", [early_batch_norm(True), early_batch_norm(False)])
cases("eager")
graph_mode()
cases("graph")
