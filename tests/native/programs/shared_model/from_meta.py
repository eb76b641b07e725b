import numpy as np
import tensorflow as tf

with tf.Session() as sess:
    tf.train.import_meta_graph("run/model.meta").restore(sess, "run/model")
    print("%.4f" % sess.run("loss:0", {"x:0": np.eye(2)}))
