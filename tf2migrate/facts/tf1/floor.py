"""What a TF1 module needs from compat.v1."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.api import table
from tf2migrate.api.table import Status
from tf2migrate.facts.era import evidence
from tf2migrate.facts.era.dialect import Dialect, dialect_of, must_stay_eager, needs_graph_switch, verdict_of
from tf2migrate.facts.graphs import mode
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import is_under
from tf2migrate.semantic.programs import program_uses
from tf2migrate.semantic.reach import scripts_of
from tf2migrate.semantic.scopes import bound_name

# These neither make a tensor nor depend on the mode.
_INERT = tuple(
    f"tensorflow.{name}"
    for name in (
        "VERSION", "__version__", "app", "compat", "errors", "flags", "gfile", "io.TFRecordWriter", "io.gfile",
        "logging", "python_io", "test.main", "version", "train.BytesList", "train.Example", "train.Feature",
        "train.Features", "train.FloatList", "train.Int64List", "contrib.training.HParams", "examples",
    )
)  # fmt: skip
_DIFFERS = (Status.CHANGED, Status.V1_ONLY, Status.KERAS2)


def tensorflow_imports(module: Module) -> list[ast.alias]:
    """The imports of TensorFlow or of anything in it."""
    aliases = [reference.node for reference in module.references("tensorflow") if reference.lender is None]
    return [alias for alias in aliases if isinstance(alias, ast.alias)]


def plain_imports(module: Module) -> list[ast.alias]:
    """The imports that would give TF2's meaning of a name that compat.v1 also has."""
    found = []
    for alias in tensorflow_imports(module):
        name = module.qualname(alias) or ""
        symbol = table.lookup(name) if name == module.symbol(alias) else None
        is_known = symbol and symbol.name == name and symbol.status not in (Status.GONE, Status.V2_ONLY)
        if is_known and not is_under(name, "tensorflow.compat") and not _has_compat_twin(module, alias):
            found.append(alias)
    return found


def _has_compat_twin(module: Module, alias: ast.alias) -> bool:
    """`try: import tensorflow.compat.v1 as tf`, with the plain import as its fallback."""
    twins = module.scope(alias).bindings.get(bound_name(alias), [])
    imported = (module.qualname(twin) or "" for twin in twins if isinstance(twin, ast.alias))
    return is_guarded(module, alias) and any(is_under(name, "tensorflow.compat") for name in imported)


def differing_uses(module: Module) -> list[evidence.Use]:
    """The names, reached through the module's own imports, that TF2 lacks or means differently."""
    return [
        use
        for use in module.memo(evidence.tensorflow_uses)
        if not use.reference.via_compat
        and use.reference.lender is None
        and (use.status in _DIFFERS or _hands_over_module(module, use))
    ]


def _hands_over_module(module: Module, use: evidence.Use) -> bool:
    """`getattr(tf.train, name)` or `build(tf)`: what will be read from it can't be seen."""
    node, symbol = use.reference.node, table.lookup(use.reference.name)
    if isinstance(node, ast.alias) or not (symbol and symbol.is_module and symbol.name == use.reference.name):
        return False
    holder = module.parent(node)
    is_alias = isinstance(holder, ast.Assign) and all(isinstance(target, ast.Name) for target in holder.targets)
    is_probe = isinstance(holder, ast.Call) and isinstance(holder.func, ast.Name) and holder.func.id == "hasattr"
    return use.status is Status.SAME and not is_alias and not is_probe


def lends_tensorflow(module: Module) -> bool:
    graph = module.project.graph
    return any(graph.is_imported_from(module.path, bound_name(alias)) for alias in plain_imports(module))


def missing_switches(module: Module) -> list[str]:
    """The compat.v1 functions that this module must call to behave as it did on TF1."""
    if module.calls("tensorflow.disable_v2_behavior"):
        return []
    return _own_switches(module) or ["disable_v2_behavior"] * _switches_for_shared_code(module)


