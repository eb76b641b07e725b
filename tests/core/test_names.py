"""Every spelling of a name arrives as one name, and a shadowed one as none."""

import pytest

from tf2migrate.config import Settings
from tf2migrate.semantic import values
from tf2migrate.semantic.import_graph import Import, scan_imports
from tf2migrate.semantic.project import Project


@pytest.fixture
def load(project):
    def load(files):
        root = project(files).root
        return Project(Settings(root)).load(root / "main.py")

    return load


@pytest.mark.parametrize(
    "code",
    [
        "import tensorflow\ntensorflow.train.Saver()",
        "import tensorflow.train\ntensorflow.train.Saver()",
        "import os, tensorflow as flow\nflow.train.Saver()",
        "import tensorflow.compat.v1 as tf\ntf.train.Saver()",
        "import tensorflow.compat.v1 as tf\ntf.compat.v1.train.Saver()",
        "from tensorflow.compat import v1\nv1.train.Saver()",
        "from tensorflow import train as t\nt.Saver()",
        "from tensorflow.train import Saver as Keeper\nKeeper()",
        "from tensorflow.train import *\nSaver()",
        "import tensorflow as tf\nv1 = tf.compat.v1\ntrain, nn = v1.train, v1.nn\ntrain.Saver()",
        "import tensorflow as tf\nif new:\n    tf = tf.compat.v1\ndef f():\n    tf.train.Saver()",
        "try:\n    import tensorflow as tf\nexcept ImportError:\n    tf = None\ntf.train.Saver()",
        "def load():\n    global tf\n    import tensorflow as tf\ndef f():\n    tf.train.Saver()",
        "import tensorflow as tf\nclass A:\n    tf = 3\n    def f(self):\n        tf.train.Saver()",
        "import tensorflow as tf\ndef f(tf=tf.train.Saver()):\n    pass",
        "import tensorflow as tf\n[tf for tf in tf.train.Saver()]",
        "from tensorflow import train\ntrain = train.Saver()\ntrain.Saver()",
    ],
)
def test_spelling_resolves(load, code):
    assert len(load(code).calls("tensorflow.train.Saver")) == 1


@pytest.mark.parametrize(
    "code",
    [
        "tf.train.Saver()",
        "import torch as tf\ntf.train.Saver()",
        "import tensorflow as tf\ndef f(tf):\n    tf.train.Saver()",
        "import tensorflow as tf\ndef f():\n    tf.train.Saver()\n    tf = 1",
        "import tensorflow as tf\nf = lambda tf: tf.train.Saver()",
        "import tensorflow as tf\n[tf.train.Saver() for tf in tables]",
        "import tensorflow as tf\ntf = counts()\ntf.train.Saver()",
        "import tensorflow as tf\nif short:\n    tf = counts()\ntf.train.Saver()",
        "import tensorflow as tf\nfor doc in docs:\n    tf.train.Saver()\n    tf = counts()",
        "import tensorflow as tf\nwith open(p) as tf:\n    tf.train.Saver()",
        "from tensorflow.train import *\ndef Saver(): pass\nSaver()",
        "from . import tensorflow as tf\ntf.train.Saver()",
    ],
)
def test_shadowed_name_is_not_tensorflow(load, code):
    assert load(code).calls("tensorflow.train.Saver") == []


@pytest.mark.parametrize(
    "code",
    [
        "from lib.common import tf\ntf.train.Saver()",
        "from lib import *\ntf.train.Saver()",
        "import lib.common\nlib.common.tf.train.Saver()",
        "from lib import Keeper\nKeeper()",
    ],
)
def test_reexport_resolves_through_a_cycle(load, code):
    library = {
        "lib/__init__.py": "from .common import *",
        "lib/common.py": "from lib import *\nimport tensorflow as tf\nKeeper = tf.train.Saver",
    }
    assert len(load({"main.py": code, **library}).calls("tensorflow.train.Saver")) == 1


def test_definition_is_found_in_another_file(load):
    module = load({"main.py": "import nets as n\nn.tower(1)", "nets.py": "def tower(x): pass"})
    home, function = module.definition(module.tree.body[1].value.func)
    assert (home.path.name, function.name) == ("nets.py", "tower")


@pytest.mark.parametrize(
    ("statement", "meant"),
    [("from gan import ops", "__init__.py"), ("import gan.ops", "__init__.py"), ("from gan import gan, GAN", "gan.py")],
)
def test_a_package_with_a_module_of_its_own_name(project, statement, meant):
    files = {"gan/__init__.py": "", "gan/gan.py": "", "gan/ops.py": "", "gan/train.py": statement}
    root = project(files).root
    assert Project(Settings(root)).graph.find(root / "gan/train.py", "gan").path == root / "gan" / meant


def test_value_follows_the_one_assignment_that_reaches(load):
    module = load("class A:\n def f(self):\n  n = 1\n  n = 2\n  self.n = n\n def g(me):\n  return me.n")
    assert values.constant(module, module.tree.body[0].body[1].body[0].value) == 2


def test_imports_are_scanned_in_every_layout():
    text = (
        "import a.b as c, d\nx = 1; from ..e import (f,  # g\n h as i)\nfrom . import \\\n j\n# import k\nimportant = 1"
    )
    assert scan_imports(text) == [
        Import(0, "a.b", ()),
        Import(0, "d", ()),
        Import(2, "e", ("f", "h")),
        Import(1, "", ("j",)),
    ]
