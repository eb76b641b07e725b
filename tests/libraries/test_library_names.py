"""The TFM3 rules about NumPy, SciPy and Python itself."""

# ruff: noqa: E501

import pkgutil
import runpy
from textwrap import dedent

import pytest

from tf2migrate.api import libraries

TF1_FILE = "import tensorflow.compat.v1 as tf\n"
ONLY_THESE = {"select": ("TFM3",)}


def beside_tf1(project, code):
    return project({"model.py": TF1_FILE, "main.py": code})


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "changes", [libraries.NUMPY_2, libraries.SCIPY, libraries.STANDARD_LIBRARY, libraries.NEIGHBOURS]
)
def test_old_names_are_gone_and_new_ones_exist(changes):
    # The first two are new types in NumPy 2, the third raises when called, and the rest last until Python 3.10.
    lingering = ("numpy.bool", "numpy.long", "scipy.interpolate.interp2d", "inspect.", "imp", "pipes.")
    assert [name for name in (*changes.moved, *changes.gone) if exists(name) and not name.startswith(lingering)] == []
    targets = [
        name.replace("tf1_support", "tf2migrate.support") for name in changes.moved.values() if name != "tkinter"
    ]
    assert [name for name in targets if not exists(name)] == []


# Each program leaves in `result` what it gave on Python 3.7 and NumPy 1.18, or on Python 2.
PROGRAMS = {
    "shadowed builtin": ("import numpy as np\ndef f(float): return np.float(float)\nresult = f('2')", 2.0),
    "from-import": ("from numpy import NaN, array, int, float as real\nresult = real(int(array(2.5))), NaN != NaN", (2.0, True)),
    "alias by assignment": ("import numpy\nreal = numpy.float\nresult = real(1)", 1.0),
    "star import": ("from numpy import *\nimport numpy as np\nresult = isinstance(True, np.bool), isnan(NaN), Inf > 1", (True, True, True)),
    "attribute of a dropped module": ("import numpy as np\nresult = np.math.factorial(3)", 6),
    "negative infinity": ("import numpy as np\nresult = np.NINF ** 2", float("inf")),
    "asscalar": ("import numpy as np\nresult = np.asscalar(np.ones(1) + np.asscalar(np.ones(1, np.int)))", 2.0),
    "imported asscalar": ("from numpy import asscalar, ones\nresult = asscalar(ones(1))", 1.0),
    "in1d": ("import numpy as np\nresult = np.in1d([[1], [2]], [2]).tolist()", [False, True]),
    "asfarray": ("import numpy as np\nresult = np.asfarray(['1']).tolist()", [1.0]),
    "fromstring": ("import numpy as np\nresult = np.fromstring(b'ab', np.uint8)\nresult += 1\nresult = list(result)", [98, 99]),
    "stacking": ("import numpy as np\nresult = np.stack(([n] for n in (1, 2)), 1).shape, np.hstack(map(abs, [1])).shape", ((1, 2), (1,))),
    "copy": ("import numpy as np\nresult = np.array([1], copy=False, ndmin=2).shape", (1, 1)),
    "keywords": ("import numpy as np\nresult = np.percentile(np.reshape([1, 2], newshape=-1), 50, interpolation='lower')", 1),
    "issubdtype": ("import numpy as np\nresult = np.issubdtype('f4', np.float), np.issubdtype('i1', np.int)", (True, True)),
    "cast": ("import numpy as np\nresult = np.cast[np.int](np.cast['f4']([2.5])).tolist()", [2]),
    "hidden builtins": ("from numpy import *\nresult = max(-1, 0), type(round(1.5)), bool('x') is True", (0, int, True)),
    "numpy in scipy": ("import scipy as sp\nresult = sp.sqrt(-1), sp.zeros(2).shape", (1j, (2,))),
    "scipy submodule": ("import scipy.misc\nimport scipy.signal as sig\nresult = scipy.misc.comb(4, 2), len(sig.hanning(3))", (6, 3)),
    "gone module": ("import scipy.sparse.linalg.eigen.arpack as arpack\nresult = arpack.eigsh.__name__", "eigsh"),
    "gone module by its path": ("import scipy.sparse.linalg.eigen.arpack\nresult = scipy.sparse.linalg.eigen.arpack.eigs.__name__", "eigs"),
    "abstract classes": ("import collections as c\nresult = isinstance(c.OrderedDict(), c.Mapping)", True),
    "argspec fields": ("import inspect\nspec = inspect.getargspec(lambda a, **b: 0)\nresult = spec.keywords, spec[0]", ("b", ["a"])),
    "renamed modules": ("import os, cPickle, Queue as q\nresult = cPickle.loads(cPickle.dumps(q.Queue(2).maxsize))", 2),
    "member of a renamed module": ("from cPickle import dumps, loads\nresult = loads(dumps(1))", 1),
    "itertools": ("from itertools import izip, chain\nresult = list(chain(*izip('a', 'b')))", ["a", "b"]),
    "shadowed range": ("def f(range): return list(xrange(range))\nresult = f(2), reduce(max, [1, 2])", ([0, 1], 2)),
    "iterator": ("values = {1: 2}.itervalues()\nresult = next(values), next({1: 2}.iterkeys())", (2, 1)),
    "assertions": ("import unittest\nclass T(unittest.TestCase):\n  def f(self): return self.assertEquals(1, 1)\nresult = T().f()", None),
}  # fmt: skip


