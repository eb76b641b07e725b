"""A method or an attribute that a library's class has dropped, such as `frame.ix`, `graph.node` or `array.ptp()`."""

import ast
from collections.abc import Iterator
from functools import cache

from tf2migrate.api.libraries import MEMBERS
from tf2migrate.facts.libraries.library_guards import project_defines, will_break
from tf2migrate.facts.libraries.library_objects import FRAME, SERIES, class_of
from tf2migrate.rule import Finding, Module, rule
from tf2migrate.semantic.programs import program_uses
from tf2migrate.semantic.values import argument

from ._members import member_finding

# Other rules have these.
_ELSEWHERE = ("as_matrix", "iteritems", "tostring")
# Single words that no other library is likely to use.
_UNMISTAKABLE = ("applymap", "getchildren", "getiterator", "isAlive", "itemset", "ix", "ptp", "sortlevel", "textsize")
_GRAPH_WORDS = ("edge", "node")
_COMMON = ("get_geometry", "get_value", "set_value", "to_dense", "to_sparse", "update_params")


@rule("TFM319", "removed-member")
def check(module: Module) -> Iterator[Finding]:
    lost = _lost_members()
    for node in module.nodes(ast.Attribute):
        owner = _owner(module, node) if node.attr in lost and isinstance(node.ctx, ast.Load) else None
        if owner:
            yield member_finding(module, node, owner)


@cache
def _lost_members() -> dict[str, list[str]]:
    return {name.removeprefix("tensorflow."): row for name, row in MEMBERS.under("tensorflow")}


def _owner(module: Module, node: ast.Attribute) -> str | None:
    classes, is_shared, on_numpy_1 = _lost_members()[node.attr]
    if node.attr in _ELSEWHERE or module.symbol(node) or (on_numpy_1 and module.settings.target_version == "2.15"):
        return None
    if (call := module.call_of(node)) and argument(call, "ignore_index"):
        return None  # TFM312's
    # Such words as `append` and `value` are everywhere, so they count only where the file imports the library.
    is_in_use = program_uses if node.attr in (*_UNMISTAKABLE, *_GRAPH_WORDS) else Module.references
    owners = [owner for owner in classes.split() if is_in_use(module, owner.partition(".")[0])]
    if not owners or not will_break(module, node):
        return None
    if known := class_of(module, node.value):
        # What is taken from a frame may also be a smaller frame, whose columns can have such names as `data`.
        is_sure = known != SERIES or FRAME in owners or node.attr in ("nonzero", "ravel", "reshape")
        return known if known in owners and is_sure else None
    is_indexed = isinstance(module.parent(node), ast.Subscript) and not module.text(node.value).endswith("_def")
    is_telling = node.attr in _UNMISTAKABLE or ("_" in node.attr and not is_shared and node.attr not in _COMMON)
    is_telling = is_telling or (node.attr in _GRAPH_WORDS and is_indexed and not _has_graph_defs(module))
    return owners[0] if is_telling and not project_defines(module, node.attr) else None


def _has_graph_defs(module: Module) -> bool:
    """A GraphDef has `node` too."""
    return bool(module.attributes("GraphDef", "as_graph_def", "graph_def"))
