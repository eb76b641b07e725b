"""A call that pandas no longer accepts, or a write to `frame.values`, which is now read-only."""

import ast
from collections.abc import Iterator
from functools import partial
from string import digits

from tf2migrate.facts.libraries.library_guards import project_defines, will_break
from tf2migrate.facts.libraries.library_objects import SERIES, class_of, may_be_frame
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, call_receiving, constant, last_word, reads, value_of

Change = tuple[ast.expr, str, Fix | None]
_FILLS = {"backfill": "bfill", "bfill": "bfill", "ffill": "ffill", "pad": "ffill"}
_UNITS = {"A": "YE", "H": "h", "L": "ms", "M": "ME", "Q": "QE", "S": "s", "T": "min", "Y": "YE"}


@rule("TFM312", "pandas-call")
def check(module: Module) -> Iterator[Finding]:
    if module.references("pandas"):
        kinds = (_axes, _separators, _fills, _frequencies, _new_axes, _appends, _written)
        for node, message, fix in (change for find in kinds for change in find(module)):
            if will_break(module, node):
                yield Finding(node, message, fix, None if fix else "use pd.concat, with a row made into a DataFrame")


def _axes(module: Module) -> Iterator[Change]:
    drops = [call for call in module.method_calls("drop") if not project_defines(module, "drop")]
    for call in (*module.calls("pandas.concat"), *drops):
        if len(call.args) == 2 and constant(module, call.args[1]) in (0, 1):
            yield call, "pandas now takes the axis only by name", Fix("name it", partial(_name_second, call, "axis"))
    for call in module.method_calls("split", "rsplit"):
        if len(call.args) == 2 and getattr(getattr(call.func, "value", None), "attr", "") == "str":
            yield call, "pandas now takes the count only by name", Fix("name it", partial(_name_second, call, "n"))


def _fills(module: Module) -> Iterator[Change]:
    for call in module.method_calls("fillna"):
        method = argument(call, "method")
        if method and (name := _FILLS.get(str(constant(module, method)))) and not argument(call, "value", 0):
            yield call, "fillna no longer takes a method", Fix(f"call {name}", partial(_fill_by, call, method, name))


def _frequencies(module: Module) -> Iterator[Change]:
    given = [keyword.value for keyword in module.nodes(ast.keyword) if keyword.arg == "freq"]
    # A period keeps its M, Q and Y.
    given = [
        each for each in given if "period" not in last_word(getattr(call_receiving(module, each), "func", None)).lower()
    ]
    for text in (*given, *(argument(call, "rule", 0) for call in module.method_calls("resample"))):
        old = text.value if isinstance(text, ast.Constant) and isinstance(text.value, str) else ""
        if text and (unit := _UNITS.get(old.lstrip(digits))):
            new = old.removesuffix(old.lstrip(digits)) + unit
            yield text, f'the frequency "{old}" was renamed', Fix(f'write "{new}"', partial(_write, text, new))


def _new_axes(module: Module) -> Iterator[Change]:
    for node in module.nodes(ast.Subscript):
        if isinstance(node.slice, ast.Tuple) and type(node.ctx) is ast.Load and class_of(module, node.value) == SERIES:
            last = node.slice.elts[-1]
            if constant(module, last, ...) is None or module.symbol(last) == "numpy.newaxis":
                fix = Fix("index its values", partial(Editor.wrap, node=node.value, before="", after=".values"))
                yield node, "a Series no longer takes a new axis", fix


def _separators(module: Module) -> Iterator[Change]:
    for call in module.calls("pandas.read_csv", "pandas.read_table"):
        flag = next((keyword for keyword in call.keywords if keyword.arg == "delim_whitespace"), None)
        if flag and constant(module, flag.value) is True and not argument(call, "sep", 1):
            yield call, "pandas no longer takes delim_whitespace", Fix("pass sep", partial(_split_on_spaces, flag))


def _appends(module: Module) -> Iterator[Change]:
    for call in module.method_calls("append"):
        if argument(call, "ignore_index") and not project_defines(module, "append"):
            is_row = len(call.args) == len(call.keywords) == 1 and isinstance(value_of(module, call.args[0]), ast.Dict)
            fix = Fix("use pd.concat", partial(_concatenate, call)) if is_row else None
            yield call, "a DataFrame no longer has append", fix


def _written(module: Module) -> Iterator[Change]:
    if not module.attributes("values"):
        return
    arrays = [call.args[0] for call in module.calls("numpy.random.shuffle") if call.args]
    arrays += [node.target for node in module.nodes(ast.AugAssign)]
    arrays += [node for node in module.nodes(ast.Subscript) if isinstance(node.ctx, ast.Store)]
    for values in dict.fromkeys(filter(None, (_values_behind(module, array) for array in arrays))):
        yield (
            values,
            "this array is written to, and pandas 3 makes it read-only",
            Fix("copy it", partial(_copy, values)),
        )


def _values_behind(module: Module, array: ast.expr) -> ast.Attribute | None:
    """The `frame.values` that the array is a view of, if nothing looks for the write in the frame afterwards."""
    match _origin(module, array):
        case ast.Attribute(attr="values", value=frame) as values:
            while isinstance(frame, ast.Subscript | ast.Attribute):
                frame = frame.value
            bindings = module.bindings(frame) if isinstance(frame, ast.Name) else []
            is_read_later = any(use.lineno >= array.lineno for name in bindings for use in reads(module, name))
            is_frame = (module.called(value_of(module, frame)) or "").startswith("pandas.") or may_be_frame(
                module, frame
            )
            return values if is_frame and not is_read_later else None
    return None


def _origin(module: Module, array: ast.expr) -> ast.expr:
    seen = set()
    while array not in seen:
        seen.add(array)
        array = array.value if isinstance(array, ast.Subscript) else value_of(module, array)
    return array


def _name_second(call: ast.Call, name: str, edit: Editor) -> None:
    edit.wrap(call.args[1], f"{name}=", "")


def _fill_by(call: ast.Call, method: ast.expr, name: str, edit: Editor) -> None:
    edit.rename_attribute(call.func, name)  # type: ignore[arg-type]
    edit.remove_argument(call, method)


def _write(text: ast.expr, new: str, edit: Editor) -> None:
    edit.replace(text, edit.string(new))


def _split_on_spaces(flag: ast.keyword, edit: Editor) -> None:
    edit.replace(flag, "sep=r" + edit.string("s+").replace("s", r"\s"))


def _concatenate(call: ast.Call, edit: Editor) -> None:
    assert isinstance(call.func, ast.Attribute)
    frame, row, option = map(edit.module.text, (call.func.value, call.args[0], call.keywords[0]))
    concat, make = edit.name("pandas.concat", call), edit.name("pandas.DataFrame", call)
    edit.replace(call, f"{concat}([{frame}, {make}([{row}])], {option})")


def _copy(values: ast.Attribute, edit: Editor) -> None:
    edit.wrap(values, "", ".copy()")
