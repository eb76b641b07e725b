"""Well-known image networks at their full size, frozen by TensorFlow 1.15."""

import tensorflow as tf
from recording import RANDOM, given, main, model
from tensorflow.contrib import slim
from tensorflow.contrib.slim import nets


def images(size):
    return given(RANDOM.uniform(-1, 1, (2, size, size, 3)).astype("float32"))


@model("frozen", gain=2.0)
def inception_v3():
    with slim.arg_scope(nets.inception.inception_v3_arg_scope()):
        return nets.inception.inception_v3(images(299), 1001, is_training=False)[1]["Predictions"]


@model("frozen", gain=0.8)
def resnet_50():
    with slim.arg_scope(nets.resnet_v1.resnet_arg_scope()):
        return tf.squeeze(nets.resnet_v1.resnet_v1_50(images(224), 1000, is_training=False)[0], [1, 2])


@model("frozen", gain=2.0)
def vgg_16():
    with slim.arg_scope(nets.vgg.vgg_arg_scope()):
        return nets.vgg.vgg_16(images(224), is_training=False)[0]


@model("frozen")
def mobilenet_v2():
    tf.keras.backend.set_learning_phase(0)
    return tf.keras.applications.MobileNetV2(weights=None, input_tensor=images(224)).output


@model("frozen", gain=1.5)
def densenet_121():
    tf.keras.backend.set_learning_phase(0)
    return tf.keras.applications.DenseNet121(weights=None, input_tensor=images(224)).output


if __name__ == "__main__":
    main()
