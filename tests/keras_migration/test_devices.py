def test_a_model_that_is_split_over_devices_predicts_the_same(project):
    program = project("""
        import keras, numpy as np
        from tf2migrate.support.keras_devices import _split_over, multi_gpu_model

        model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(3)])
        x = np.random.rand(5, 2)
        print(np.allclose(_split_over(model, ["/cpu:0"] * 2, "/cpu:0")(x), model(x), atol=1e-6))
        try:
            multi_gpu_model(model, 99)
        except ValueError:
            print("too few")
    """)
    assert program.run() == "True\ntoo few\n"
