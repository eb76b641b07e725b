"""The program failed under `fix --verify`, with an error that its source could not show."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from tf2migrate.api.libraries import MEMBERS
from tf2migrate.edit.moved_names import spell
from tf2migrate.facts.libraries.run_error import RunError, error_in
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant, dotted

from ._members import member_finding
from .empty_list_comparison import compares_with_empty_list, empty_list_finding

Mend = Callable[[Module, RunError, re.Match[str]], Iterator[Finding]]
_MENDS: dict[str, Mend] = {}
_CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?([^%])")
_SHAPED = ("empty", "eye", "full", "ones", "range", "reshape", "zeros")
_CLASS_NAMES = {"Graph": "DiGraph", "FreeTypeFont": "ImageFont", "TfidfVectorizer": "CountVectorizer"}


@rule("TFM320", "run-error")
def check(module: Module) -> Iterator[Finding]:
    if error := error_in(module):
        for pattern, mend in _MENDS.items():
            if match := re.search(pattern, error.message):
                yield from mend(module, error, match)


def _mends(pattern: str) -> Callable[[Mend], Mend]:
    return lambda mend: _MENDS.setdefault(pattern, mend)


@_mends(
    r"only 0-dimensional arrays can be converted|required, not numpy.ndarray|element with a sequence\.$|simple_value"
    r"|number, not 'Series'|required, not Series"
)
def _one_element_arrays(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    """The traceback doesn't say which value it was, and np.squeeze does no harm to the others."""
    values: list[ast.expr | None] = []
    for call in error.nodes(module, ast.Call):
        is_conversion = dotted(call.func) in ("float", "int") or (module.called(call) or "").startswith("math.")
        values += call.args if is_conversion else [argument(call, "simple_value")]
    for node in error.nodes(module, ast.BinOp):
        if isinstance(node.op, ast.Mod) and isinstance(text := constant(module, node.left), str):
            items = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
            kinds = _CONVERSION.findall(text.replace("%%", ""))
            values += [item for kind, item in zip(kinds, items, strict=False) if kind in "diueEfFgG"]
    if "element" in error.message:
        values += [module.assigned(target) for target in error.nodes(module, ast.Subscript)]
    yield from _wrapped(module, values, "numpy.squeeze", "NumPy no longer takes an array of one element for a number")


