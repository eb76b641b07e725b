"""`tf.contrib.opt.ScipyOptimizerInterface`: train a graph's variables with `scipy.optimize.minimize`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.optimize
import tensorflow.compat.v1 as tf

__all__ = ["ScipyOptimizerInterface"]


class _OneElement(np.ndarray):
    """Callbacks print variables of shape [1] with %f, which NumPy no longer allows of a plain array."""

    def __float__(self) -> float:
        return float(self.item())

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _as_in_numpy_1(value: Any) -> Any:
    return value.view(_OneElement) if isinstance(value, np.ndarray) and value.size == 1 else value


class ScipyOptimizerInterface:
    """Other keywords, such as `method` (L-BFGS-B by default) and `options`, go to SciPy."""

    def __init__(
        self,
        loss: tf.Tensor,
        var_list: Sequence[tf.Variable] | None = None,
        equalities: Sequence[tf.Tensor] | None = None,
        inequalities: Sequence[tf.Tensor] | None = None,
        var_to_bounds: dict | None = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self.optimizer_kwargs = optimizer_kwargs
        self._vars = tf.trainable_variables() if var_list is None else list(var_list)
        self._loss = self._with_gradient(loss)
        self._constraints = [("eq", self._with_gradient(tensor)) for tensor in equalities or []]
        self._constraints += [("ineq", self._with_gradient(tensor)) for tensor in inequalities or []]
        self._bounds = None if var_to_bounds is None else self._flat_bounds(var_to_bounds)
        self._new_values = [tf.placeholder(v.dtype.base_dtype, v.shape) for v in self._vars]
        self._assign = tf.group([v.assign(self._new_values[i]) for i, v in enumerate(self._vars)])

    def minimize(
        self,
        session: tf.Session | None = None,
        feed_dict: dict | None = None,
        fetches: Sequence[tf.Tensor] | None = None,
        step_callback: Callable[[np.ndarray], Any] | None = None,
        loss_callback: Callable[..., Any] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """Run SciPy to the end, and leave its result in the variables.

        `loss_callback` gets the values of `fetches` at each evaluation of the loss, and `step_callback` gets all
        variables as one vector after each step.
        """
        session = session or tf.get_default_session()

        def evaluate(point: np.ndarray, tensors: Any) -> Any:
            # Feeding a resource variable has no effect on what reads it, so the point is assigned.
            self._load(session, point)
            return session.run(tensors, feed_dict)

        def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
            (loss, gradient), fetched = evaluate(point, (self._loss, list(fetches or [])))
            if loss_callback:
                loss_callback(*map(_as_in_numpy_1, fetched))
            return loss.item(), gradient.astype(np.float64)

        def at_point(tensor: tf.Tensor) -> Callable[[np.ndarray], np.ndarray]:
            return lambda point: evaluate(point, tensor).astype(np.float64)

        start = np.concatenate([np.ravel(value) for value in session.run(self._vars)])
        end = start
        try:
            result = scipy.optimize.minimize(
                loss_and_gradient,
                start.astype(np.float64),
                jac=True,
                bounds=self._bounds,
                constraints=[
                    {"type": kind, "fun": at_point(value), "jac": at_point(gradient)}
                    for kind, (value, gradient) in self._constraints
                ],
                callback=step_callback,
                **{"method": "L-BFGS-B", **self.optimizer_kwargs},
            )
            end = result.x
        finally:  # An interrupted run leaves the variables as they were.
            self._load(session, end, **run_kwargs)
        tf.logging.info("Optimization terminated with:\n  Message: %s\n  Objective: %f", result.message, result.fun)

    def _with_gradient(self, value: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        gradients = tf.gradients(value, self._vars)
        filled = [tf.zeros_like(v) if gradients[i] is None else gradients[i] for i, v in enumerate(self._vars)]
        return value, tf.concat([tf.reshape(gradient, [-1]) for gradient in filled], 0)

    def _flat_bounds(self, var_to_bounds: dict) -> list[tuple[Any, Any]]:
        by_identity = {id(variable): limits for variable, limits in var_to_bounds.items()}
        bounds: list[tuple[Any, Any]] = []
        for variable in self._vars:
            low, high = by_identity.get(id(variable), (None, None))
            bounds += np.broadcast(*(np.broadcast_to(limit, variable.shape.as_list()) for limit in (low, high)))
        return bounds

    def _load(self, session: tf.Session, point: np.ndarray, **run_kwargs: Any) -> None:
        feed, start = {}, 0
        for placeholder in self._new_values:
            end = start + placeholder.shape.num_elements()
            feed[placeholder] = point[start:end].reshape(placeholder.shape.as_list())
            start = end
        session.run(self._assign, feed, **run_kwargs)
