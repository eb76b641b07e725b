"""The classes and functions that `model.py` defines for itself when it needs them."""

REGISTER = "@keras.saving.register_keras_serializable()"
DEFINITIONS = {
    "hard_sigmoid": '''
def hard_sigmoid(x):
    """As Keras 1 and 2 defined it. Keras 3's has another slope."""
    return ops.clip(0.2 * x + 0.5, 0.0, 1.0)
''',
    "approximate_gelu": """
def approximate_gelu(x):
    return ops.gelu(x, approximate=True)
""",
    "passing_mask": '''
def passing_mask(layer):
    """Keras 2's recurrent layers handed their mask on to later layers and the loss. Not every Keras 3 does."""
    layer.supports_masking = True
    return layer
''',
    "Weight": '''
class Weight(layers.Layer):
    """A weight of no standard layer. The input only gives it a place in the model."""

    def __init__(self, shape, **kwargs):
        super().__init__(**kwargs)
        self.value = self.add_weight(shape=shape, initializer="random_normal", name="value")

    def call(self, _):
        return ops.convert_to_tensor(self.value)
''',
    "Constant": '''
class Constant(layers.Layer):
    """An array from the weights file that is never trained. The input only gives it a place in the model."""

    def __init__(self, shape, value_type="float32", **kwargs):
        super().__init__(**kwargs)
        self.value = self.add_weight(shape=shape, initializer="zeros", dtype=value_type, trainable=False, name="value")

    def call(self, _):
        return ops.convert_to_tensor(self.value)
''',
    "WeightOf": '''
class WeightOf(layers.Wrapper):
    """Another layer's weight, so that both uses train it. The input only gives it a place in the model."""

    def __init__(self, layer, weight, shape, transpose=False, **kwargs):
        super().__init__(layer, **kwargs)
        self.settings = {"weight": weight, "shape": shape, "transpose": transpose}

    def build(self, _):
        pass

    def call(self, _):
        value = getattr(self.layer, self.settings["weight"])
        return ops.transpose(value) if self.settings["transpose"] else ops.reshape(value, self.settings["shape"])

    def compute_output_shape(self, _):
        return tuple(self.settings["shape"])

    def get_config(self):
        keras.saving.serialize_keras_object(self.layer)  # Keras marks a layer as shared when it sees it again
        return super().get_config() | self.settings
''',
    "RepeatingBidirectional": '''
class RepeatingBidirectional(layers.Bidirectional):
    """Repeats its last output at masked steps, as standalone Keras did. Keras 3 puts out zeros."""

    def __init__(self, layer, **kwargs):
        super().__init__(layer, **kwargs)
        self.forward_layer.zero_output_for_mask = self.backward_layer.zero_output_for_mask = False
''',
    "BatchStatisticsNormalization": '''
class BatchStatisticsNormalization(layers.BatchNormalization):
    """Uses the batch's own statistics even to predict, as the original did."""

    def call(self, x):
        return super().call(x, training=True)
''',
}
