"""What the support modules offer, read from their source: checking must not import TensorFlow."""

from __future__ import annotations

import ast
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tf2migrate.api.signature import Signature
from tf2migrate.api.table import Table

PACKAGE = "tf1_support"
PACKAGES = Table("packages.tsv")
_FOLDER = Path(__file__).parent.parent / "support"
Definition = ast.FunctionDef | ast.ClassDef


class SupportModule(NamedTuple):
    exported: frozenset[str]
    unsupported: dict[str, tuple[str, ...]]  # options that it takes and refuses
    definitions: dict[str, Definition]
    borrowed: dict[str, str]  # from a name to the dotted name, within the package, that it stands for
    takes_from_slim: bool


class Options(NamedTuple):
    signature: Signature
    unsupported: tuple[str, ...]


@cache
def load(name: str) -> SupportModule | None:
    path = _FOLDER / f"{name}.py"
    if not path.is_file():
        return None
    literals: dict[str, ast.expr] = {}
    definitions: dict[str, Definition] = {}
    borrowed: dict[str, str] = {}
    takes_from_slim = False
    for statement in ast.parse(path.read_bytes()).body:
        match statement:
            case ast.FunctionDef() | ast.ClassDef():
                definitions[statement.name] = statement
            case ast.ImportFrom(level=1, module=origin):
                borrowed |= {a.asname or a.name: f"{origin}.{a.name}" if origin else a.name for a in statement.names}
            case ast.ImportFrom(module=str(origin)):
                takes_from_slim |= origin.startswith("tf_slim")
            case ast.Assign(targets=[ast.Name(id=alias)], value=ast.Name(id=original)):
                borrowed[alias] = f"{name}.{original}"
            case ast.Assign(targets=[ast.Name(id=key)]) | ast.AnnAssign(target=ast.Name(id=key)) if statement.value:
                literals[key] = statement.value
    exported, unsupported = (ast.literal_eval(literals.get(key, "{}")) for key in ("__all__", "UNSUPPORTED"))
    return SupportModule(frozenset(exported), unsupported, definitions, borrowed, takes_from_slim)


def is_module(name: str) -> bool:
    """Whether `from name import x` can work."""
    root, *parts = name.split(".")
    return root == PACKAGE and (not parts or (len(parts) == 1 and load(parts[0]) is not None))


def offers(name: str) -> bool:
    """Whether `tf1_support.module.name` exists. Nothing is known about the attributes of what a module defines."""
    _, home, *parts = name.split(".")
    module = load(home)
    if module is None or not parts:
        return module is not None
    if parts[0] not in module.exported:
        return False
    if len(parts) > 1 and "." not in module.borrowed.get(parts[0], "."):
        return offers(".".join([PACKAGE, module.borrowed[parts[0]], *parts[1:]]))
    in_slim = f"tf_slim.{parts[0]}"
    if len(parts) > 1 and module.takes_from_slim and PACKAGES.has_under(in_slim):
        return PACKAGES.get(f"{in_slim}.{parts[1]}") is not None
    return True


def _definition(home: str, parts: list[str]) -> tuple[str, Definition, list[str]] | None:
    """The def or class that the first parts name, the module that has it, and the parts left."""
    while parts and (module := load(home)):
        if parts[0] in module.definitions:
            return home, module.definitions[parts[0]], parts[1:]
        if parts[0] not in module.borrowed:
            break
        home, *parts = *module.borrowed[parts[0]].split("."), *parts[1:]
    return None


def _refused(home: str, key: str) -> tuple[str, ...]:
    module = load(home)
    return module.unsupported.get(key, ()) if module else ()


def _method(home: str, owner: ast.ClassDef, name: str) -> Options | None:
    refused = _refused(home, owner.name if name == "__init__" else f"{owner.name}.{name}")
    for item in owner.body:
        if isinstance(item, ast.FunctionDef) and item.name == name:
            is_static = any(ast.unparse(decorator) == "staticmethod" for decorator in item.decorator_list)
            return Options(_signature(item, skip=0 if is_static else 1), refused)
    base = _definition(home, ast.unparse(owner.bases[0]).split(".")) if owner.bases else None
    inherited = _method(base[0], base[1], name) if base and isinstance(base[1], ast.ClassDef) else None
    return inherited and inherited._replace(unsupported=inherited.unsupported + refused)


def _signature(function: ast.FunctionDef, skip: int) -> Signature:
    arguments = function.args
    positional = [item.arg for item in (*arguments.posonlyargs, *arguments.args)]
    values = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults, *arguments.kw_defaults]
    names = positional + [item.arg for item in arguments.kwonlyargs]
    pairs = list(zip(names, values, strict=True))[skip:]
    defaults = {name: ast.unparse(value) if value else None for name, value in pairs}
    return Signature(positional[skip:], defaults, arguments.vararg is not None, arguments.kwarg is not None)


@cache
def options(name: str) -> Options | None:
    """What the function, class or method `tf1_support.module.name` takes, if the package itself defines it."""
    _, home, *parts = name.split(".")
    match _definition(home, parts):
        case (home, ast.FunctionDef() as function, []):
            return Options(_signature(function, skip=0), _refused(home, function.name))
        case (home, ast.ClassDef() as owner, rest) if len(rest) < 2:
            return _method(home, owner, rest[0] if rest else "__init__")
    return None
