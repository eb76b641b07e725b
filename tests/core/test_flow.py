"""A value is followed in both directions, however it is passed."""
# ruff: noqa: E501

import ast

import pytest

from tf2migrate.config import Settings
from tf2migrate.semantic import flow
from tf2migrate.semantic.project import Project

CLASS = "class A:\n    def __init__(self, p):\n        self.v = p\n"
# `made()` is the value, `other()` one that must not be taken for it, and `use(...)` where it arrives.
WAYS = {
    "rebound": "v = other()\nv = made()\nuse(v)",
    "both branches": "v = other()\nif c:\n    v = made()\nelse:\n    raise Error\nuse(v)",
    "next round of a loop": "while c:\n    if d:\n        use(v)\n    v = made()",
    "try": "try:\n    v = made()\nexcept Error:\n    raise\nuse(v)",
    "with": "with made() as v:\n    use(v)",
    "walrus": "if (v := made()):\n    use(v)",
    "chained": "a = b = made()\nuse(b)",
    "swap": "a, b = made(), other()\na, b = b, a\nuse(b)",
    "starred": "a, *rest, z = other(), other(), made()\nuse(z)",
    "nested unpacking": "(a, b), c = (other(), made()), other()\nuse(b)",
    "returned pair": "def f():\n    return other(), made()\n_, v = f()\nuse(v)",
    "identity twice": "def f(x):\n    return x\nw = f(other())\nuse(f(made()))",
    "default": "def f(p=made()):\n    use(p)\nf()",
    "default not taken": "def f(p=other()):\n    use(p)\nf(made())",
    "keyword only": "def f(a, *, p):\n    use(p)\nf(other(), p=made())",
    "*args": "def f(*a):\n    use(a[1])\nf(other(), made())",
    "**kwargs": "def f(**k):\n    use(k['p'])\nf(q=other(), p=made())",
    "spread list": "def f(a, p):\n    use(p)\nf(*[other(), made()])",
    "spread dict": "def f(a, p):\n    use(p)\nf(**dict(a=other(), p=made()))",
    "forwarded": "def f(p):\n    use(p)\ndef g(*a, **k):\n    f(*a, **k)\ng(made())",
    "closure": "def f():\n    v = made()\n    def g():\n        use(v)\n    return g\nf()()",
    "closure over a parameter": "def f(v):\n    return lambda: v\nuse(f(made())())",
    "global": "def f():\n    global v\n    v = made()\nf()\nuse(v)",
    "nonlocal": "def f():\n    def g():\n        nonlocal v\n        v = made()\n    v: int\n    g()\n    use(v)",
    "callback": "def f(p):\n    use(p)\ndef run(g):\n    g(made())\nrun(f)",
    "table of functions": "def f(p):\n    use(p)\n{'f': f}['f'](made())",
    "partial": "from functools import partial\ndef f(a, p):\n    use(p)\npartial(f, other())(made())",
    "partial's own": "from functools import partial\ndef f(a, p):\n    use(p)\npartial(f, p=made())(other())",
    "map": "def f(p):\n    use(p)\nlist(map(f, [made()]))",
    "generator": "def f():\n    yield made()\nfor v in f():\n    use(v)",
    "next": "def f():\n    yield from [made()]\nuse(next(f()))",
    "context manager": "from contextlib import contextmanager\n@contextmanager\ndef f():\n    yield made()\nwith f() as v:\n    use(v)",
    "recursion": "def f(x, n):\n    return f(x, n - 1) if n else x\nuse(f(made(), 3))",
    "negative index": "use([other(), made()][-1])",
    "append": "l = []\nl.append(made())\nuse(l[0])",
    "append in a helper": "def f(to):\n    to.append(made())\nl = []\nf(l)\nuse(l.pop())",
    "append after a return": "def f():\n    return []\nl = f()\nl.append(made())\nuse(l[0])",
    "append to a list in a dict": "d = {'k': []}\nd['k'].append(made())\nuse(d['k'][0])",
    "+=": "l = []\nl += [made()]\nuse(l[0])",
    "item store": "d = {'j': other()}\nd['k'] = made()\nuse(d['k'])",
    "get": "use(dict(k=made(), j=other()).get('k'))",
    "update": "d = {}\nd.update(k=made())\nuse({**d}['k'])",
    "items": "for k, v in {other(): made()}.items():\n    use(v)",
    "enumerate and zip": "for i, (a, b) in enumerate(zip([other()], [made()])):\n    use(b)",
    "comprehension": "[use(v) for v in [w for w in (made(),)]]",
    "deep": "use([[[[[{'k': [made()]}]]]]][0][0][0][0][0]['k'][0])",
    "one of two instances": CLASS + "a, b = A(other()), A(made())\nuse(b.v)",
    "inherited": CLASS + "class B(A):\n    def __init__(self, q):\n        super().__init__(q)\n    def go(self):\n        use(self.v)\nB(made()).go()",
    "set from outside": "class A:\n    pass\na, b = A(), A()\na.v, b.v = made(), other()\nuse(a.v)",
    "another class's": CLASS + "class B:\n    v = other()\nuse(A(made()).v)",
    "class attribute": "class A:\n    v = made()\nuse(A.v)",
    "property": "class A:\n    @property\n    def v(self):\n        return made()\nuse(A().v)",
    "method": "class A:\n    def f(self, p):\n        return p\nuse(A().f(made()))",
    "static method": "class A:\n    @staticmethod\n    def f(p):\n        use(p)\nA.f(made())",
    "class method": CLASS + "    @classmethod\n    def of(cls, p):\n        return cls(p)\nuse(A.of(made()).v)",
    "override": "class A:\n    def go(self):\n        use(self.f())\nclass B(A):\n    def f(self):\n        return made()",
    "__call__": "class A:\n    def __call__(self, p):\n        use(p)\nA()(made())",
    "object in an object": CLASS + "use(A(A(made())).v.v)",
    "list on self": "class A:\n    def __init__(self):\n        self.l = []\n    def f(self):\n        self.l.append(made())\nuse(A().l[0])",
    "namespace": "from types import SimpleNamespace as N\nuse(N(v=made(), w=other()).v)",
    "named tuple": "from collections import namedtuple\nP = namedtuple('P', 'w v')\nuse(P(other(), made()).v)",
    "dataclass": "from dataclasses import dataclass\n@dataclass\nclass P:\n    w: int\n    v: int\nuse(P(other(), made()).v)",
    "setattr": "class A:\n    pass\na = A()\nsetattr(a, 'v', made())\nuse(getattr(a, 'v'))",
    "tqdm": "from tqdm import tqdm\nfor v in tqdm([made()]):\n    use(v)",
    "itertools": "from itertools import chain, cycle, islice\nuse(next(islice(cycle(chain([], [made()])), 3)))",
    "product": "import itertools\nfor a, b in itertools.product([other()], [made()]):\n    use(b)",
    "filter": "use(list(filter(other(), [made()]))[0])",
    "columns": "a, b = zip(*[(other(), made())])\nuse(b[0])",
    "joined lists": "a, b = [], [made()]\nuse((a + b)[0])",
    "+= of a named list": "a, b = [], [made()]\na += b\nuse(a[0])",
    "append to joined lists": "a, b = [], []\nc = a + b\nc.append(made())\nuse(c[0])",
    "append to a slice": "a = []\nb = a[:]\nb.append(made())\nuse(b[0])",
    "defaultdict": "import collections\nd = collections.defaultdict(list)\nd[k].append(made())\nuse(d[k][0])",
    "unpacked named tuple": "from collections import namedtuple\nP = namedtuple('P', 'w v')\nw, v = P(other(), v=made())\nuse(v)",
    "__getitem__": "class A:\n    def __getitem__(self, i):\n        return other(), made()\nw, v = A()[0]\nuse(v)",
    "__iter__": "class A:\n    def __iter__(self):\n        yield made()\nfor v in A():\n    use(v)",
    "__next__": "class A:\n    def __iter__(self):\n        return self\n    def __next__(self):\n        return made()\nuse(next(A()))",
    "module attribute": {"main.py": "import lib as l\nuse(l.v)", "lib.py": "v = made()"},
    "star import": {"main.py": "from lib import *\nuse(v)", "lib.py": "v = made()"},
    "re-export": {"main.py": "from p import w\nuse(w)", "p/__init__.py": "from .lib import v as w", "p/lib.py": "v = made()"},
    "set by an importer": {"main.py": "import lib\nlib.v = made()", "lib.py": "v: int\ndef f():\n    use(v)"},
    "imported function": {"main.py": "from lib import f as g\ng(made())", "lib.py": "def f(p):\n    use(p)"},
    "imported class": {"main.py": "import lib\nuse(lib.A(made()).v)", "lib.py": CLASS},
    "300 helpers": "def f0(x):\n    use(x)\n" + "".join(f"def f{i + 1}(x):\n    f{i}(x)\n" for i in range(300)) + "f300(made())",
}  # fmt: skip


