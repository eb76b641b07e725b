"""The lines of one file that show which TensorFlow it was written for, strongest first."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from tf2migrate.facts.era import evidence, keras_marks
from tf2migrate.facts.graphs import mode
from tf2migrate.facts.packaging.notebook_pins import asks_for_tensorflow_1
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import Holders, holders_of
from tf2migrate.source.python2 import Converted

_MAY_HOLD_EVIDENCE = ("tensorflow", "keras", "tf.", "import *")
# These set a program up, and compute nothing.
_SET_UP = tuple(
    f"tensorflow.{name}"
    for name in (
        "__version__",
        "app",
        "config",
        "flags",
        "get_logger",
        "gfile",
        "io.gfile",
        "logging",
        "random.set_seed",
        "test",
    )
)
_LONGEST_QUOTE = 40


class Dialect(Enum):
    TF1 = "tf1"  # `tf.x` has TF1's meaning
    COMPAT = "compat"  # says compat.v1 wherever it means TF1
    TF2 = "tf2"
    UNKNOWN = "unknown"


class Mark(NamedTuple):
    dialect: Dialect
    path: Path
    place: str
    what: str
    holders: Holders = ()

    def described(self, project: Project) -> str:
        return f"{self.what} ({', '.join(filter(None, (project.shown(self.path), self.place)))})"


def marks_in(project: Project, path: Path) -> Iterator[Mark]:
    """Each kind is looked for only when those before it did not settle the question."""
    if path.suffix == ".ipynb" or project.mentions(path, *_MAY_HOLD_EVIDENCE):
        for kind in _KINDS:
            yield from project.fact(path, kind) or ()


def work_in(project: Project, path: Path) -> set[Holders]:
    """The parts of the file that compute with TensorFlow or Keras."""
    return (project.mentions(path, *_MAY_HOLD_EVIDENCE) and project.fact(path, _work)) or set()


def keras2_parts(project: Project, path: Path) -> set[Holders]:
    """The parts of the file that today's Keras doesn't run, whichever Keras 2 they were written for."""
    return (project.mentions(path, "keras", "_generator") and project.fact(path, _keras2_parts)) or set()


def graph_parts(project: Project, path: Path) -> set[Holders]:
    """The parts of the file that build graphs or run Sessions."""
    return (project.mentions(path, *_MAY_HOLD_EVIDENCE) and project.fact(path, _graph_parts)) or set()


def _marks(module: Module, dialect: Dialect, nodes: Iterable[ast.AST | None]) -> list[Mark]:
    """The first of each function: one that runs is enough."""
    firsts = {holders_of(module, node): node for node in reversed([*filter(None, nodes)])}
    return [
        Mark(dialect, module.path, module.place(node), _quoted(module, node), holders)
        for holders, node in sorted(firsts.items(), key=lambda item: (len(item[0]), module.span(item[1])))
    ]


def _quoted(module: Module, node: ast.AST) -> str:
    text = module.qualname(node) if isinstance(node, ast.alias) else ast.unparse(getattr(node, "func", node))
    text = text or ast.unparse(node)
    return text if len(text) <= _LONGEST_QUOTE else "..." + text[-_LONGEST_QUOTE:]


def _tf2_names(module: Module) -> list[Mark]:
    eager = (
        []
        if not evidence.eager_only_uses(module) or mode.could_run_on_tf1(module)
        else evidence.eager_only_uses(module)
    )
    return _marks(module, Dialect.TF2, [*evidence.tf2_names(module), *eager][:1])


def _tf1_names(module: Module) -> list[Mark]:
    asks = (
        [Mark(Dialect.TF1, module.path, "", "a request for TensorFlow 1")]
        if asks_for_tensorflow_1(module.source)
        else []
    )
    return asks + _marks(module, Dialect.TF1, evidence.tf1_names(module))


def _compat_names(module: Module) -> list[Mark]:
    return _marks(module, Dialect.COMPAT, [each.node for each in module.references("tensorflow") if each.via_v1][:1])


def _removed_packages(module: Module) -> list[Mark]:
    return _marks(module, Dialect.TF1, evidence.removed_package_uses(module))


def _new_keras(module: Module) -> list[Mark]:
    return _marks(module, Dialect.TF2, [keras_marks.tf2_mark(module)])


def _old_habits(module: Module) -> list[Mark]:
    idioms = list(evidence.tf1_idioms(module)) if module.memo(evidence.tensorflow_uses) else []
    if idioms and mode.has_graph_switch(module.project, module.path):
        idioms = []
    found = _marks(
        module,
        Dialect.TF1,
        (node for node in (*keras_marks.tf1_marks(module), *idioms) if not is_guarded(module, node)),
    )
    if isinstance(module.source, Converted) and _work(module):
        found.append(Mark(Dialect.TF1, module.path, "", "Python 2 syntax"))
    return found


_KINDS: tuple[Callable[[Module], list[Mark]], ...] = (
    _tf2_names, _tf1_names, _compat_names, _removed_packages, _new_keras, _old_habits,
)  # fmt: skip


def _work(module: Module) -> set[Holders]:
    uses = (
        each for each in module.references("tensorflow", "keras", "tf_keras") if not isinstance(each.node, ast.alias)
    )
    return {holders_of(module, use.node) for use in uses if not use.name.startswith(_SET_UP)}


def _keras2_parts(module: Module) -> set[Holders]:
    return {holders_of(module, node) for node in keras_marks.keras2_marks(module)}


def _graph_parts(module: Module) -> set[Holders]:
    return {holders_of(module, node) for node in mode.graph_uses(module)}
