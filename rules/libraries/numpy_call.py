"""A call that NumPy no longer accepts or now reads differently, such as tostring() or np.array(x, copy=False)."""

import ast
from collections.abc import Hashable, Iterator
from functools import partial

from tf2migrate.edit.moved_names import respell, spell
from tf2migrate.facts.libraries.library_guards import project_defines, will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, constant, has_star_arguments, value_of

from ._library_names import type_family_tests

_STACKING = [f"numpy.{name}" for name in ("stack", "hstack", "vstack", "dstack", "column_stack")]
_QUANTILES = [f"numpy.{name}" for name in ("percentile", "quantile", "nanpercentile", "nanquantile")]


@rule("TFM302", "numpy-call")
def check(module: Module) -> Iterator[Finding]:
    calls = list(_refused_by_numpy_1(module))
    if module.settings.target_version != "2.15":
        calls += _refused_by_numpy_2(module)
    return (Finding(call, message, fix) for call, message, fix in calls if will_break(module, call))


def _refused_by_numpy_1(module: Module) -> Iterator[tuple[ast.Call, str, Fix]]:
    for call in module.calls(*_STACKING):
        if call.args and _is_lazy(module, value_of(module, call.args[0])):
            yield call, "NumPy no longer stacks an iterator", Fix("pass a list", partial(_listed, call))
    for call in module.calls("numpy.set_printoptions"):
        threshold = argument(call, "threshold", 1)
        if threshold and (module.symbol(threshold) == "numpy.nan" or constant(module, threshold) == "nan"):
            yield (
                call,
                "the threshold can no longer be NaN",
                Fix("pass np.inf", partial(respell, threshold, "numpy.inf")),
            )
    for call in module.calls("numpy.load"):
        if not argument(call, "allow_pickle", 2) and not has_star_arguments(call) and _expects_objects(module, call):
            fix = Fix("pass allow_pickle=True", partial(Editor.add_argument, call=call, text="allow_pickle=True"))
            yield call, "np.load no longer reads Python objects unless it is told to", fix
    for call in module.calls("numpy.delete"):
        if (places := argument(call, "obj", 1)) and True in flow.infer(module, places, _GROWN_FROM_NOTHING):
            fix = Fix("convert them", partial(_as_integers, places))
            yield call, "these places are floats, as np.array([]) is, and np.delete no longer takes floats", fix
    for call, kind, family in type_family_tests(module):
        message = f"np.issubdtype now matches only one size of {module.text(kind)}"
        yield call, message, Fix(f"test for {family}", partial(respell, kind, family))


def _refused_by_numpy_2(module: Module) -> Iterator[tuple[ast.Call, str, Fix]]:
    for call in module.method_calls("tostring"):
        if not call.args and not call.keywords and _is_on_an_array(module, call):
            yield call, "arrays no longer have tostring", Fix("call tobytes", partial(_to_bytes, call))
    for call in module.calls("numpy.fromstring"):
        is_binary = constant(module, sep) == "" if (sep := argument(call, "sep")) else True
        if not has_star_arguments(call) and len(call.args) in (1, 2, 3) and is_binary:
            yield call, "np.fromstring no longer reads binary data", Fix("use np.frombuffer", partial(_buffer, call))
    for call in module.calls("numpy.array"):
        copy = argument(call, "copy")
        if copy and constant(module, copy) is False:
            message = "with copy=False, np.array now fails if it has to copy"
            yield call, message, Fix("copy only if needed", partial(_copy_if_needed, call, copy))
    for call in module.calls("numpy.reshape"):
        if argument(call, "newshape"):
            yield call, "np.reshape no longer takes newshape", Fix("drop the keyword", partial(_shape, call))
    for call in module.calls(*_QUANTILES):
        if argument(call, "interpolation"):
            fix = Fix("rename it to method", partial(_method, call))
            yield call, "NumPy's quantiles no longer take interpolation", fix


class _GrownFromNothing(flow.Domain):
    def of(self, made: flow.Value) -> Hashable | flow.Derived:
        name = None if made.path else made.module.called(made.node)
        if name in ("numpy.append", "numpy.sort", "numpy.unique") and made.node.args:
            return flow.derived(bool, made.at(made.node.args[0]))
        return name == "numpy.array" and not made.node.keywords and list(map(ast.unparse, made.node.args)) == ["[]"]


_GROWN_FROM_NOTHING = _GrownFromNothing()


def _as_integers(places: ast.expr, edit: Editor) -> None:
    edit.wrap(places, f"{edit.name('numpy.asarray', places)}(", ", int)")


def _expects_objects(module: Module, load: ast.Call) -> bool:
    """`encoding` only matters to a pickle, and `.item()` or `[()]` is how a saved dictionary is taken out."""
    match module.parent(load):
        case ast.Attribute(attr="item") | ast.Subscript(slice=ast.Tuple(elts=[])):
            return True
    return argument(load, "encoding") is not None


def _is_on_an_array(module: Module, call: ast.Call) -> bool:
    """Pillow's images and the array module made the same change. svgwrite's drawings still have the method."""
    return not (module.symbol(call.func) or module.references("svgwrite") or project_defines(module, "tostring"))


def _is_lazy(module: Module, value: ast.expr) -> bool:
    match value:
        case ast.Call(func=ast.Name(id="map" | "zip" | "filter" | "reversed") as function):
            return not module.bindings(function)
        case ast.Call(func=ast.Attribute(attr="values"), args=[]):
            return True
    return isinstance(value, ast.GeneratorExp)


def _listed(call: ast.Call, edit: Editor) -> None:
    arrays = call.args[0]
    start, end = edit.module.span(arrays)
    if isinstance(arrays, ast.GeneratorExp):
        shares_parentheses = end == edit.module.span(call)[1]
        edit.replace_range(start, start + 1, "([" if shares_parentheses else "[")
        edit.replace_range(end - 1, end, "])" if shares_parentheses else "]")
    else:
        edit.wrap(arrays, spell(edit, "builtins.list", call) + "(", ")")


def _to_bytes(call: ast.Call, edit: Editor) -> None:
    assert isinstance(call.func, ast.Attribute)
    edit.rename_attribute(call.func, "tobytes")


def _buffer(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("numpy.frombuffer", call))
    if sep := argument(call, "sep"):
        edit.remove_argument(call, sep)
    edit.insert(edit.module.span(call)[1], ".copy()")  # frombuffer's own result is read-only


def _copy_if_needed(call: ast.Call, copy: ast.expr, edit: Editor) -> None:
    if {keyword.arg for keyword in call.keywords} <= {"copy", "dtype"}:
        edit.replace(call.func, edit.name("numpy.asarray", call))
        edit.remove_argument(call, copy)
    else:
        edit.replace(copy, "None")


def _shape(call: ast.Call, edit: Editor) -> None:
    first = call.keywords[0]
    if len(call.args) == 1 and first.arg == "newshape":
        edit.replace(first, edit.module.text(first).partition("=")[2].lstrip())
    else:
        edit.rename_keyword(call, "newshape", "shape")


def _method(call: ast.Call, edit: Editor) -> None:
    edit.rename_keyword(call, "interpolation", "method")