def calls(program, name):
    files = sorted(program.root.rglob("*.py"))
    whole = Project(Settings(program.root), files)
    return [
        (module, module.call_of(read)) for module in map(whole.load, files) for read in module.index.loads.get(name, ())
    ]


def written(sites):
    return {ast.unparse(node) for _, node in sites}


@pytest.mark.parametrize("way", WAYS)
def test_value_is_found_from_its_use_and_its_use_from_it(project, way):
    program = project(WAYS[way])
    [(module, use)] = calls(program, "use")
    assert written(flow.origins(module, use.args[0])) - {"self.f()"} == {"made()"}
    [(module, made)] = calls(program, "made")
    assert any("use(" in ast.unparse(home.parent(node))[:4] for home, node in flow.copies(module, made))


@pytest.mark.parametrize(
    "code",
    [
        "def f(p):\n    use(p)",
        "def f(p):\n    use(p)\nf(made())\nregister(f)",
        "@converts\ndef f(p):\n    use(p)\nf(made())",
        "use(other()[0] if c else made())",
        "class A(Framework):\n    def f(self, p):\n        use(p)\nA().f(made())",
    ],
)
def test_flow_is_incomplete_where_unseen_code_may_give_the_value(project, code):
    [(module, use)] = calls(project(code), "use")
    assert not flow.sources(module, use.args[0]).complete


