"""Variables are paired across versions of Keras, which name them differently."""

from tf2migrate.verify.probe.pairing import Partners


def kernel(name):
    return {"name": name, "shape": [4, 16], "dtype": "float32", "trainable": True, "in_graph": True, "from_keras": True}


def test_a_named_recurrent_layer_is_not_taken_for_an_unnamed_one():
    partners = Partners([kernel("lstm_1/kernel"), kernel("lstm_2/kernel"), kernel("encoder/kernel")])
    new = ["encoder/lstm_cell_2/kernel", "lstm/lstm_cell/kernel", "lstm_1/lstm_cell_1/kernel"]
    assert [partners.claim(kernel(name))["name"] for name in new] == [
        "encoder/kernel",
        "lstm_1/kernel",
        "lstm_2/kernel",
    ]
