"""Callbacks that decide as TF1-era Keras's did."""

import math
from typing import Any

import tensorflow as tf

__all__ = ["EarlyStopping", "TensorBoard"]

_ONLY_IN_GRAPH = ("batch_size", "embeddings_data", "embeddings_layer_names", "write_grads")


class EarlyStopping(tf.keras.callbacks.Callback):
    """Goes back to the best weights only if it stops the training, and counts its patience against the baseline."""

    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__()
        self.monitor, self.min_delta, self.patience, self.verbose = monitor, abs(min_delta), patience, verbose
        self.baseline, self.restore_best_weights = baseline, restore_best_weights
        self._sign = 1 if mode == "max" or (mode != "min" and ("acc" in monitor or monitor.endswith("auc"))) else -1
        self.on_train_begin()

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        self.wait = self.stopped_epoch = 0
        self.best = -self._sign * math.inf if self.baseline is None else self.baseline
        self.best_weights = None

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        score = (logs or {}).get(self.monitor)
        if score is None:
            tf.get_logger().warning("Early stopping can't find %s among %s", self.monitor, list(logs or {}))
        elif self._sign * (score - self.best) > self.min_delta:
            self.best, self.wait = score, 0
            self.best_weights = self.model.get_weights() if self.restore_best_weights else None
        else:
            self.wait += 1
            if self.wait >= self.patience:
                self._stop(epoch)

    def _stop(self, epoch: int) -> None:
        self.stopped_epoch, self.model.stop_training = epoch, True
        if self.best_weights is not None:
            self.model.set_weights(self.best_weights)
            if self.verbose:
                print("Restoring model weights from the end of the best epoch")
        if self.verbose and epoch:
            print(f"Epoch {epoch + 1:05d}: early stopping")


class TensorBoard(tf.keras.callbacks.TensorBoard):
    """Takes the old options for embeddings. Eagerly it shows all of them, and in graph mode those of the given data."""

    def __init__(self, *args: Any, **options: Any) -> None:
        if tf.executing_eagerly():
            options = {name: value for name, value in options.items() if name not in _ONLY_IN_GRAPH}
        elif options.get("embeddings_data") is None and options.pop("embeddings_freq", 0):
            tf.get_logger().warning("In graph mode, TensorBoard shows embeddings only if it is given embeddings_data")
        super().__init__(*args, **options)

    def set_model(self, model: Any) -> None:
        tf.io.gfile.makedirs(self.log_dir)
        earlier = len(tf.compat.v1.global_variables())
        super().set_model(model)
        for variable in tf.compat.v1.global_variables()[earlier:]:
            tf.compat.v1.keras.backend.get_session().run(variable.initializer)
