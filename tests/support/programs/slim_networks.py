"""The ready-made networks build with the same variables and end points."""

import zlib

from recording import describe_variables, graph_mode, old, record, tf

graph_mode()
slim = old("tensorflow.contrib.slim", "slim")


def nets(name):
    return old("tensorflow.contrib.slim.python.slim.nets." + name, "slim_nets." + name)


inception, resnet_v2 = nets("inception"), nets("resnet_v2")
CASES = {
    "alexnet": (nets("alexnet").alexnet_v2_arg_scope, nets("alexnet").alexnet_v2),
    "overfeat": (nets("overfeat").overfeat_arg_scope, nets("overfeat").overfeat),
    "vgg": (nets("vgg").vgg_arg_scope, nets("vgg").vgg_a),
    "inception_v1": (inception.inception_v1_arg_scope, lambda x: inception.inception_v1_base(x, "Mixed_3b")),
    "inception_v2": (inception.inception_v2_arg_scope, lambda x: inception.inception_v2_base(x, "Mixed_3b")),
    "inception_v3": (inception.inception_v3_arg_scope, lambda x: inception.inception_v3_base(x, "Mixed_5b")),
    "resnet_v2": (
        nets("resnet_utils").resnet_arg_scope,
        lambda x: resnet_v2.resnet_v2(x, [resnet_v2.resnet_v2_block("block", 4, 2, 2)], 5),
    ),
}
for label, (scope, network) in CASES.items():
    with tf.Graph().as_default(), slim.arg_scope(scope()):
        side = 231 if label == "overfeat" else 224
        output, ends = network(tf.placeholder(tf.float32, [None, side, side, 3]))
        variables = describe_variables()
        record(label, [output.name, output.shape.as_list(), list(ends)])
        record(label + ": variables", [len(variables), variables[-1], zlib.crc32(str(variables).encode())])
        record(
            label + ": collections", [len(tf.get_collection(key)) for key in ("update_ops", "regularization_losses")]
        )
