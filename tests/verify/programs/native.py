"""session.py as native TF2. Its variables have other names, and are made in another order."""

import numpy as np
import tensorflow as tf

first = tf.keras.layers.Dense(6, "tanh")
norm = tf.keras.layers.BatchNormalization()
second = tf.keras.layers.Dense(6, "tanh")
drop = tf.keras.layers.Dropout(0.3)
w = tf.Variable(tf.random.normal([6, 1]))
b = tf.Variable(tf.random.normal([1]))
optimizer = tf.keras.optimizers.Adam(0.01, epsilon=1e-8)


@tf.function
def predict(x, training=False):
    hidden = norm(first(x + tf.random.normal(tf.shape(x), stddev=0.1)), training=training)
    hidden = second(drop(hidden, training=training))
    if training:
        hidden = tf.nn.dropout(hidden, 0.1)
    return tf.matmul(hidden, w) + b


@tf.function
def train(x, y):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(predict(x, True) - y))
    weights = [w, b, *first.trainable_weights, *norm.trainable_weights, *second.trainable_weights]
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    return loss


for step in range(1000):
    features = np.random.randn(16, 6).astype("float32")
    print(train(features, features[:, :1]).numpy())
    if step % 2:
        print(predict(features).numpy(), b.numpy())
