"""Holds a table in a variable that a Lambda layer makes, and reshapes with an unknown size. Recorded on TF 1.15."""
import keras.backend as K
import keras.layers as KL
import numpy as np
import tensorflow as tf
from keras.models import Model

table = np.arange(4, dtype="float32").reshape(1, 1, 4)
given = KL.Input((None, 4))
offsets = KL.Lambda(lambda x: tf.Variable(table))(given)
moved = KL.Lambda(lambda pair: tf.log(pair[0] + pair[1]))([given, offsets])
pairs = KL.Reshape((K.int_shape(moved)[1] or -1, 2, 2))(moved)
out = Model(given, pairs).predict(np.ones((1, 3, 4)))
print(out.shape, "%.4f" % out.sum())
