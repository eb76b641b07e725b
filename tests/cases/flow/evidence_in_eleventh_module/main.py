"""Predicts with an LSTM. The only sign of TF1 is in the last of ten imported Keras modules."""
from keras.layers import LSTM
from keras.models import Sequential

import data

model = Sequential([LSTM(1, input_shape=(3, 2), kernel_initializer="ones", recurrent_initializer="ones")])
print("%.4f" % model.predict(data.rows(), verbose=0)[0, 0])
