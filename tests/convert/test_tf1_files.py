"""Files that TensorFlow 1.15 wrote, against the outputs that it gave. `scripts/benchmark_convert.py` tries them all."""

from pathlib import Path

import pytest

from tests.projects import warm_tf1

PROGRAMS = Path(__file__).with_name("programs")
CASES = {
    "graphs.py dcgan": "Dense Reshape BatchNormalization ReLU Conv2DTranspose LeakyReLU Conv2DTranspose",
    "graphs.py tagger": "SequenceMask Bidirectional Dense",
    "graphs.py char_rnn": "Embedding LSTM SimpleRNN Dense",
    "graphs.py static_bidirectional": "Bidirectional Dense",
    "graphs.py queue_input": "Dense Dense",
    "graphs.py peephole_lstm": "Weight Weight Weight Weight Weight Weight Loop Dense",
    "more_graphs.py resource_variables": "Embedding Conv1D BatchNormalization Dropout GRU Dense",
    "keras_files.py keras_text": "Embedding RepeatingBidirectional Dense SimpleRNN",
    "keras_files.py keras_lambda": "Rescaling Dense GlobalAveragePooling1D Dense",
}


@pytest.mark.tf1
@pytest.mark.parametrize("case", CASES)
def test_model_gives_tf1s_outputs_and_trains(convert, tmp_path, case):
    program, name = case.split()
    made = warm_tf1().run(tmp_path, PROGRAMS / program, tmp_path, name)
    assert made.returncode == 0, made.stderr[-3000:]
    result = convert(folder=tmp_path / name)
    assert result.status == 0, result.text
    assert result.layers == CASES[case].split()
    assert result.difference < 1e-5
    assert result.without_gradient == 0
