"""Standalone Keras's `Recurrent`, the base of layers that write their own `step`. For Keras 2."""

from typing import Any

import tensorflow as tf

__all__ = ["Recurrent"]

K = tf.keras.backend
_OPTIONS = ("return_sequences", "return_state", "go_backwards", "stateful", "unroll", "implementation")


class Recurrent(tf.keras.layers.Layer):
    """A subclass sets `units`, and in `build` a list `states` with a None for each state."""

    def __init__(
        self,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        implementation: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.return_sequences, self.return_state, self.go_backwards = return_sequences, return_state, go_backwards
        self.stateful, self.unroll, self.implementation = stateful, unroll, implementation
        self.supports_masking = True
        self.input_spec = [tf.keras.layers.InputSpec(ndim=3)]
        self.state_spec = None
        self.dropout = self.recurrent_dropout = 0

    def preprocess_input(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        return inputs

    def get_constants(self, inputs: tf.Tensor, training: bool | None = None) -> list[tf.Tensor]:
        return []

    def get_initial_state(self, inputs: tf.Tensor) -> list[tf.Tensor]:
        return [tf.zeros([tf.shape(inputs)[0], self.units], inputs.dtype) for _ in self.states]

    def step(self, inputs: tf.Tensor, states: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
        raise NotImplementedError

    def call(self, inputs: tf.Tensor, mask: Any = None, training: bool | None = None, initial_state: Any = None) -> Any:
        if initial_state is None:
            initial_state = self.states if self.stateful else self.get_initial_state(inputs)
        last, outputs, states = K.rnn(
            self.step,
            self.preprocess_input(inputs, training=None),
            [tf.convert_to_tensor(state) for state in tf.nest.flatten(initial_state)],
            go_backwards=self.go_backwards,
            mask=mask,
            constants=self.get_constants(inputs, training=None),
            unroll=self.unroll,
            input_length=inputs.shape[1],
        )
        if self.stateful:
            self.add_update([K.update(kept, state) for kept, state in zip(self.states, states, strict=True)])
        output = outputs if self.return_sequences else last
        return [output, *states] if self.return_state else output

    def reset_states(self, states: Any = None) -> None:
        if not self.stateful:
            raise AttributeError("only a stateful layer has states to reset")
        shape = self.input_spec[0].shape[0], self.units
        if self.states[0] is None:
            # Not weights, so that they stay out of saved files.
            object.__setattr__(self, "states", [K.zeros(shape) for _ in self.states])
        values = [K.get_value(kept) * 0 for kept in self.states] if states is None else tf.nest.flatten(states)
        K.batch_set_value(list(zip(self.states, values, strict=True)))

    def compute_output_shape(self, input_shape: Any) -> Any:
        batch, length = input_shape[:2]
        output = (batch, length, self.units) if self.return_sequences else (batch, self.units)
        return [output, *[(batch, self.units)] * len(self.states)] if self.return_state else output

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        kept = mask if self.return_sequences else None
        return [kept, *[None] * len(self.states)] if self.return_state else kept

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **{name: getattr(self, name) for name in _OPTIONS}}
