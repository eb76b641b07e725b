"""`tf.contrib.slim.nets`: tf_slim's networks, repaired for current TensorFlow."""

from tf_slim.nets import (
    alexnet,
    inception,
    inception_v1,
    inception_v2,
    inception_v3,
    overfeat,
    resnet_utils,
    resnet_v1,
    resnet_v2,
    vgg,
)

from . import slim_repairs  # noqa: F401

# fmt: off
__all__ = [
    "alexnet", "inception", "inception_v1", "inception_v2", "inception_v3", "overfeat", "resnet_utils", "resnet_v1",
    "resnet_v2", "vgg",
]
# fmt: on
