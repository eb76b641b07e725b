import numpy as np
import tensorflow as tf

from model import Model

model = Model()
with tf.Session() as sess:
    model.saver.restore(sess, "run/model")
    print("%.4f" % sess.run("loss:0", {model.x: np.eye(2)}))
