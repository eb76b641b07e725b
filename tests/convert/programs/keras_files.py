"""Models saved by Keras 2.2.4 and by the tf.keras of TensorFlow 1.15."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers as k
from recording import floats, ints, keras_model, main


@keras_model()
def keras_convnet():
    regularized = k.Conv2D(4, 3, padding="same", kernel_regularizer=keras.regularizers.l2(0.01), input_shape=(8, 8, 3))
    middle = [k.BatchNormalization(), k.LeakyReLU(0.1), k.ZeroPadding2D(), k.SeparableConv2D(4, 3), k.MaxPooling2D()]
    end = [
        k.Conv2DTranspose(2, 3, strides=2),
        k.UpSampling2D(),
        k.Cropping2D(((1, 2), (0, 1))),
        k.Flatten(),
        k.Dropout(0.3),
    ]
    return keras.Sequential([regularized, *middle, *end, k.Dense(3, activation="softmax")]), [floats(2, 8, 8, 3)]


@keras_model(layout=True)
def keras_text():
    start = [k.Embedding(20, 4, mask_zero=True, input_length=6), k.Bidirectional(k.LSTM(3, return_sequences=True))]
    made = keras.Sequential([*start, k.TimeDistributed(k.Dense(3, activation="hard_sigmoid")), k.SimpleRNN(2)])
    return made, [ints(20, 3, 6) * (np.arange(6) < 4)]


@keras_model()
def keras_nested():
    tower = keras.Sequential([k.Dense(4, input_shape=(3,), trainable=False), k.BatchNormalization(), k.PReLU()])
    left, right = keras.Input((3,), name="left"), keras.Input((3,), name="right")
    pair = [tower(left), tower(right)]
    return keras.Model([left, right], [k.Dot(1, normalize=True)(pair), k.Dense(2)(k.concatenate(pair))]), [
        floats(3, 3),
        floats(3, 3),
    ]


@keras_model()
def keras_seq2seq():
    source, target = keras.Input((None, 3)), keras.Input((None, 2))
    state = k.LSTM(4, return_state=True)(source)[1:]
    outputs = k.LSTM(4, return_sequences=True, return_state=True)(target, initial_state=state)[0]
    return keras.Model([source, target], k.Dense(2)(outputs)), [floats(2, 4, 3), floats(2, 5, 2)]


@keras_model()
def keras_video():
    frame = keras.Sequential([k.Conv2D(2, 3, input_shape=(5, 5, 1)), k.BatchNormalization()])
    rest = [k.ConvLSTM2D(2, 2), k.GlobalAveragePooling2D(), k.RepeatVector(2), k.RNN([k.GRUCell(3), k.LSTMCell(2)])]
    return keras.Sequential([k.TimeDistributed(frame, input_shape=(3, 5, 5, 1)), *rest]), [floats(2, 3, 5, 5, 1)]


@keras_model()
def keras_removed_layers():
    start = [k.LocallyConnected1D(3, 2, input_shape=(4, 2)), k.ThresholdedReLU(0.1), k.Dropout(0.2)]
    return keras.Sequential([*start, k.LSTM(3), k.Dense(2)]), [floats(3, 4, 2)]


@keras_model()
def tf_keras_ops():
    x = tf.keras.Input((4, 3))
    h = tf.keras.layers.LayerNormalization()(tf.keras.layers.Dense(3)(x) * 2.0 + x)
    return tf.keras.Model(x, tf.keras.layers.Dense(2)(tf.reduce_mean(h, 1))), [floats(3, 4, 3)]


@keras_model("--trust")
def keras_lambda():
    scale = k.Lambda(lambda x: x / 127.5 - 1.0, input_shape=(4, 3))
    mean = k.Lambda(lambda x: keras.backend.mean(x[:, 1:], axis=1))
    return keras.Sequential([scale, k.Dense(3), mean, k.Dense(2)]), [floats(3, 4, 3)]


if __name__ == "__main__":
    main()
