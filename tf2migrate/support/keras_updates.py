"""Standalone Keras 2.2's optimizers, as bases for those that write `get_updates`. For Keras 2 in graph mode."""

from typing import Any

import tensorflow.compat.v1 as tf

from .keras_source import private

__all__ = [
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "Adamax",
    "Nadam",
    "Optimizer",
    "RMSprop",
]

_old: Any = private("optimizers.optimizer_v1")


class Optimizer(_old.Optimizer):
    @property
    def learning_rate(self) -> Any:
        return self.lr

    @learning_rate.setter
    def learning_rate(self, rate: Any) -> None:
        self.lr = rate

    def get_gradients(self, loss: tf.Tensor, params: list[tf.Variable]) -> list[tf.Tensor]:
        """Dense gradients, which `clipnorm` scales all together."""
        gradients = [tf.convert_to_tensor(each) for each in tf.gradients(loss, params)]
        if getattr(self, "clipnorm", 0) > 0:
            gradients, _ = tf.clip_by_global_norm(gradients, self.clipnorm)
        if getattr(self, "clipvalue", 0) > 0:
            gradients = [tf.clip_by_value(each, -self.clipvalue, self.clipvalue) for each in gradients]
        return gradients


class Adadelta(Optimizer, _old.Adadelta): ...


class Adagrad(Optimizer, _old.Adagrad): ...


class Adam(Optimizer, _old.Adam): ...


class Adamax(Optimizer, _old.Adamax): ...


class Nadam(Optimizer, _old.Nadam): ...


class RMSprop(Optimizer, _old.RMSprop): ...


class SGD(Optimizer, _old.SGD): ...
