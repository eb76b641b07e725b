"""Loads weights by layer name, leaving out the head, through keras.engine. Recorded on TF 1.15."""
import h5py
import keras.engine as KE
import keras.layers as KL
import keras.models as KM
import numpy as np
from keras.engine import saving


class Halve(KE.Layer):
    def call(self, inputs):
        return inputs / 2

    def compute_output_shape(self, input_shape):
        return input_shape


def build(classes, start):
    image = KL.Input(shape=[3], name="image")
    body = KL.Dense(2, name="body", kernel_initializer=start)(image)
    return KM.Model(image, KL.Dense(classes, name="head", kernel_initializer="ones")(Halve()(body)))


build(4, "ones").save_weights("pretrained.h5")
model = build(2, "zeros")
with h5py.File("pretrained.h5", mode="r") as f:
    saving.load_weights_from_hdf5_group_by_name(f, [each for each in model.layers if each.name != "head"])
print(["%.4f" % v for v in model.predict(np.array([[1.0, 2.0, 4.0]]), verbose=0)[0]])
