"""Properties that hold for any program, tried on seeded combinations of TF1 statements, surroundings and file forms."""

import ast
import io
import json
import random
import re
import tokenize
from collections import Counter
from itertools import count
from textwrap import indent

import pytest

from tests import forms

# TF is the alias, and a `#` gets a comment that no other line has.
STATEMENTS = [
    "x = TF.placeholder(TF.float32, [None, 3])  #",
    "y = TF.log(TF.to_float(x)); z = TF.random_uniform([2])  #",
    "y = (TF  #\n     .nn  #\n     .dropout(x, 0.9))",
    "y = TF.\\\n    reduce_sum(x, reduction_indices=1, keep_dims=True)",
    "global_step = TF.Variable(0, name='global_step')  #",
    "step = TF.Variable(  #\n    0,  #\n    #\n    name='global_step',\n    trainable=True,  #\n)",
    "step = TF.get_variable('global_step', [],  #\n                       initializer=TF.zeros_initializer())",
    "TF.train.AdamOptimizer().minimize(y, global_step=step)",
    "shared = TF.make_template(  #\n    'shared', lambda v: v * TF.get_variable('w', []))  #",
    "def body(v):  #\n    #\n    return v * TF.get_variable('w', [])\nTF.make_template('shared', body)(x)",
    "with TF.variable_scope('net', reuse=TF.AUTO_REUSE):  #\n    w = TF.get_variable('w', [3])",
    "with TF.Session() as sess:  #\n    #\n    print(sess.run(y), '対数 🙂', f'{TF.log(x)!r}')",
    "frozen = TF.graph_util.convert_variables_to_constants(\n    sess,  #\n    sess.graph_def, ['y'])",
    "w = TF.Variable([1.0])\nw.trainable = False  #",
    "y = TF.layers.dense(x, 2, kernel_initializer=TF.contrib.layers.xavier_initializer(  #\n))",
    "y = TF.contrib.layers.fully_connected(x,  #\n    4)  #",
    "slim = TF.contrib.slim  #\ny = slim.conv2d(x, 4, 3)",
    "cell = TF.contrib.rnn.BasicLSTMCell(4); sizes = TF.contrib.training.HParams(a=1)  #",
    "y = TF.contrib.unheard_of.thing(x)  #",
    "y = TF.concat(1, [x,  #\n    x]) + TF.mul(x, x)",
    "from tensorflow.contrib import (  #\n    rnn,  #\n    layers,\n)\ncell = rnn.GRUCell(2)",
    "from tensorflow.examples.tutorials.mnist import input_data  #",
    "from tensorflow import placeholder, float32, matmul  #\nx = placeholder(float32)",
    "import numpy as np  #\ndata = np.zeros(3, dtype=np.float)  #",
    "model = TF.keras.Sequential([TF.keras.layers.Dense(1)])\nmodel.compile(TF.keras.optimizers.Adam(lr=0.1))  #",
    "if x is None: y = TF.log(x)  #",
    "text = '''\nnot code: tf.log\n'''",
    "#",
]
SURROUNDINGS = [
    "BODY",
    "BODY",
    "def work(x, y):  #\n    BODY",
    "class Model:\n    #\n    def build(self, x):\n        BODY",
    "if __name__ == '__main__':\n    BODY",
    "try:\n    BODY\nexcept ImportError:  #\n    pass",
    "for _ in range(2):\n    BODY",
]
HEADS = [
    "import tensorflow as TF  #",
    "#!/usr/bin/env python\n'''Doc.'''\nfrom __future__ import division\n#\nimport os, tensorflow as TF",
    "import os; import tensorflow as TF; import sys  #",
    "try:\n    import tensorflow as TF  #\nexcept ImportError:\n    raise",
    "import tensorflow.compat.v1 as TF\n#",
]
SEEDS = range(60)


def parts(seed, alias="tf"):
    chance, numbers = random.Random(seed), count()
    made = [chance.choice(HEADS)]
    for _ in range(chance.randint(1, 4)):
        body = "\n".join([*chance.sample(STATEMENTS, chance.randint(1, 3)), "pass"])
        made.append(re.sub(r"( *)BODY", lambda match, body=body: indent(body, match[1]), chance.choice(SURROUNDINGS)))
    made = [re.sub(r"#$", lambda _: f"# note {next(numbers)}", part, flags=re.M) for part in made]
    unit = chance.choice(["    ", "  ", "\t"])
    return [re.sub(r"(?m)^( {4})+", lambda m: unit * (len(m[0]) // 4), part).replace("TF", alias) for part in made]


def comments(code):
    tokens = tokenize.generate_tokens(io.StringIO(code).readline)
    return Counter(note for t in tokens if t.type == tokenize.COMMENT for note in re.findall(r"note \d+", t.string))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fixed_script_parses_keeps_its_comments_and_endings_and_is_final(project, seed):
    code = "\n".join(parts(seed)) + ["\n", ""][seed % 2]
    ending = ["\n", "\r\n", "\r"][seed % 3]
    program = project({"main.py": code.replace("\n", ending).encode()})
    program.fix()
    fixed = program.read()
    ast.parse(fixed)
    assert comments(fixed) == comments(code)
    assert (program.root / "main.py").read_bytes() == fixed.replace("\n", ending).encode()


@pytest.mark.parametrize("seed", SEEDS[:30])
def test_a_fixed_notebook_keeps_its_comments_and_magics_and_is_final(project, seed):
    magics = ["%%time\n", "!echo tf.log\n", "%matplotlib inline\n", ""]
    cells = [magics[(seed + number) % 4] + part for number, part in enumerate(parts(seed))]
    program = project({"main.ipynb": forms.notebook(cells)})
    program.fix()
    fixed = ["".join(cell["source"]) for cell in json.loads(program.read("main.ipynb"))["cells"][-len(cells) :]]
    for before, after in zip(cells, fixed, strict=True):
        assert re.findall(r"(?m)^[%!].*", after) == re.findall(r"(?m)^[%!].*", before)
        assert after.startswith("%%time") == before.startswith("%%time")
        code = re.sub(r"(?m)^[%!].*", "", after)
        ast.parse(code)
        assert comments(code) == comments(before)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_alias_changes_no_finding(project, seed):
    def findings(alias):
        found = project("\n".join(parts(seed, alias))).check()
        return [(each.code, each.start.line, each.fix is None) for each in found]

    assert findings("tf") == findings("flow") == findings("T")
