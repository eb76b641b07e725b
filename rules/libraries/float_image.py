"""imageio no longer scales an image of floats to bytes when it writes a PNG or a JPEG."""

import ast
from collections.abc import Hashable, Iterator
from functools import partial

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, constant, last_word

_GIVE_BYTES = ("img_as_ubyte", "imread", "uint8")


@rule("TFM331", "float-image")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls("imageio.imwrite", "imageio.imsave"):
        image = argument(call, "im", 1)
        if image and will_break(module, call) and flow.infer(module, image, _IS_BYTES) != {True}:
            message = "imageio scaled an image that is not of bytes, and now raises for one"
            yield Finding(call, message, Fix("use its old writers", partial(_use_old_writers, call)))


class _IsBytes(flow.Domain):
    def of(self, made: flow.Value) -> Hashable | flow.Derived:
        node = made.node
        if made.path or isinstance(node, ast.Subscript):
            return flow.derived(bool, made.at(node if made.path else node.value))
        if not isinstance(node, ast.Call):
            return None
        kind = argument(node, "dtype", 0 if last_word(node.func) == "astype" else None)
        return last_word(node.func) in _GIVE_BYTES or "uint8" in (last_word(kind), constant(made.module, kind))


_IS_BYTES = _IsBytes()


def _use_old_writers(call: ast.Call, edit: Editor) -> None:
    leaf = (edit.module.called(call) or "").rpartition(".")[2]
    edit.replace(call.func, edit.name(f"tf1_support.old_imageio.{leaf}", call))
