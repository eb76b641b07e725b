"""The tables of what the libraries dropped are true of this install, and their fixes keep the old results."""

# ruff: noqa: E501

import runpy
import sys

import pytest

from scripts.tables import probe_libraries
from tf2migrate.api import libraries

TF1_FILE = "import tensorflow.compat.v1 as tf\n"
ONLY_THESE = {"select": ("TFM3",)}

# Each leaves in `result` what it gave with the libraries of 2017, on Python 2.7.
PROGRAMS = {
    "graph members": ("import networkx as nx\ng = nx.Graph()\ng.add_path([1, 2, 2])\ng.node[1]['a'] = 3\nresult = g.node[1]['a'], g.number_of_selfloops(), next(g.nodes_iter()), len(g.edge[2])", (3, 1, 1, 2)),
    "graph matrices": ("import networkx as nx\ng = nx.path_graph(3)\na = nx.adjacency_matrix(g)\nresult = (a * a).sum(), (nx.to_numpy_matrix(g) ** 2).sum(), (nx.to_scipy_sparse_matrix(g) ** 2).sum(), len(list(nx.connected_component_subgraphs(g)))", (6, 6, 6, 1)),
    "hdf5": ("import h5py\nwith h5py.File('a.h5') as f:\n    f.create_dataset('a', data=[1])\n    result = f['a'].value.tolist()", [1]),
    "series": ("import pandas as pd\nframe = pd.DataFrame({'a': [0, 2]})\nresult = frame['a'].reshape(-1, 1).shape, frame.applymap(abs).get_values().tolist()", ((2, 1), [[0], [2]])),
    "folds": ("from sklearn.cross_validation import KFold, StratifiedKFold\nresult = [b.tolist() for a, b in KFold(4, n_folds=2)], len(StratifiedKFold([0, 0, 1, 1], 2))", ([[0, 1], [2, 3]], 2)),
    "imputer": ("from sklearn.preprocessing import Imputer\nresult = Imputer('NaN', 'mean').fit_transform([[1], [float('nan')]]).tolist()", [[1], [1]]),
    "same object elsewhere": ("from sklearn.metrics.classification import accuracy_score\nimport scipy\nresult = accuracy_score([1], [1]), scipy.ones(1).size", (1, 1)),
    "unused imports": ("import sklearn.cross_validation, sklearn.metrics\nfrom sklearn.mixture import GMM, GaussianMixture\nresult = sklearn.metrics.accuracy_score([1], [1]), GaussianMixture.__name__", (1, "GaussianMixture")),
    "now by name": ("from sklearn.metrics import confusion_matrix\nresult = confusion_matrix([1], [1], ([0, 1])).shape", (2, 2)),
    "vocabulary": ("from sklearn.feature_extraction.text import CountVectorizer\nresult = CountVectorizer().fit(['ab']).get_feature_names()", ["ab"]),
    "saved dictionary": ("import json, numpy as np\nnp.save('a.npy', {1: 2})\nresult = np.load('a.npy').item(), json.loads('1', encoding='utf8')", ({1: 2}, 1)),
    "density": ("import matplotlib.mlab as mlab\nresult = '%.3f' % mlab.normpdf(0, 0, 1)", "0.399"),
}  # fmt: skip


@pytest.mark.parametrize(("code", "result"), PROGRAMS.values(), ids=PROGRAMS)
def test_fixed_program_gives_its_old_result(project, monkeypatch, code, result):
    program = project({"model.py": TF1_FILE, "main.py": code + "\n"})
    assert program.fix(**ONLY_THESE).remaining == []
    monkeypatch.chdir(program.root)
    monkeypatch.syspath_prepend(program.root)
    try:
        assert runpy.run_path("main.py")["result"] == result
    finally:
        for name in [name for name in sys.modules if name.startswith("tf1_support")]:
            del sys.modules[name]


@pytest.mark.filterwarnings("ignore")
def test_dropped_names_are_gone_and_their_successors_exist():
    rows = {name.removeprefix("tensorflow."): row for name, row in libraries.NAMES.under("tensorflow")}
    rows = {name: row for name, row in rows.items() if name.startswith(("numpy.", "scipy.", "sklearn."))}
    successors = {row[1] for row in rows.values()} - {""}
    asked = {".".join(name.split(".")[:count]) for name in {*rows, *successors} for count in range(1, 6)}
    found = probe_libraries.existing(asked).keys()
    assert found & rows.keys() == set()
    assert successors - found == set()


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("from scipy.stats import chisqprob\n\nchisqprob(1, 1)", 1),
        ("import pandas as pd\npd.rolling_mean([], 2)", 2),
        ("import matplotlib.finance as finance\nfinance.candlestick_ohlc()", 1),
        ("from sklearn.linear_model import SGDClassifier\nSGDClassifier(n_iter=5)", 2),
        ("import imp\nimp.load_source('a', 'a.py')", 1),
    ],
)
def test_what_has_no_successor_is_reported_where_it_fails(project, code, line):
    found = project({"model.py": TF1_FILE, "main.py": code + "\n"}).check(**ONLY_THESE)
    assert (found[0].start.line, found[0].needs_person) == (line, True)


@pytest.mark.parametrize(
    "code",
    [
        "import networkx\ndef names(graph_def): return graph_def.node[0]",
        "import pandas as pd\nrows = []\nrows.append(pd.DataFrame().values)",
        "import h5py\ndef size(shape): return shape[0].value",
        "import parser\nparser.parse()",
    ],
)
def test_other_objects_with_the_same_words_are_left_alone(project, code):
    files = {"model.py": TF1_FILE, "main.py": code + "\n", "a/parser.py": "", "b/parser.py": ""}
    assert project(files).check(**ONLY_THESE) == []
