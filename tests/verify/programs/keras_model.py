"""A Keras model that runs unchanged on every Keras."""

import numpy as np
from tensorflow import keras

x = np.random.randn(20, 4).astype("float32")
model = keras.Sequential()
model.add(keras.layers.Dense(40, activation="tanh", input_shape=(4,)))
model.add(keras.layers.Dropout(0.25))
model.add(keras.layers.Dense(40, activation="tanh", kernel_regularizer=keras.regularizers.l2(0.01)))
model.add(keras.layers.Dense(1))
model.compile(keras.optimizers.SGD(0.05), "mse")
y = x[:, :1] + 0.1 * np.random.randn(20, 1)
model.fit(x, y, batch_size=8, epochs=2, verbose=0, callbacks=[], validation_data=(x, y))
print(model.predict(x, verbose=0), model.evaluate(x, y, verbose=0))
