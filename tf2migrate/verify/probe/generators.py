"""The same start for Python's and NumPy's generators, and the same order for sets of strings."""

import collections
import os
import random
import sys
from typing import Any, Callable, Dict, Iterator

import numpy as np

from . import hooks, python2, stack
from .draws import Draws, hash_of

SEED = 20151109
_TEXT = str, type(b"".decode())
_FRAMEWORKS = ("keras", "tf_keras", "tensorflow", "tensorflow_core", "tensorflow_estimator")


class _AnySet(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, set) if cls is OrderedSet else type.__instancecheck__(cls, instance)


_Set: Any = _AnySet("set", (set,), {})


class OrderedSet(_Set):
    """Strings hash differently on each Python, so `list(set(text))` would give each side its own vocabulary."""

    def __iter__(self) -> Iterator[Any]:
        items: Any = list(set.__iter__(self))
        return iter(sorted(items) if all(isinstance(item, _TEXT) for item in items) else items)

    def __repr__(self) -> str:
        return repr(set(self))


ORDERED_BUILTINS: Dict[str, Any] = {"set": OrderedSet}


def install(draws: Draws) -> None:
    hooks.project_globals.update(ORDERED_BUILTINS)
    hooks.watch_imports()
    if sys.version_info[0] == 2:
        python2.draw_as_python3()
    random.seed(SEED)
    np.random.seed(SEED)
    hooks.around_libraries.append(_leaving_no_mark)
    hooks.wrap(random, "seed", _seed_only_explicitly)
    hooks.wrap(np.random, "seed", _seed_only_explicitly)
    hooks.wrap(np, "argsort", _with_ties_in_order)
    hooks.when_imported("sklearn.cluster", lambda cluster: hooks.wrap(cluster.KMeans, "fit", _from_shared_centres))
    for name in ("numba.core.dispatcher", "numba.dispatcher"):
        hooks.when_imported(name, lambda module: hooks.wrap(module.Dispatcher, "__init__", _with_plain_sets))
    _seed_new_generators()

    # Each Keras takes its own seeds from the program's generators, which would put the two runs out of step.
    numpy_generator = np.random.RandomState(SEED)

    def normal(*args: Any, **kwargs: Any) -> Any:
        draws.note_numpy_initializer()
        return numpy_generator.normal(*args, **kwargs)

    _divert_frameworks(random, "randint", random.Random(SEED).randint)
    _divert_frameworks(np.random, "randint", numpy_generator.randint)
    _divert_frameworks(np.random, "normal", normal)


def _leaving_no_mark(run: Callable[[], None]) -> None:
    """A library may draw a number as it is imported, in one version and not in another."""
    state, numpy_state = random.getstate(), np.random.get_state()
    try:
        run()
    finally:
        random.setstate(state)
        np.random.set_state(numpy_state)


def _with_plain_sets(initialize: Callable[..., None], self: Any, py_func: Any, *args: Any, **kwargs: Any) -> None:
    """Numba compiles only the built-in `set`, and looks for it among the function's globals."""
    if py_func.__globals__.get("set") is OrderedSet:
        del py_func.__globals__["set"]
    initialize(self, py_func, *args, **kwargs)


def _with_ties_in_order(argsort: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The default sort leaves equal items in an order that depends on the version and the processor."""
    is_default = len(args) < 3 and not {"kind", "stable"} & set(kwargs)
    return argsort(*args, **(dict(kwargs, kind="mergesort") if is_default else kwargs))


def _from_shared_centres(fit: Callable[..., Any], model: Any, *args: Any, **kwargs: Any) -> Any:
    """Each scikit-learn draws the first centres in its own way, and models often take the result as weights."""
    own, generator = (model.init, model.n_init), np.random.RandomState(SEED)
    if isinstance(model.init, _TEXT):
        model.n_init = 1 if own == ("k-means++", "auto") else model.n_init
        model.init = lambda rows, count, random_state: rows[generator.permutation(rows.shape[0])[:count]]
    try:
        _leaving_no_mark(lambda: fit(model, *args, **kwargs))
    finally:
        model.init, model.n_init = own
    return model


def _seed_only_explicitly(original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    if next(iter(args + tuple(kwargs.values())), None) is not None:
        original(*args, **kwargs)


def _seed_new_generators() -> None:
    """Covers `random.Random()`, `np.random.RandomState()` and `np.random.default_rng()`."""
    made: Dict[str, int] = collections.Counter()

    def entropy(filename: str) -> int:
        name = os.path.basename(filename)
        made[name] += 1
        return hash_of(name, made[name])

    def seed(original: Callable[..., None], generator: Any, a: Any = None, *args: Any, **kwargs: Any) -> None:
        caller = stack.Caller()
        if a is None and caller.place and all(name.endswith("/random.py") for name in caller.files):
            a = entropy(caller.place[0])
        original(generator, a, *args, **kwargs)

    hooks.wrap(random.Random, "seed", seed)
    for name in ("numpy.random.bit_generator", "numpy.random._bit_generator"):
        if name in sys.modules:
            vars(sys.modules[name])["randbits"] = lambda bits: entropy(sys._getframe(1).f_code.co_filename)


def _divert_frameworks(module: Any, name: str, private: Callable[..., Any]) -> None:
    def choose(shared: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(2).f_globals.get("__name__", "")
        is_framework = caller.partition(".")[0] in _FRAMEWORKS and "preprocessing" not in caller
        return (private if is_framework else shared)(*args, **kwargs)

    hooks.wrap(module, name, choose)
