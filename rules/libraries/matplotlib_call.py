"""A call that Matplotlib no longer accepts, such as hist(normed=True) or gca(projection="3d")."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.library_guards import project_defines, will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant, dotted, value_of

Change = tuple[ast.expr, str, Fix]

_KEYWORDS = {
    "annotate": {"s": "text"},
    "bar": {"left": "x"},
    "barh": {"bottom": "y"},
    "grid": {"b": "visible"},
    "hist": {"normed": "density"},
    "hist2d": {"normed": "density"},
    "semilogx": {"basex": "base"},
    "semilogy": {"basey": "base"},
    **{method: {"basex": "base", "nonposx": "nonpositive"} for method in ("xscale", "set_xscale")},
    **{method: {"basey": "base", "nonposy": "nonpositive"} for method in ("yscale", "set_yscale")},
}
_PREAMBLES = ("pgf.preamble", "text.latex.preamble")
_SEABORN_STYLE = re.compile(r"seaborn(?!-v0_8)(-[a-z-]+)?")


@rule("TFM310", "matplotlib-call")
def check(module: Module) -> Iterator[Finding]:
    if module.references("matplotlib", "pylab"):
        for node, message, fix in (
            *_keywords(module),
            *_values(module),
            *_moved(module),
            *_axes(module),
            *_settings(module),
        ):
            if will_break(module, node):
                yield Finding(node, message, fix)


def _keywords(module: Module) -> Iterator[Change]:
    for method, renames in _KEYWORDS.items():
        for call in module.method_calls(method):
            for old, new in renames.items():
                if argument(call, old) and not argument(call, new) and not project_defines(module, method):
                    fix = Fix(f"rename it to {new}", partial(_rename, call, old, new))
                    yield call, f"Matplotlib's {method} no longer takes {old}", fix
    for call in module.method_calls("savefig"):
        for keyword in call.keywords:
            if keyword.arg in ("frameon", "papertype") and constant(module, keyword.value, ...) is None:
                fix = Fix("leave it out", partial(Editor.remove_argument, call=call, value=keyword))
                yield keyword.value, f"savefig no longer takes {keyword.arg}", fix
        if (quality := argument(call, "quality")) and not argument(call, "pil_kwargs"):
            yield (
                quality,
                "savefig no longer takes quality",
                Fix("pass it to Pillow", partial(_for_pillow, call, quality)),
            )


def _values(module: Module) -> Iterator[Change]:
    for call in module.method_calls("imshow", "matshow"):
        origin = argument(call, "origin")
        if origin and isinstance(word := constant(module, origin), str) and word not in ("lower", "upper"):
            yield origin, f'origin="{word}" now raises', Fix('write "lower"', partial(_set_text, origin, "lower"))
    for call in module.calls("matplotlib.style.use", "matplotlib.pyplot.style.use", "matplotlib.pyplot.style.context"):
        match call.args:
            case [ast.Constant(value=str() as old) as style] if _SEABORN_STYLE.fullmatch(old):
                new = old.replace("seaborn", "seaborn-v0_8")
                yield style, f"the style {old} was renamed", Fix(f"use {new}", partial(_set_text, style, new))
    for call in module.method_calls("subplot", "add_subplot"):
        for size in call.args if len(call.args) in (1, 3) else ():
            if _is_no_integer(module, value_of(module, size)):
                yield size, "Matplotlib now takes only an integer here", Fix("convert it", partial(_to_int, size))


def _is_no_integer(module: Module, size: ast.expr) -> bool:
    match size:
        case ast.BinOp(op=ast.Div()) | ast.Constant(value=str() | float()):
            return True
        case ast.BinOp(left=left, right=right):
            return any(_is_no_integer(module, side) for side in (left, right))
    return module.called(size) in ("numpy.ceil", "numpy.floor", "numpy.sqrt", "math.sqrt")


def _settings(module: Module) -> Iterator[Change]:
    pairs = [pair for settings in module.nodes(ast.Dict) for pair in zip(settings.keys, settings.values, strict=True)]
    pairs += [(node.slice, value) for node in module.nodes(ast.Subscript) if (value := module.assigned(node))]
    for key, value in pairs:
        name = key.value if isinstance(key, ast.Constant) else None
        if name in _PREAMBLES and isinstance(value_of(module, value), ast.List | ast.Tuple):
            yield value, "a LaTeX preamble is now one string", Fix("join the lines", partial(_join_lines, value))
        elif key and name == "text.latex.unicode" and isinstance(module.parent(key), ast.Subscript):
            remove = partial(Editor.remove, statement=module.statement(key))
            yield key, "this setting is gone", Fix("remove it", remove)


def _moved(module: Module) -> Iterator[Change]:
    for call in module.calls("matplotlib.cm.get_cmap", "matplotlib.pyplot.cm.get_cmap"):
        if isinstance(call.func, ast.Attribute):
            yield call, "get_cmap is now only in pyplot", Fix("take it from there", partial(_get_cmap, call))
    for call in module.method_calls("tostring_rgb"):
        yield call, "a canvas no longer has tostring_rgb", Fix("take it from buffer_rgba", partial(_rgb_bytes, call))
    for call in module.method_calls("set_window_title"):
        match call.func:
            case ast.Attribute(value=ast.Attribute(attr="canvas") as canvas):
                yield call, "a canvas no longer sets the title", Fix("ask its manager", partial(_manager, canvas))


def _axes(module: Module) -> Iterator[Change]:
    for call in module.method_calls("gca"):
        if argument(call, "projection") and isinstance(call.func, ast.Attribute) and _is_only_gca(module, call):
            name = "subplot" if module.called(call) else "add_subplot"
            yield call, "gca no longer makes axes", Fix(f"use {name}", partial(_rename_method, call.func, name))
    for call in module.calls("mpl_toolkits.mplot3d.Axes3D", "mpl_toolkits.mplot3d.axes3d.Axes3D"):
        is_added = module.method_calls("add_axes") or argument(call, "auto_add_to_figure")
        if call.args and (figure := dotted(call.args[0])) and not is_added:
            message = "Axes3D no longer adds itself to the figure, so the plot is blank"
            yield call, message, Fix("add it", partial(_add_axes, call, figure))


def _is_only_gca(module: Module, call: ast.Call) -> bool:
    """A second gca gave the same axes back, where a second add_subplot would cover them."""
    assert isinstance(call.func, ast.Attribute)
    figure = value_of(module, call.func.value)
    calls = (other.func for other in module.method_calls("gca") if other is not call and argument(other, "projection"))
    return not any(isinstance(f, ast.Attribute) and value_of(module, f.value) is figure for f in calls)


def _rename(call: ast.Call, old: str, new: str, edit: Editor) -> None:
    edit.rename_keyword(call, old, new)


def _rename_method(method: ast.Attribute, new: str, edit: Editor) -> None:
    edit.rename_attribute(method, new)


def _for_pillow(call: ast.Call, quality: ast.expr, edit: Editor) -> None:
    edit.rename_keyword(call, "quality", "pil_kwargs")
    edit.wrap(quality, f"{{{edit.string('quality')}: ", "}")


def _rgb_bytes(call: ast.Call, edit: Editor) -> None:
    canvas = edit.module.text(call.func).rpartition(".")[0]
    edit.replace(call, f"{edit.name('numpy.asarray', call)}({canvas}.buffer_rgba())[..., :3].tobytes()")


def _set_text(node: ast.expr, text: str, edit: Editor) -> None:
    edit.replace(node, edit.string(text))


def _join_lines(lines: ast.expr, edit: Editor) -> None:
    edit.wrap(lines, edit.string("\n") + ".join(", ")")


def _to_int(size: ast.expr, edit: Editor) -> None:
    edit.wrap(size, "int(", ")")


def _get_cmap(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("matplotlib.pyplot.get_cmap", call, "matplotlib.pyplot"))


def _manager(canvas: ast.Attribute, edit: Editor) -> None:
    edit.wrap(canvas, "", ".manager")


def _add_axes(call: ast.Call, figure: str, edit: Editor) -> None:
    edit.wrap(call, f"{figure}.add_axes(", ")")
