"""An agent that builds and runs in one constructor, with a target network, moving averages and two optimizers."""
import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim


class Agent(object):
    made = 0

    def __init__(self, sess=None):
        self.sess = sess or tf.Session()
        self.history = []
        Agent.made += 1
        self.name = "agent%d" % Agent.made
        print("building", self.name)
        self.state = tf.placeholder(tf.float32, [None, 2])
        self.training = tf.placeholder_with_default(False, [])
        with tf.variable_scope(self.name):
            self.value, self.target = self.network("online"), self.network("target")
        online, target = (tf.trainable_variables(self.name + "/" + part) for part in ("online", "target"))
        self.copy = [new.assign(old) for new, old in zip(target, online)]
        self.loss = tf.reduce_mean(tf.square(self.value - 0.9 * tf.stop_gradient(self.target) - 1))
        self.loss += tf.losses.get_regularization_loss(self.name + "/online")
        self.steps = tf.train.get_or_create_global_step()
        with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS, self.name + "/online")):
            self.fast = tf.train.RMSPropOptimizer(0.1).minimize(self.loss, self.steps, online[:1])
        slow = tf.train.AdagradOptimizer(0.1).minimize(self.loss, var_list=online[1:])
        average = tf.train.ExponentialMovingAverage(0.5)
        with tf.control_dependencies([slow]):
            self.slow = average.apply(online)
        self.smooth = average.average(online[-1])
        self.sess.run(tf.global_variables_initializer())

    def network(self, scope):
        start = tf.constant_initializer(np.random.randn(2, 2))
        with tf.variable_scope(scope), slim.arg_scope([slim.fully_connected], weights_regularizer=slim.l2_regularizer(0.1)):
            hidden = slim.fully_connected(self.state, 2, tf.tanh, weights_initializer=start)
            hidden = slim.batch_norm(hidden, 0.5, is_training=self.training)
            return tf.layers.dense(hidden, 1, kernel_initializer=tf.ones_initializer(), kernel_regularizer=tf.nn.l2_loss)

    def learn(self, states):
        self.sess.run(self.fast, {self.state: states, self.training: True})
        self.sess.run(self.slow, {self.state: states})
        self.history.append(self.loss.eval({self.state: states}, self.sess))
        if len(self.history) % 2 == 0:
            self.sess.run(self.copy)


np.random.seed(0)
agent = Agent()
for episode in range(4):
    agent.learn(np.random.randn(3 + episode, 2))
print(*["%.4f" % loss for loss in agent.history], Agent.made)
print("%.4f" % agent.sess.run(agent.smooth)[0], agent.sess.run(agent.steps))
print(*sorted(variable.op.name for variable in tf.global_variables()), sep="\n")
