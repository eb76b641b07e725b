"""Sizes that Keras 1 took one by one, and that are one tuple now."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_version import is_keras2
from tf2migrate.facts.models.keras_arguments import RECURRENT, keras1_keywords
from tf2migrate.facts.models.keras_uses import KERAS2, STANDALONE, Use
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument

_CONVOLUTION = re.compile(r"layers\.(?:Separable)?Conv(?:olution)?(\d)D")
_SIZE_KEYWORDS = {2: ("nb_row", "nb_col"), 3: ("kernel_dim1", "kernel_dim2", "kernel_dim3")}
_KERAS2_KEYWORDS = ("padding", "strides", "data_format")


def kernel_sizes(module: Module, use: Use, call: ast.Call) -> Iterator[Finding]:
    """`Conv2D(filters, rows, columns)`, which Keras 2.2 took for granted without a Keras 2 keyword."""
    rank = _rank(use)
    if rank < 2 or use.root not in (STANDALONE, KERAS2):
        return
    names, given = _SIZE_KEYWORDS[rank], call.args[1:]
    if all(argument(call, name) for name in names):
        fix = Fix("pass them as one kernel_size", partial(_join_keywords, call, names, "kernel_size"))
        yield Finding(call, f"{', '.join(names)} are gone", fix)
    if len(given) != rank or any(argument(call, name) for name in _KERAS2_KEYWORDS):
        return
    if dialect_of(module) is not Dialect.TF1 or any(isinstance(each, ast.Starred) for each in call.args):
        return
    numbers = {_is_number(module, each) for each in given}
    is_keras1 = any(each.arg in keras1_keywords(use.home) for each in call.keywords)
    message = "Keras 2.2 read these numbers as the kernel's sizes; now the second is the stride"
    if False in numbers:
        return
    if True in numbers or is_keras1 or len(set(map(ast.unparse, given))) == 1:
        yield Finding(call, message, Fix("pass them as one kernel_size", partial(_join, given)))
    else:
        why = "they may be tuples, which it read as today; write kernel_size= and, if it is meant, strides="
        yield Finding(call, message, why_no_fix=why)


def sequence_shape(module: Module, use: Use, call: ast.Call) -> Iterator[Finding]:
    size = argument(call, "input_dim")
    is_refused = size and (_rank(use) == 1 or (RECURRENT.match(use.home) and not is_keras2(module, use)))
    if size and is_refused and not argument(call, "input_shape") and not argument(call, "batch_input_shape"):
        fix = Fix("pass input_shape=", partial(_join_keywords, call, ("input_length", "input_dim"), "input_shape"))
        yield Finding(size, "input_dim= no longer stands for the width of a sequence", fix)


def _rank(use: Use) -> int:
    found = _CONVOLUTION.match(use.home)
    return int(found[1]) if found else 0


def _is_number(module: Module, node: ast.expr) -> bool | None:
    made = [each for _, each in flow.origins(module, node)]
    if any(isinstance(each, ast.Tuple | ast.List) for each in made):
        return False
    return any(isinstance(each, ast.Constant) and isinstance(each.value, int) for each in made) or None


def _join(sizes: list[ast.expr], edit: Editor) -> None:
    edit.insert(edit.module.span(sizes[0])[0], "(")
    edit.insert(edit.module.span(sizes[-1])[1], ")")


def _join_keywords(call: ast.Call, names: tuple[str, ...], joined: str, edit: Editor) -> None:
    *others, last = sizes = [argument(call, name) for name in names]
    assert last is not None
    edit.rename_keyword(call, names[-1], joined)
    edit.replace(last, f"({', '.join(edit.module.text(each) if each else 'None' for each in sizes)})")
    for each in filter(None, others):
        edit.remove_argument(call, each)
