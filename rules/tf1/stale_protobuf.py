"""A `_pb2.py` file from an old protoc doesn't import with the protobuf that TensorFlow now needs."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import is_being_migrated
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument

_DESCRIPTOR = "google.protobuf.descriptor"


@rule("TFM218", "stale-protobuf")
def check(module: Module) -> Iterator[Finding]:
    files = module.calls(f"{_DESCRIPTOR}.FileDescriptor")
    built = files and module.calls(f"{_DESCRIPTOR}.Descriptor", f"{_DESCRIPTOR}.EnumDescriptor")
    if not built or not is_being_migrated(module):
        return
    message = "protobuf 4 and later refuse these descriptors: 'Descriptors cannot be created directly'"
    first = module.statement(files[0])
    serialized = argument(files[0], "serialized_pb")
    is_generated = bool(module.references("google.protobuf.symbol_database", "google.protobuf.reflection"))
    if is_generated and serialized and first in module.tree.body and (generated := _generated_from(module, first)):
        yield Finding(
            files[0].func, message, Fix("build them as current protoc does", partial(_rebuild, generated, serialized))
        )
    else:
        yield Finding(
            files[0].func, message, why_no_fix="it isn't protoc's plain output; run protoc 3.20 or later again"
        )


def _generated_from(module: Module, first: ast.stmt) -> list[ast.stmt]:
    """The statements that make the descriptors and the classes. Empty if other code is mixed in with them."""
    rest = module.tree.body[module.tree.body.index(first) :]
    count = next((i for i, item in enumerate(rest) if not _is_generated(module, item)), len(rest))
    later = [call for call in module.references(_DESCRIPTOR) if module.statement(call.node) in rest[count:]]
    return [] if later else rest[:count]


def _is_generated(module: Module, statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr=method))):
            return method.startswith("Register") or method in ("append", "extend")
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            return True
        case ast.Assign(value=ast.Constant(value=int()) | ast.UnaryOp()):
            return True  # an enum's value, or a field's number
        case ast.Assign(value=value):
            return (module.called(value) or "").startswith("google.protobuf.")
    return False


def _rebuild(generated: list[ast.stmt], serialized: ast.expr, edit: Editor) -> None:
    module = edit.module
    start, end = module.span(generated[0])[0], module.span(generated[-1])[1]
    lines = [
        "from google.protobuf import descriptor_pool as _descriptor_pool",
        "from google.protobuf.internal import builder as _builder",
        "",
        f"DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile({module.text(serialized)})",
        "_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())",
        "_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())",
        *(line.strip() for line in module.source.text[start:end].split("\n") if line.lstrip().startswith("#")),
    ]
    edit.replace_range(start, end, "\n".join(lines))
