"""scikit-image no longer interpolates an image of booleans."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, constant, dotted

_WARPS = [f"skimage.transform.{name}" for name in ("rescale", "resize", "rotate", "warp")]


@rule("TFM326", "boolean-image")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls(*_WARPS):
        image, order = argument(call, "image", 0), argument(call, "order")
        if not image or not order or constant(module, order) == 0 or isinstance(image, ast.IfExp):
            continue
        if any(_is_made_boolean(made) for _, made in _arrays(module, image)):
            message = "scikit-image turned booleans into 0.0 and 1.0 to interpolate them, and now raises ValueError"
            if dotted(image):
                yield Finding(image, message, Fix("convert them first", partial(_convert, image)))
            else:
                yield Finding(image, message, why_no_fix="call .astype(float) on an image of booleans")


def _arrays(module: Module, image: ast.AST) -> list[flow.Site]:
    """What made the image, or the array that it is a part of."""
    found = flow.origins(module, image)
    for home, made in found:
        if isinstance(made, ast.Subscript):
            found += [site for site in flow.origins(home, made.value) if site not in found]
    return found


def _is_made_boolean(made: ast.AST) -> bool:
    is_cast = isinstance(made, ast.Call) and getattr(made.func, "attr", None) == "astype"
    kind = argument(made, "dtype", 0 if is_cast else None) if isinstance(made, ast.Call) else None
    return kind is not None and (dotted(kind) or "").rpartition(".")[2] in ("bool", "bool_")


def _convert(image: ast.expr, edit: Editor) -> None:
    name = dotted(image)
    edit.replace(image, f"{name}.astype(float) if {name}.dtype == bool else {name}")