def test_flow_is_complete_where_every_caller_is_seen(project):
    [(module, use)] = calls(project("def f(p):\n    use(p)\nf(made())\nf(other())"), "use")
    found = flow.sources(module, use.args[0])
    assert (written(found.sites), found.complete) == ({"made()", "other()"}, True)


def test_positions_of_a_reordered_list_are_not_trusted(project):
    [(module, use)] = calls(project("l = [made(), other()]\nl.reverse()\nuse(l[0])"), "use")
    assert written(flow.origins(module, use.args[0])) == {"made()", "other()"}


def test_a_loop_that_nests_its_value_ends(project):
    [(module, use)] = calls(project("x = made()\nwhile c:\n    x = [x] if d else x[0]\nuse(x)"), "use")
    assert "made()" in written(flow.origins(module, use.args[0]))


def test_a_limit_is_reported(project):
    chain = "class A:\n    next = size = 1\na = A()\n" + "a = a.next\n" * 60
    program = project(f"import tensorflow as tf\n{chain}tf.get_variable('w', [a.size])\n")
    [limit] = [found for found in program.check() if found.code == "TFM003"]
    assert limit.start.line == 65
    assert limit.note


def test_a_size_that_may_be_none_is_reported_and_not_converted(project):
    program = project("""
        import tensorflow as tf
        def inputs(size):
            return tf.placeholder(tf.float32, [size])
        inputs(None), inputs(4 / 2)
    """)
    assert [(found.code, found.fix) for found in program.fix().remaining] == [("TFM220", None)]


def test_a_shape_from_another_module_is_converted_where_it_is_used(project):
    layers = "import tensorflow as tf\ndef weight(shape):\n    return tf.get_variable('w', shape)\n"
    program = project({"main.py": "import layers\nprint(layers.weight([8 / 2, 3]).shape)\n", "layers.py": layers})
    program.fix()
    assert program.run() == "(4, 3)\n"


def test_a_symbolic_tensor_is_followed_through_a_starred_target(project):
    program = project("""
        import keras
        import tensorflow as tf
        first, *rest = keras.layers.LSTM(1, return_state=True)(keras.Input((2, 2)))
        tf.reduce_sum(rest[0])
    """)
    assert "TFM408" in program.codes()


def test_an_array_does_not_get_past_a_test_for_text(project):
    program = project("""
        import numpy as np
        import tensorflow.compat.v1 as tf
        def encode(label):
            if isinstance(label, str):
                return int(label)
            return float(label)
        encode(np.zeros(1)), encode("3")
    """)
    assert [(found.code, found.start.line) for found in program.check()] == [("TFM309", 6)]


def test_a_dispatcher_does_not_mix_up_the_arguments_of_its_many_functions(project):
    code = "import tensorflow as tf\ndef run(function, value):\n    return function(value)\n"
    code += "def make(size):\n    return tf.get_variable('u', [size])\nrun(make, 3)\n"
    code += "".join(f"def scale{n}(by):\n    return by\nrun(scale{n}, 0.5)\n" for n in range(50))
    codes = {found.code for found in project(code).check()}
    assert "TFM003" in codes
    assert "TFM220" not in codes
