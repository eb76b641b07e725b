import tensorflow.compat.v1 as tf
from tf1_support import nest

tf.disable_v2_behavior()

print(tf.Session().run(tf.add_n(nest.flatten([1, [2]]))), nest.flatten_up_to([0], [[2]]))