@pytest.mark.parametrize(("code", "result"), PROGRAMS.values(), ids=PROGRAMS)
def test_fixed_program_gives_its_old_result(project, code, result):
    program = beside_tf1(project, code + "\n")
    planned = program.fix(**ONLY_THESE)
    assert planned.fixed
    assert planned.remaining == []
    assert runpy.run_path(str(program.root / "main.py"))["result"] == result


LEFT_ALONE = {
    "restored by the file": "import numpy as np\nnp.float = float\nx = np.float(1)",
    "another np": "import jax.numpy as np\nx = np.float",
    "tried": "try:\n    from collections.abc import Set\nexcept ImportError:\n    from collections import Set",
    "NameError": "try:\n    text = unicode\nexcept NameError:\n    text = str",
    "version": "import sys\nOLD = sys.version_info < (3,)\nif not OLD:\n    pass\nelse:\n    x = long(1)",
    "defined": "xrange = range\nx = xrange(1)",
    "star import from past": "from past.builtins import *\nx = xrange(1)",
    "own method": "class Table:\n    def iteritems(self): ...\nx = Table().iteritems()",
    "a module of TensorFlow's": "import tensorflow.compat.v1 as tf\nx = tf.sets.union",
    "six": "import six\nx = six.iteritems({})",
    "xml": "import xml.etree.ElementTree as tree\nx = tree.tostring(tree.Element('a'))",
    "rotation": "import pandas\nfrom scipy.spatial.transform import Rotation\nx = Rotation.identity().as_matrix()",
}


@pytest.mark.parametrize("code", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_working_code_has_no_finding(project, code):
    assert beside_tf1(project, code + "\n").check(**ONLY_THESE) == []


def test_private_names_of_early_releases(project):
    code = "from tensorflow.python.ops import rnn_cell_impl\nprint(rnn_cell_impl._like_rnncell(1))\n"
    program = beside_tf1(project, code)
    program.fix()
    assert program.run() == "False\n"


def test_project_without_tf1_is_not_looked_at(project):
    assert project("import numpy as np\nfor i in xrange(2): np.float(i)\n").check() == []


def test_name_defined_by_a_star_import_of_the_project(project):
    program = beside_tf1(project, "from compat import *\nx = xrange(1)\n")
    program.write("compat.py", "xrange = range\n")
    assert program.check(**ONLY_THESE) == []


def test_numpy_2_changes_do_not_concern_tensorflow_2_15(project):
    program = beside_tf1(project, "import numpy as np\nx = np.array(np.Inf, np.float, copy=False).tostring()\n")
    program.fix(target_version="2.15", **ONLY_THESE)
    assert program.read() == "import numpy as np\nx = np.array(np.Inf, float, copy=False).tostring()\n"


def test_numpy_2_bool_is_right_in_tf2_code(project):
    code = "import numpy as np\nimport tensorflow as tf\nx = tf.random.Generator, tf.experimental.numpy, np.bool\n"
    assert beside_tf1(project, code).check(**ONLY_THESE) == []


def test_image_functions_in_each_import_style(project):
    program = beside_tf1(
        project,
        """
        import numpy as np
        import scipy.misc
        from scipy.misc import factorial, imread  # both
        from scipy import ndimage

        scipy.misc.imsave("a.png", np.array([[0.0, 0.25, 1.0]]))
        print(imread("a.png"), ndimage.imread("a.png", flatten=True), factorial(3))
        """,
    )
    assert program.fix(**ONLY_THESE).packages == ["pillow"]
    assert "# both" in program.read()
    assert program.run() == "[[  0  64 255]] [[  0.  64. 255.]] 6.0\n"


def test_neighbours(project):
    program = beside_tf1(
        project,
        """
        import pandas, yaml
        from sklearn.cross_validation import train_test_split
        from sklearn.externals import joblib
        from sklearn import cross_validation

        x = pandas.DataFrame(yaml.load("[1]")).as_matrix(), cross_validation.cross_val_score
        """,
    )
    program.fix(**ONLY_THESE)
    assert program.read() == dedent("""\
        import pandas, yaml
        from sklearn.model_selection import train_test_split
        import joblib
        import sklearn.model_selection

        x = pandas.DataFrame(yaml.load("[1]", Loader=yaml.FullLoader)).to_numpy(copy=True), sklearn.model_selection.cross_val_score
        """)
