"""Python 2 programs print after the fix what they printed on Python 2.7."""

# ruff: noqa: E501

import json
import subprocess
import sys

import pytest

# With what Python 2.7 and NumPy 1.16 printed.
PROGRAMS = {
    "print forms": ('import sys\nprint\nprint "a",\nprint "b" "c", 1\nprint ("%d") % 2\nprint >>sys.stdout, "d"\nprint("e")', "\na bc 1\n2\nd\ne\n"),
    "literals": ("print 0777, 10L, `1`, 1 <> 2, ur'\\d', len('C:\\Users'), len(ur'\\u00e9\\d')", "511 10 1 True \\d 8 3\n"),
    "tuple parameters": ("def f(a, (b, c)):\n    return a + b + c\nprint f(1, (2, 3)), sorted([(2, 1)], key=lambda (a, b): b)", "6 [(2, 1)]\n"),
    "tabs": ("if 1:\n        x = '''\n\ta'''\n\tif x:\n\t    print repr(x)", "'\\n\\ta'\n"),
    "exec": ("exec 'x = 1'\nprint x", "1\n"),
    "division": ("def f(a, b): return a / b\nprint f(7, 2), f(7.0, 2), f(-7, 2), 7 / 2 / 2, f(8, 2) / f(3, 1) * 2", "3 3.5 -4 1 2\n"),
    "division over lines": ("def f(a, b):\n    return ((a + 1)  # one / two\n            / (b) + a /\n            b + a \\\n / b)\nprint f(6, 4)", "3\n"),
    "division of arrays": ("import numpy as np\ndef f(a, b): return (a / b).tolist()\nprint f(np.array([7]), 2), f(np.array([7.0]), 2), f(np.array([7]), [2])", "[3] [3.5] [3]\n"),
    "division in place": ("import numpy as np\ndef f(a, b):\n    a /= b + 0\n    return a\nx = np.ones(1)\nf(x, 2)\nprint x.tolist(), f(7, 2)", "[0.5] 3\n"),
    "division in a slice": ("def f(a, n): return a[:n / 2 + 1]\nprint f('abcd', 3)", "ab\n"),
    "code under a division": ("def f(a, d):\n    if a / 2:\n        return list(d.iteritems())\nprint f(int('2'), {}), f(2.0, {})", "[] []\n"),
    "future division": ("from __future__ import division\nprint 7 / 2", "3.5\n"),
    "round": ("print round(0.5), round(-2.5), round(0.49999999999999994), int(round(5 / 2.0))", "1.0 -3.0 0.0 3\n"),
    "iterators": ("a = map(int, '12')\nb = filter(None, [0, 1])\nprint list(a), list(a), b, range(2) + [5], {1: 2}.keys()[0], zip('a', 'b')", "[1, 2] [1, 2] [1] [0, 1, 5] 1 [('a', 'b')]\n"),
    "map for its effect": ("seen = []\nmap(seen.append, [1])\nprint seen", "[1]\n"),
    "filter of text": ("name = 'a1b2'\nprint int(filter(str.isdigit, name))", "12\n"),
    "dictionary changed in its loop": ("d = {1: 0, 2: 1}\nfor k in d.keys():\n    if not d[k]: del d[k]\nprint d", "{2: 1}\n"),
    "has_key": ("d = {1: 2}\nprint d.has_key(1), not d.has_key(0 or 2), d.has_key(1) + 1", "True True 2\n"),
    "next": ("g = (n for n in [1, 2])\nprint g.next(), (n for n in [g.next()]).next()", "1 2\n"),
    "truth and hash": ("class A:\n    def __nonzero__(self): return False\nclass B(object):\n    def __eq__(self, other): return False\nprint bool(A()), len({B()})", "False 1\n"),
    "cmp": ("a = [1, 2]\na.sort(lambda x, y: cmp(y, x))\nprint a, sorted(a, cmp)", "[2, 1] [1, 2]\n"),
    "encodings": ("import sys\nreload(sys)\nsys.setdefaultencoding('utf8')\nprint 'a'.decode('utf-8'), unicode('b', 'utf8'), u'c'.encode('utf8') + 'd'", "a b cd\n"),
    "encoded keys and hashes": ("import hashlib\nd = dict((k.encode('UTF-8'), 1) for k in [u'a'])\nb = u'a'.encode('utf8')\nprint 'a' in d, hashlib.md5(b).hexdigest()[:4], len(u'\\xe9'.encode('utf8'))", "True 0cc1 2\n"),
    "files": ("import csv\nwith open('a', 'wb') as f:\n    csv.writer(f).writerow([1, 2])\nf = file('b', 'wb')\nf.write('%d\\n' % 3)\nf.close()\nprint [line.strip().split(',') for line in open('a', 'rb')], open('b', 'rU').read(),\nprint 4", "[['1', '2']] 3\n4\n"),
    "old pickle": ("import cPickle\nprint len(cPickle.loads(b\"S'\\\\xff'\\n.\"))", "1\n"),
    "modules": ("import string, urllib, urllib2, StringIO, pickle\nf = StringIO.StringIO()\npickle.dump(1, f)\nprint string.atoi('1'), string.upper('a'), urllib.quote('a b'), urllib2.URLError.__name__", "1 A a%20b URLError\n"),
    "files in memory": ("import zipfile\nfrom cStringIO import StringIO\nf = StringIO()\nzipfile.ZipFile(f, 'w').close()\nprint zipfile.ZipFile(StringIO(f.getvalue())).namelist(), list(StringIO('a'))", "[] ['a']\n"),
    "message": ("try:\n    raise StandardError('a')\nexcept Exception, e:\n    print e.message", "a\n"),
}  # fmt: skip
HALVES = "def half(n):\n    return n / 2\n"


