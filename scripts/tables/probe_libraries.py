"""Describes the libraries that this interpreter has. Runs on Python 2.7 and later; see generate_libraries.py.

probe_libraries.py OUT          every public name
probe_libraries.py OUT NAMES    which of the names in this JSON file exist
"""

import importlib
import inspect
import json
import pkgutil
import re
import sys
import warnings

LIBRARIES = ("numpy", "scipy", "sklearn", "pandas", "matplotlib", "mpl_toolkits", "h5py", "yaml", "PIL", "networkx")
# Not for users, bound to a platform or a toolkit, or with effects on import.
SKIPPED = re.compile(
    r"(^|\.)(_\w*|tests?|testing|conftest|setup|distutils|f2py|version|examples|sphinxext|backends|"
    r"antigravity|this|idlelib|turtle\w*|lib2to3|ensurepip|encodings|pydoc_data|site\w*|user|[Tt]k\w*|Tix|ttk|"
    r"curses|readline|nis|ossaudiodev|linuxaudiodev|\w*dbm|bsddb|dbhash|xx\w*|ImageTk|ImageQt|ImageGrab)(\.|$)"
)
# The classes whose methods programs call, each with an expression for an instance.
INSTANCES = {
    "numpy.ndarray": "load('numpy').zeros(1)",
    "scipy.sparse.csr_matrix": "load('scipy.sparse').csr_matrix((1, 1))",
    "pandas.DataFrame": "load('pandas').DataFrame()",
    "pandas.Series": "load('pandas').Series([0.0])",
    "matplotlib.axes.Axes": "load('matplotlib.figure').Figure().add_subplot(111)",
    "matplotlib.figure.Figure": "load('matplotlib.figure').Figure()",
    "h5py.Dataset": "load('h5py').File('a', 'w', driver='core', backing_store=False).create_dataset('a', (1,))",
    "PIL.Image.Image": "load('PIL.Image').new('L', (1, 1))",
    "PIL.ImageDraw.ImageDraw": "load('PIL.ImageDraw').Draw(load('PIL.Image').new('L', (1, 1)))",
    "PIL.ImageFont.ImageFont": "load('PIL.ImageFont').load_default()",
    "networkx.DiGraph": "load('networkx').DiGraph()",
    "sklearn.feature_extraction.text.CountVectorizer": "load('sklearn.feature_extraction.text').CountVectorizer()",
    "threading.Thread": "load('threading').Thread()",
    "xml.etree.ElementTree.Element": "load('xml.etree.ElementTree').Element('a')",
}
MISSING = object()


def load(name):
    try:
        return importlib.import_module(name)
    except BaseException:
        return MISSING


def member(owner, name):
    try:
        return getattr(owner, name)
    except (AttributeError, ImportError):
        return MISSING
    except Exception:
        return None


def instances():
    found = {}
    for name, expression in INSTANCES.items():
        if load(name.partition(".")[0]) is not MISSING:
            found[name] = eval(expression)
    return found


def parameters(value):
    """The positional parameters, the keyword-only ones, and whether it takes *args and **kwargs."""
    try:
        if sys.version_info[0] == 2:
            spec = inspect.getargspec(value.__init__ if inspect.isclass(value) else value)
            return [[name for name in spec.args if name != "self"], [], bool(spec.varargs), bool(spec.keywords)]
        listed = inspect.signature(value).parameters.values()
    except Exception:
        return None
    by_kind = [[each.name for each in listed if each.kind == kind] for kind in range(5)]
    return [by_kind[0] + by_kind[1], by_kind[3], bool(by_kind[2]), bool(by_kind[4])]


def describe(value, is_member=False):
    kind = (
        "member" if is_member else "module" if inspect.ismodule(value) else "function" if callable(value) else "value"
    )
    return {"kind": kind, "id": id(value), "parameters": parameters(value) if callable(value) else None}


def modules(name, depth):
    module = MISSING if SKIPPED.search(name) else load(name)
    if module is not MISSING:
        yield name, module
        for _, inner, _ in pkgutil.iter_modules(getattr(module, "__path__", [])) if depth else ():
            for found in modules(name + "." + inner, depth - 1):
                yield found


def public_names(name, module):
    """What a module defines or re-exports on purpose, rather than all that it happens to import."""
    exported = set(getattr(module, "__all__", ()))
    for word in dir(module):
        value = member(module, word)
        home = getattr(value, "__name__" if inspect.ismodule(value) else "__module__", None)
        is_own = isinstance(home, str) and (home + ".").lstrip("_").startswith(name + ".")
        takes_all = name in LIBRARIES or (not exported and (home is None or hasattr(module, "__path__")))
        if word[0] != "_" and value is not MISSING and (word in exported or is_own or takes_all):
            yield word, value


def standard_modules():
    folders = [folder for folder in sys.path[1:] if re.search(r"python\d\.\d+(/lib-dynload)?$", folder)]
    return sorted({name for _, name, _ in pkgutil.iter_modules(folders)} | set(sys.builtin_module_names))


def everything():
    kept = {}
    for root, depth in [(name, 1) for name in standard_modules()] + [(name, 2) for name in LIBRARIES]:
        for name, module in modules(root, depth):
            kept.setdefault(name, module)
            if name.count(".") < 2:
                kept.update((name + "." + word, value) for word, value in public_names(name, module))
            else:
                exported = getattr(module, "__all__", [word for word, _ in public_names(name, module)])
                kept.update((name + "." + word, member(module, word)) for word in exported)
    found = {name: describe(value) for name, value in kept.items() if value is not MISSING}
    for name, instance in instances().items():
        words = [word for word in dir(instance) + list("AH") if word[0] != "_"]  # a sparse matrix hid those two
        words = [word for word in words if member(instance, word) is not MISSING]
        found.update((name + "." + word, describe(member(instance, word), True)) for word in words)
    return {name: entry for name, entry in found.items() if not SKIPPED.search(name)}


def existing(names):
    found, made = {}, instances()
    for name in sorted(names):
        owner, _, word = name.rpartition(".")
        holder = made[owner] if owner in made else found.get(owner, MISSING)
        value = MISSING if holder is MISSING else member(holder, word)
        if value is MISSING and owner not in made:
            value = load(name)
        if value is not MISSING:
            found[name] = value
    return {name: describe(value) for name, value in found.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    out, asked = sys.argv[1], sys.argv[2:]
    del sys.argv[1:]
    described = existing(json.load(open(asked[0]))) if asked else everything()
    versions = ["Python %d.%d" % sys.version_info[:2]]
    versions += [name + " " + load(name).__version__ for name in LIBRARIES if hasattr(load(name), "__version__")]
    with open(out, "w") as file:
        json.dump({"versions": versions, "names": described}, file)
