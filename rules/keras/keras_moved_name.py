"""A Keras name has moved, or is gone."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api import keras_table
from tf2migrate.api.keras_table import Api
from tf2migrate.edit.keras_imports import import_lazily, merge, merges, repoint, spell
from tf2migrate.facts.keras import keras_names
from tf2migrate.facts.keras.keras_names import CUDNN, DIM_ORDERING, destination, is_unused
from tf2migrate.facts.keras.keras_version import in_graph, is_keras2
from tf2migrate.facts.models.keras_session import session_setups
from tf2migrate.facts.models.keras_uses import STANDALONE, TF_KERAS, Use, keras_uses
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE
from tf2migrate.semantic.scopes import bound_name

_ADVICE = {
    "HDF5Matrix": "read the file with h5py, in a keras.utils.Sequence or a tf.data.Dataset",
    "mixed_precision": "use keras.mixed_precision.set_global_policy and LossScaleOptimizer",
    "export_saved_model": "use model.export(folder)",
}


@rule("TFM403", "keras-moved-name")
def check(module: Module) -> Iterator[Finding]:
    uses = [use for use in keras_uses(module) if not _has_own_rule(module, use) and not _has_fallback(module, use)]
    if not uses:
        return
    through = keras_names.uses_by_alias(module)
    moves: dict[ast.stmt, dict[ast.alias, str]] = {}
    for use in uses:
        if isinstance(alias := use.node, ast.alias) and not use.is_borrowed:
            target = _import_target(module, use, through.get(alias, []))
            if target != _present(use) and is_unused(module, alias) and not _is_same_name(use, target):
                yield Finding(
                    alias, f"{use.spelled} can't be imported", Fix("remove the unused import", partial(_remove, alias))
                )
            elif target is None and not through.get(alias):
                yield _gone(use)
            elif (target is None or _is_dead_module(module, use)) and (
                places := _rare_places(module, alias, through[alias])
            ):
                fix = Fix("import it only where it is used", partial(import_lazily, alias, places))
                yield Finding(alias, f"{use.spelled} can't be imported, which stops the whole program", fix)
            elif target and target != _present(use):
                moves.setdefault(module.statement(alias), {})[alias] = target
    hosts = merges(module, moves)
    for statement, targets in moves.items():
        yield _moved_import(module, statement, targets, hosts.get(statement))
    moving = {alias for targets in moves.values() for alias in targets}
    for use in uses:
        if isinstance(use.node, ast.alias) or keras_names.alias_of(module, use) in moving:
            continue
        if isinstance(getattr(use.node, "ctx", None), ast.Store):
            continue  # the program puts the name there itself
        target = _target(module, use)
        if target is None:
            yield _gone(use)
        elif target != _present(use) and (isinstance(use.node, ast.Attribute) or _is_from_star(module, use)):
            shown = target.replace("tensorflow.", "tf.", 1)
            yield Finding(use.node, f"{use.spelled} has moved", Fix(f"use {shown}", partial(_respell, use, target)))


def _has_fallback(module: Module, use: Use) -> bool:
    """Whether the name is guarded by something other than an import that fails as well."""
    attempt = module.parent(module.statement(use.node))
    if (
        not is_guarded(module, use.node)
        or not isinstance(attempt, ast.Try)
        or module.statement(use.node) not in attempt.body
    ):
        return is_guarded(module, use.node)
    fallbacks = [statement for handler in attempt.handlers for statement in handler.body]
    dead = {module.statement(each.node) for each in keras_uses(module) if _target(module, each) != _present(each)}
    return not all(isinstance(each, ast.Import | ast.ImportFrom) and each in dead for each in fallbacks)


def _is_dead_module(module: Module, use: Use) -> bool:
    """A module that can't be imported, and stays only for names that have no successor."""
    members = keras_names.uses_by_alias(module).get(use.node, [])  # type: ignore[arg-type]
    return (
        _target(module, use) != _present(use) and bool(members) and not any(_target(module, each) for each in members)
    )


def _rare_places(module: Module, alias: ast.alias, uses: list[Use]) -> list[ast.stmt]:
    """The statements that use a top-level import, if all of them are in a function or a branch."""
    places = list(dict.fromkeys(module.statement(use.node) for use in uses))
    is_lent = module.project.graph.is_imported_from(module.path, bound_name(alias)) or alias.name == "*"
    at_top = [statement in module.tree.body for statement in (module.statement(alias), *places)]
    is_elif = any(isinstance(place, ast.If) for place in places)
    return places if at_top[0] and not any(at_top[1:]) and not is_lent and not is_elif else []


