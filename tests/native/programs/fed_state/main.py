"""A language model whose state is fed back, with a second copy that shares its weights for evaluation."""
import numpy as np
import tensorflow as tf

from network import Network


def run_epoch(session, model, data, train_op=None):
    state = session.run(model.initial_state, {model.tokens: data[0]})
    fetches = {"cost": model.cost, "state": model.final_state}
    if train_op is not None:
        fetches["train"] = train_op
    for batch in data:  # the state goes on from one batch to the next
        feed = {model.tokens: batch}
        for (c, h), value in zip(model.initial_state, state):
            feed[c], feed[h] = value.c, value.h
        results = session.run(fetches, feed)
        state = results["state"]
    return results["cost"]


data = np.random.RandomState(0).randint(5, size=(2, 3, 4))
with tf.variable_scope("lm", initializer=tf.constant_initializer(0.3)):
    trained = Network(training=True)
with tf.variable_scope("lm", reuse=True):
    tested = Network(training=False)

with tf.Session() as session:
    tf.global_variables_initializer().run()
    for epoch in range(2):
        session.run(tf.assign(trained.rate, 0.5 ** epoch))
        print("%.4f" % run_epoch(session, trained, data, trained.train_op))
        print("%.4f" % run_epoch(session, tested, data[:, : epoch + 1]))
