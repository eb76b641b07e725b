"""Keras files, written here in the layouts of their time."""

WRITE = """
    import h5py
    def write(layers, version, **weights):
        with h5py.File("model.h5", "w") as file:
            file.attrs["model_config"] = json.dumps({"class_name": "Sequential", "config": layers})
            group = file.create_group("model_weights")
            file.attrs["keras_version"] = group.attrs["keras_version"] = version
            group.attrs["layer_names"] = list(weights)
            for layer, arrays in weights.items():
                group.create_group(layer).attrs["weight_names"] = list(arrays)
                for name, array in arrays.items():
                    group[layer][name] = array
    def layer(kind, name, **config):
        return {"class_name": kind, "config": {"name": name, **config}}
"""


def test_keras_1_on_theano_keeps_its_flipped_kernels_and_its_hard_sigmoid(convert):
    code = """
    kernel, x = RANDOM.randn(1, 1, 2, 2).astype("float32"), RANDOM.randn(1, 1, 2, 2).astype("float32")
    options = dict(nb_filter=1, nb_row=2, nb_col=2, dim_ordering="th", bias=False, activation="hard_sigmoid")
    write([layer("Convolution2D", "conv", batch_input_shape=[None, 1, 2, 2], **options)], "1.2.2", conv={"W": kernel})
    np.savez("sample.npz", x0=x, y0=np.clip(0.2 * (x * kernel[..., ::-1, ::-1]).sum(keepdims=True) + 0.5, 0, 1))
    """
    result = convert(WRITE + code, "model.h5")
    assert result.layers == ["Conv2D"]
    assert result.difference < 1e-6


def test_a_lambda_runs_only_on_request(convert, tmp_path):
    code = """
    import base64, marshal
    function = lambda x: (open("ran", "w").close(), x * 2)[1]
    stored = [base64.b64encode(marshal.dumps(function.__code__)).decode(), None, None]
    dense = layer("Dense", "dense", units=1, use_bias=False, batch_input_shape=[None, 2])
    double = layer("Lambda", "double", function=stored, function_type="lambda", output_shape=None)
    write([dense, double], "2.2.4", dense={"kernel:0": np.ones((2, 1), "float32")})
    """
    assert convert(WRITE + code, "model.h5").text.splitlines() == [
        "1 layer can't be converted:",
        "  double (Lambda) holds Python code, which runs only with --trust",
        "To cut the model before it: --outputs dense",
    ]
    assert not (tmp_path / "ran").exists()
    trusted = convert(None, "model.h5", "--trust")
    assert trusted.status == 0, trusted.text
    assert "* 2" in trusted.source
    assert (tmp_path / "ran").exists()