def _has_own_rule(module: Module, use: Use) -> bool:
    if use.name == "layers.merge" and (module.call_of(use.node) or _is_called(module, use.node)):
        return True
    is_used = not (isinstance(use.node, ast.alias) and is_unused(module, use.node))
    if use.home == "backend.set_session":
        return is_used and bool(session_setups(module)) and not in_graph(module)
    return is_used and (use.home in CUDNN or use.name in DIM_ORDERING)


def _is_called(module: Module, node: ast.AST) -> bool:
    return isinstance(node, ast.alias) and node.name != "*" and any(map(module.call_of, module.uses(node)))


def _present(use: Use) -> str:
    return f"{use.root}.{use.name}".rstrip(".")


def _is_same_name(use: Use, target: str | None) -> bool:
    return target is not None and target.rpartition(".")[2] == _present(use).rpartition(".")[2]


def _target(module: Module, use: Use) -> str | None:
    # Most names are the same in both, and then the program need not be read to learn which it is on.
    on_three = destination(module, use, keras2=False)
    on_two = destination(module, use, keras2=True)
    return on_two if on_two != on_three and is_keras2(module, use) else on_three


def _import_target(module: Module, use: Use, members: list[Use]) -> str | None:
    """What the import should name. A module that was folded into another stays until its uses are respelled."""
    assert isinstance(use.node, ast.alias)
    entry, target = keras_table.lookup(use.name), _target(module, use)
    if entry is None or not entry.is_module or not use.name:
        return target
    if (
        target
        and target.startswith(SUPPORT_PACKAGE)
        and (isinstance(module.parent(use.node), ast.ImportFrom) or use.node.asname)
    ):
        return target if all(_target(module, member) for member in members) else _present(use)
    if isinstance(module.parent(use.node), ast.Import) and not use.node.asname:
        return target if target == _present(use) else use.root.partition(".")[0]
    wanted = [_target(module, member) or "" for member in members]
    in_source = ((keras_names.source_name(module, each) or "").endswith(f".src.{each.name}") for each in members)
    if any(".src." in name for name in wanted) and all(in_source):
        return keras_names.source_name(module, use)
    if target and use.root == STANDALONE and any(name.startswith(TF_KERAS) for name in wanted):
        entries = filter(None, (keras_table.lookup(member.home) for member in members))
        if _is_same_name(use, target) and all(each.is_in(Api.KERAS3_TF) for each in entries):
            return f"{TF_KERAS}.{use.home}"
    has_public_home = target is not None and ".src." not in target
    is_folded = not has_public_home or not (_is_same_name(use, target) or use.node.asname or use.node.name == "*")
    return _present(use) if is_folded and members else target


def _is_from_star(module: Module, use: Use) -> bool:
    """A bare name follows its import, unless that is a star import of a module that no longer has it."""
    if not isinstance(use.node, ast.Name) or module.bindings(use.node) or use.is_borrowed:
        return False
    stars = [each for each in keras_uses(module) if isinstance(each.node, ast.alias) and each.node.name == "*"]
    offers = [star._replace(name=f"{star.home}.{use.node.id}".lstrip(".")) for star in stars]
    return not any(keras_table.exact(offer.name) and _target(module, offer) == _present(offer) for offer in offers)


def _moved_import(module: Module, statement: ast.stmt, targets: dict[ast.alias, str], host: ast.stmt | None) -> Finding:
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    alias, target = next(iter(targets.items()))
    old = (module.qualname(alias) or "").replace("tensorflow.", "tf.", 1)
    entry = keras_table.lookup(keras_table.home(old.partition("keras.")[2]))
    has_lost = entry is not None and entry.is_module and entry.is_in(Api.KERAS3) and old == f"keras.{entry.name}"
    message = f"{old} has lost functions that this file uses" if has_lost else f"{old} has moved"
    fix = Fix(
        f"import {target}", lambda edit: merge(edit, statement, host) if host else repoint(edit, statement, targets)
    )
    return Finding(alias, message, fix)


def _gone(use: Use) -> Finding:
    advice = next((text for word, text in _ADVICE.items() if word in use.name), None)
    why = advice or "this program's Keras has nothing that does the same; rewrite the code that uses it"
    return Finding(use.node, f"{use.spelled} is gone", why_no_fix=why)


def _remove(alias: ast.alias, edit: Editor) -> None:
    edit.remove_import(alias)


def _respell(use: Use, target: str, edit: Editor) -> None:
    edit.replace(use.node, spell(edit, target, use.node))
