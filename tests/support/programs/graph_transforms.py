"""Each transform leaves the same kinds of node, and the same results."""

from recording import digest, graph_mode, numbers, old, record, tf

graph_mode()
transform = old("tensorflow.tools.graph_transforms", "graph_transforms").TransformGraph

x = tf.placeholder(tf.float32, [None, 40], name="x")
shifted = tf.subtract(x, 2.0, name="shifted")
with tf.device("/cpu:0"):
    weights = tf.identity(tf.constant(numbers(40, 30))) * 3.0
tf.nn.relu(tf.check_numerics(tf.matmul(shifted, weights), "bad"), name="y")
tf.square(x, name="unused")
graph = tf.get_default_graph().as_graph_def()

for start, steps in [
    ("shifted", ['strip_unused_nodes(type=float, shape="2,40")']),
    ("x", ["remove_nodes(op=Identity, op=CheckNumerics) remove_device", "sort_by_execution_order"]),
    ("x", ["fold_constants(ignore_errors=true)", "fold_batch_norms", "add_default_attributes"]),
    ("x", ["fold_constants", "quantize_weights"]),
]:
    result = transform(graph, [start], ["y"], steps)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(result, name="")
        value = session.run("y:0", {start + ":0": numbers(2, 40, seed=1)})
    record(" ".join(steps), [sorted(node.op for node in result.node), digest(value)])