@_mends(r"inhomogeneous shape")
def _ragged_arrays(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    message = "NumPy no longer makes an array of objects from rows of different lengths"
    for call in error.nodes(module, ast.Call):
        name = module.called(call) or ""
        if name in ("numpy.array", "numpy.asarray") and len(call.args) == 1 and not call.keywords:
            yield Finding(call, message, Fix("fall back to dtype=object", partial(_use_ragged, call)))
        elif name in ("numpy.save", "numpy.shape", "numpy.random.choice", "numpy.random.permutation"):
            yield from _wrapped(module, call.args[name == "numpy.save" :][:1], "tf1_support.ragged.array", message)


@_mends(r"float\d*' object cannot be interpreted as an integer|slice indices must be integers")
def _float_sizes(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    values: list[ast.expr | None] = []
    if "slice" in error.message:
        values = [bound for part in error.nodes(module, ast.Slice) for bound in (part.lower, part.upper)]
    for call in () if values else error.nodes(module, ast.Call):
        word = (dotted(call.func) or getattr(call.func, "attr", "")).rpartition(".")[2]
        if word == "linspace":
            values.append(argument(call, "num", 2))
        elif word in _SHAPED and not (module.called(call) or "").startswith("tensorflow"):
            is_function = module.called(call) is not None
            sizes = call.args[word == "reshape" :][:1] if is_function else call.args
            values += [size for each in sizes for size in getattr(each, "elts", [each])]
    yield from _wrapped(module, values, "builtins.int", "NumPy no longer takes a float as a size or an index")


@_mends(r"Population must be a sequence|must be passed as a \"sequence\"|'dict_\w+' object is not subscriptable")
def _sequences(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    if "subscriptable" in error.message:
        values = [node.value for node in error.nodes(module, ast.Subscript)]
        values = values if len(values) == 1 else [value for value in values if isinstance(value, ast.Call)]
    else:
        takers = re.compile(r"random\.sample|numpy\.\w*stack")
        values = [c.args[0] for c in error.nodes(module, ast.Call) if c.args and takers.match(module.called(c) or "")]
    yield from _wrapped(module, values, "builtins.list", "this must now be a list")


@_mends(r"'(\w+)' object has no attribute '(\w+)'|`(\w+)` was removed from the (ndarray) class")
def _members(module: Module, error: RunError, match: re.Match[str]) -> Iterator[Finding]:
    kind, word = (match[1], match[2]) if match[1] else (match[4], match[3])
    kind = "csr_matrix" if re.fullmatch(r"[a-z]{3}_(matrix|array)", kind) else _CLASS_NAMES.get(kind, kind)
    owners = [owner for owner in (MEMBERS.get(word) or [""])[0].split() if owner.endswith(f".{kind}")]
    nodes = [node for node in error.nodes(module, ast.Attribute) if node.attr == word and not module.symbol(node)]
    yield from (member_finding(module, node, owner) for owner in owners for node in nodes)


@_mends(r"allow_pickle=False|'ascii' codec can't decode|Unpickling a python object failed")
def _old_pickles(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    keyword, value = ("allow_pickle", "True") if "allow_pickle" in error.message else ("encoding", '"latin1"')
    for call in error.nodes(module, ast.Call):
        if module.called(call) in ("numpy.load", "pickle.load", "pickle.loads") and not argument(call, keyword):
            fix = Fix(f"pass {keyword}={value}", partial(Editor.set_keyword, call=call, name=keyword, value=value))
            yield Finding(call, "this file is no longer read without being told how", fix)


@_mends(r"Python integer (-?\d+) out of bounds for u?int\d+")
def _narrow_integers(module: Module, error: RunError, match: re.Match[str]) -> Iterator[Finding]:
    operands = [side for node in error.nodes(module, ast.BinOp) for side in (node.left, node.right)]
    for operand in (operand for operand in operands if constant(module, operand) == int(match[1])):
        fix = Fix("pass it through np.int64", partial(_wrap, operand, "numpy.int64"))
        yield Finding(operand, "NumPy no longer widens an array's type to hold this number", fix)


@_mends(r"Expected an int, got a boolean|has type (?:<class ')?(?:numpy\.)?bool")
def _boolean_features(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    for call in error.nodes(module, ast.Call):
        if module.called(call) == "tensorflow.train.Int64List" and (values := argument(call, "value")):
            fix = Fix("convert them", partial(Editor.wrap, node=values, before="map(int, ", after=")"))
            yield Finding(values, "an Int64List no longer takes booleans", fix)


@_mends(r"UnrecognizedFlagError: Unknown command line flag '(\w+)'")
def _undefined_flags(module: Module, error: RunError, match: re.Match[str]) -> Iterator[Finding]:
    for node in error.nodes(module, ast.Attribute):
        if node.attr == match[1] and isinstance(node.ctx, ast.Store):
            fix = Fix("declare it", partial(_call_before, node, "tf1_support.flags.declare", f'"{node.attr}"'))
            yield Finding(node, f"the flag {node.attr} is set here and defined nowhere", fix)


@_mends(r"`true_candidate` out of range")
def _unused_true_classes(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    """The true classes only go into the second result, and TF1 didn't check them."""
    for call in error.nodes(module, ast.Call):
        match module.parent(call):
            case ast.Assign(targets=[ast.Tuple(elts=[_, ast.Name() as expected, _])]) if not module.uses(expected):
                if (module.called(call) or "").endswith("candidate_sampler"):
                    classes = [argument(call, "true_classes", 0)]
                    yield from _wrapped(module, classes, "tensorflow.zeros_like", "these classes are now checked")


@_mends(r"operands could not be broadcast together with shapes .*\(0,\)")
def _arrays_against_empty_lists(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    return (empty_list_finding(test) for test in error.nodes(module, ast.Compare) if compares_with_empty_list(test))


@_mends(r"Cannot convert a symbolic")
def _arrays_like_tensors(module: Module, error: RunError, _: re.Match[str]) -> Iterator[Finding]:
    """Before TensorFlow 1.15, NumPy took a tensor for a single object."""
    for call in error.nodes(module, ast.Call):
        number = {"numpy.zeros_like": "0", "numpy.ones_like": "1"}.get(module.called(call) or "")
        if number and len(call.args) == 1 and not call.keywords:
            fix = Fix(f"write the {number} that it gave", partial(Editor.replace, node=call, new=number))
            yield Finding(call, "NumPy no longer takes a graph's tensor", fix)


def _wrapped(module: Module, values: Sequence[ast.expr | None], function: str, message: str) -> Iterator[Finding]:
    for value in dict.fromkeys(filter(None, values)):
        is_done = isinstance(value, ast.Call) and (module.called(value) or f"builtins.{dotted(value.func)}") == function
        is_plain = isinstance(value, ast.Starred) or type(constant(module, value)) is int
        if not is_done and not is_plain:
            title = f"pass it through {function.removeprefix('builtins.').removeprefix('tf1_support.')}"
            yield Finding(value, message, Fix(title, partial(_wrap, value, function)))


def _wrap(value: ast.expr, function: str, edit: Editor) -> None:
    edit.wrap(value, spell(edit, function, value) + "(", ")")


def _use_ragged(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("tf1_support.ragged.array", call))


def _call_before(node: ast.expr, function: str, arguments: str, edit: Editor) -> None:
    edit.insert_before(edit.module.statement(node), f"{edit.name(function, node)}({arguments})")
