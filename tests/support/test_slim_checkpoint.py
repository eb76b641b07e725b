"""A slim network with batch norm, migrated from its TF1 source, loads the checkpoint that TF 1.15 wrote."""

import json

from tests.support import record

PROGRAM = """
    import sys

    import numpy as np
    import tensorflow as tf
    from tensorflow.contrib.slim.python.slim.nets import resnet_v1

    slim = tf.contrib.slim
    images = tf.placeholder(tf.float32, [None, 8, 8, 2])
    blocks = [resnet_v1.resnet_v1_block("block1", 2, 2, 2), resnet_v1.resnet_v1_block("block2", 2, 1, 1)]
    with slim.arg_scope(resnet_v1.resnet_arg_scope()):
        logits, _ = resnet_v1.resnet_v1(images, blocks, 3, is_training=False, include_root_block=False, scope="net")
    with tf.Session() as session:
        slim.assign_from_checkpoint_fn(sys.argv[1], slim.get_model_variables())(session)
        print(session.run(logits, {images: np.random.RandomState(5).uniform(-1, 1, (2, 8, 8, 2))}).tolist())
"""


def test_migrated_network_gives_the_recorded_outputs(project):
    program = project(PROGRAM)
    assert program.fix().remaining == []
    output = program.run("main.py", record.HERE / "recorded" / "slim_batch_norm" / "resnet")
    assert record.same(json.loads(output), record.recorded("slim_batch_norm")["restored outputs"])
