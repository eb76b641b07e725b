"""Trains, from the latest checkpoint if there is one."""
import os

import numpy as np
import tensorflow as tf

from model import Model

model = Model()
summary = tf.summary.scalar("loss", model.loss)
config = tf.ConfigProto()
config.gpu_options.allow_growth = True  # shares the GPU
with tf.Session(config=config) as sess:
    writer = tf.summary.FileWriter("logs", sess.graph)
    sess.run(tf.global_variables_initializer())
    if os.path.isdir("run"):
        model.saver.restore(sess, tf.train.latest_checkpoint("run"))
    for step in range(3):
        sess.run(model.train, {model.x: np.eye(2)})
        writer.add_summary(sess.run(summary, {model.x: np.eye(2)}), step)
    writer.close()
    model.saver.save(sess, "run/model")
    for event in tf.train.summary_iterator(os.path.join("logs", max(os.listdir("logs")))):
        for value in event.summary.value:
            print(value.tag, event.step, "%.4f" % value.simple_value)