def _switches_for_shared_code(module: Module) -> bool:
    """Whether this is a TF1 script whose graph is built only in modules that eager programs use too."""
    project = module.project
    if module.path not in scripts_of(project, module.path) or dialect_of(module) is not Dialect.TF1:
        return False
    imported = project.graph.used(module.path)[1:]
    if not needs_graph_switch(module) or not any(must_stay_eager(project, path) for path in imported):
        return False
    return not mode.has_graph_switch(project, module.path) and not project.any_has(
        imported, _own_switches, "tensorflow"
    )


def _own_switches(module: Module) -> list[str]:
    if not tensorflow_imports(module):
        return []
    uses = [use.reference for use in module.memo(evidence.tensorflow_uses)]
    active = [r for r in uses if not isinstance(r.node, ast.alias) and not is_under(r.name, *_INERT)]
    if not (active or lends_tensorflow(module)) or mode.is_traced(module.project, module.path):
        return []
    is_tf1 = dialect_of(module) is Dialect.TF1
    if (is_tf1 or not module.calls("tensorflow.disable_eager_execution")) and needs_graph_switch(module):
        return ["disable_v2_behavior"]
    return [name for name in _narrow_switches(module) if not module.calls(f"tensorflow.{name}")]


def _narrow_switches(module: Module) -> Iterator[str]:
    """For a program that stays eager. The module that turns eager execution on answers for those that it imports."""
    project = module.project
    is_tf1, leads = dialect_of(module) is Dialect.TF1, bool(module.calls(*mode.EAGER_SWITCHES))
    modules = project.graph.used(module.path) if is_tf1 and leads else [module.path]
    if project.any_has(modules, evidence.reads_dimensions, ".value"):
        is_compat = dialect_of(module) is Dialect.COMPAT
        if is_tf1 or (is_compat and not program_uses(module, "disable_v2_behavior", "disable_v2_tensorshape")):
            yield "disable_v2_tensorshape"
    compares = evidence.may_compare_tensors if leads else evidence.compares_tensors
    if is_tf1 and any(project.fact(path, compares) for path in modules):
        yield "disable_tensor_equality"


def why_tf1(module: Module) -> str:
    """For a file with no evidence of its own, a clause that names where the evidence is."""
    verdict = verdict_of(module.project, module.path)
    return "" if verdict.witness == module.path else f", going by {verdict.reason}"


def needs_compat_import(module: Module) -> bool:
    """Asked of the original text too, since a later fix may write a TF2 name through the plain import."""
    return _needs_compat_import(module) and bool(module.project.fact(module.path, _needs_compat_import))


def _needs_compat_import(module: Module) -> bool:
    if not plain_imports(module) or dialect_of(module) is not Dialect.TF1:
        return False
    return bool(differing_uses(module) or missing_switches(module) or lends_tensorflow(module))


def switch_places(module: Module) -> list[ast.alias]:
    """The imports to call a switch after: one that always runs, or else each one that is used."""
    aliases = (
        tensorflow_imports(module) or [alias for alias in module.nodes(ast.alias) if not module.qualname(alias)][:1]
    )
    at_top = [alias for alias in aliases if module.parent(module.statement(alias)) is module.tree]
    whole = [alias for alias in aliases if binds_tensorflow(module, alias)]
    chosen = [alias for alias in whole if alias in at_top][:1] or at_top[:1]
    chosen = chosen or [alias for alias in whole or aliases if _is_read_from(module, alias)] or aliases[:1]
    return list({module.statement(alias): alias for alias in chosen}.values())


def binds_tensorflow(module: Module, alias: ast.alias) -> bool:
    return module.symbol(alias) == "tensorflow" and alias.name != "*"


def _is_read_from(module: Module, alias: ast.alias) -> bool:
    holders = map(module.parent, module.uses(alias))
    return not module.function(alias) or any(isinstance(holder, ast.Attribute) for holder in holders)
