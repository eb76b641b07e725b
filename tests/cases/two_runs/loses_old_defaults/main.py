"""Predicts with an LSTM that another module builds. Fix main.py alone first, then the folder."""
from keras.utils import np_utils

import net

x = np_utils.to_categorical([[0, 1, 1], [1, 0, 0]], 2).reshape(2, 3, 2)
for value in net.build().predict(x, verbose=0).ravel():
    print("%.4f" % value)