def output(program, *argv):
    done = subprocess.run([sys.executable, *(argv or ["main.py"])], cwd=program.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("code", "printed"), PROGRAMS.values(), ids=PROGRAMS)
def test_fixed_program_prints_what_it_did(project, code, printed):
    program = project({"main.py": code.encode() + b"\n"})
    assert program.fix().remaining == []
    assert output(program).split() == printed.split()


def test_findings_point_into_the_users_text(project):
    program = project("def f((a, b)):\n    pass\nprint 'size', xrange(2)\n")
    found = {each.code: (each.start.line, each.start.column, each.line) for each in program.check()}
    assert found == {"TFM313": (1, 1, "def f((a, b)):"), "TFM305": (3, 15, "print 'size', xrange(2)")}
    assert program.plan().origin(program.root / "main.py", 4).line == 3


def test_bytes_outside_the_conversion_stay(project):
    program = project({"main.py": b"# coding: gbk\r\nprint '\xc4\xe3'  # a\r\nx = 1"})
    program.fix()
    assert (program.root / "main.py").read_bytes() == b"# coding: gbk\r\nprint('\xc4\xe3')  # a\r\nx = 1"


def test_without_the_rule_the_file_is_unreadable(project):
    program = project("print xrange(1)\n")
    assert program.codes(ignore=("TFM313",)) == ["TFM001"]
    assert program.plan(ignore=("TFM313",)).changes == []


def test_silenced_file_is_not_edited(project):
    assert project("print xrange(1)  # noqa: TFM313\n").plan().changes == []


def test_notebook(project):
    cells = ["%%time\nprint 7 / 2", "%matplotlib inline\nprint 'a'\n!ls", "x = (1"]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells], "metadata": {}, "nbformat": 4}
    program = project({"a.ipynb": json.dumps(notebook)})
    assert [each.code for each in program.fix().remaining] == ["TFM001"]
    sources = [cell["source"] for cell in json.loads(program.read("a.ipynb"))["cells"]]
    assert sources == ["%%time\nprint(7 // 2)", "%matplotlib inline\nprint('a')\n!ls", "x = (1"]


def test_several_runs_give_what_one_gives(project):
    files = {"main.py": "import sizes\nprint sizes.half(7)\n", "sizes.py": HALVES}
    whole, main_first, module_first = project(files), project(files), project(files)
    whole.fix()
    assert main_first.fix("main.py").remaining == []
    module_first.fix("sizes.py")
    for program in (main_first, module_first):
        program.fix()
        assert [program.read(name) for name in files] == [whole.read(name) for name in files]
    assert output(whole) == "3\n"


@pytest.mark.parametrize(
    "main",
    [
        "import sizes\nprint(sizes.half(7))",
        "import sizes\ndef unused():\n    return xrange(2)",
        "import sizes\nfrom six.moves import xrange\nxrange(2)",
        "import sizes\ntry:\n    import cPickle\nexcept ImportError:\n    pass",
        "import sizes\nprint(f'{xrange(2)}')",
    ],
)
def test_division_of_a_python_3_program_stays(project, main):
    program = project({"main.py": f"import tensorflow.compat.v1 as tf\n{main}\n", "sizes.py": HALVES})
    program.fix()
    assert program.read("sizes.py") == HALVES


def test_names_are_evidence_too(project):
    program = project("import tensorflow.compat.v1 as tf\nfor i in xrange(2):\n    print(7 / 2)\n")
    program.fix()
    assert "7 // 2" in program.read()


def test_a_pickle_in_a_text_file_is_evidence(project):
    program = project("import pickle\nimport tensorflow.compat.v1 as tf\nx = pickle.load(open('a'))\n")
    program.fix()
    assert "pickle.load(open('a', 'rb'), encoding='latin1')" in program.read()


def test_implicit_relative_imports(project):
    program = project(
        {
            "main.py": "from tools import both, member\nprint member.size, both.size\n",
            "tools/__init__.py": "",
            "tools/sizes.py": "size = 2\n",
            "tools/member.py": "import os, sizes as s\nsize = s.size\n",
            "tools/both.py": "from sizes import size\nif __name__ == '__main__':\n    print size\n",
            "tools/script.py": "import sizes\nprint sizes.size\n",
        }
    )
    program.fix()
    assert program.read("tools/member.py") == "import os\nfrom . import sizes as s\nsize = s.size\n"
    assert [output(program, name) for name in ("main.py", "tools/both.py", "tools/script.py")] == [
        "2 2\n",
        "2\n",
        "2\n",
    ]


BOTH = "from __future__ import division, print_function\nimport six\nimport tensorflow as tf\ntf.Session()\n"
CODES = "def codes(text):\n    if six.PY2:\n        return map(ord, text)\n    return [c + 1 for c in text.encode('utf8')]\n"


@pytest.mark.parametrize(
    ("evidence", "half"), [("def rare(d):\n    return d.iteritems()\n", "7 / n"), ("xrange(2)\n", "7 // n")]
)
def test_code_for_both_pythons_keeps_its_python_3_meaning(project, evidence, half):
    main = f"{BOTH}import lib\n{CODES}{evidence}print(codes('a'), globals())\n"
    program = project({"main.py": main, "lib.py": "n = 2\nprint(7 / n)\n"})
    program.fix()
    assert CODES.splitlines()[-1] in program.read("main.py")
    assert half in program.read("lib.py")
