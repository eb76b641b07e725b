"""What takes the place of a method or an attribute that a library's class has dropped."""

import ast
from functools import partial

from tf2migrate.rule import Editor, Finding, Fix, Module
from tf2migrate.semantic.values import constant

_RENAMED = {
    "matplotlib.axes.Axes": {"get_axis_bgcolor": "get_facecolor", "set_axis_bgcolor": "set_facecolor"},
    "networkx.DiGraph": {
        "adjacency_iter": "adjacency",
        "edge": "adj",
        "node": "nodes",
        **{f"{name}_iter": name for name in ("degree", "edges", "neighbors", "nodes", "predecessors", "successors")},
    },
    "pandas.DataFrame": {"applymap": "map", "as_matrix": "to_numpy", "get_values": "to_numpy", "iteritems": "items"},
    "pandas.Series": {"as_matrix": "to_numpy", "get_values": "to_numpy", "iteritems": "items"},
    "scipy.sparse.csr_matrix": {"A": "toarray()", "H": "conj().T"},
    "threading.Thread": {"isAlive": "is_alive"},
    "xml.etree.ElementTree.Element": {"getiterator": "iter"},
}
# The call is rewritten, with its receiver and its arguments in place of {0} and {1}, and the library's name of {lib}.
_CALLS = {
    "add_cycle": "{lib}.add_cycle({0}, {1})",
    "add_path": "{lib}.add_path({0}, {1})",
    "add_star": "{lib}.add_star({0}, {1})",
    "get_feature_names": "{0}.get_feature_names_out({1}).tolist()",
    "getchildren": "list({0})",
    "getsize": "{0}.getbbox({1})[2:]",
    "number_of_selfloops": "{lib}.number_of_selfloops({0})",
    "ptp": "{lib}.ptp({0}, {1})",
    "selfloop_edges": "list({lib}.selfloop_edges({0}, {1}))",
    "textsize": "{0}.textbbox((0, 0), {1})[2:]",
}
_ON_THE_VALUES = ("nonzero", "ravel", "reshape")
_ADVICE = {
    "append": "use pd.concat",
    "from_csv": "use pd.read_csv with index_col=0 and parse_dates=True",
    "itemset": "assign to the element",
    "newbyteorder": "use array.view(array.dtype.newbyteorder())",
    "set_value": "assign to .at[row, column]",
}


def member_finding(module: Module, node: ast.Attribute, owner: str) -> Finding:
    """`owner` is the class of the receiver, as the table names it."""
    message = f"{owner.rpartition('.')[2].removeprefix('Di')} no longer has {node.attr}"
    fix = _fix(module, node, owner)
    return Finding(node, message, fix, None if fix else _ADVICE.get(node.attr, "see the library's release notes"))


def _fix(module: Module, node: ast.Attribute, owner: str) -> Fix | None:
    call, new = module.call_of(node), _RENAMED.get(owner, {}).get(node.attr)
    if owner == "pandas.Series" and node.attr in _ON_THE_VALUES:
        new = f"to_numpy().{node.attr}"
    if node.attr.endswith("_iter") and call and not isinstance(module.parent(call), ast.For | ast.comprehension):
        return Fix(f"use {new}", partial(_iterate, call, node, new)) if new else None
    if new:
        return Fix(f"use {new}", partial(Editor.rename_attribute, node=node, new=new))
    if node.attr == "ix" and _has_only_labels(module, module.parent(node)):
        return Fix("use loc", partial(Editor.rename_attribute, node=node, new="loc"))
    if node.attr == "ix":
        return Fix("use old_pandas.ix, which tells labels from positions", partial(_old_ix, node))
    if owner == "h5py.Dataset" and node.attr == "value":
        return Fix("use [()]", partial(_read_all, node))
    if call and node.attr in _CALLS:
        return Fix("call what replaced it", partial(_rewrite, call, node, owner))
    return None


def _has_only_labels(module: Module, item: ast.AST | None) -> bool:
    """Texts, masks and `:`. A number was a label or a position, according to the frame."""
    index = getattr(item, "slice", None)
    parts = [each for part in getattr(index, "elts", [index]) for each in getattr(part, "elts", [part])]
    return index is not None and all(
        isinstance(part, ast.Compare) or ast.unparse(part) == ":" or isinstance(constant(module, part), str)
        for part in parts
    )


def _iterate(call: ast.Call, method: ast.Attribute, new: str, edit: Editor) -> None:
    edit.rename_attribute(method, new)
    edit.wrap(call, "iter(", ")")


def _old_ix(node: ast.Attribute, edit: Editor) -> None:
    edit.replace(node, f"{edit.name('tf1_support.old_pandas.ix', node)}({_receiver(edit.module, node)})")


def _read_all(node: ast.Attribute, edit: Editor) -> None:
    edit.replace(node, _receiver(edit.module, node) + "[()]")


def _rewrite(call: ast.Call, method: ast.Attribute, owner: str, edit: Editor) -> None:
    template, module = _CALLS[method.attr], edit.module
    arguments = ", ".join(map(module.text, [*call.args, *call.keywords]))
    library = (
        edit.name("numpy" if method.attr == "ptp" else owner.partition(".")[0], call) if "{lib}" in template else ""
    )
    template = template if arguments else template.replace(", {1}", "")
    edit.replace(call, template.format(_receiver(module, method), arguments, lib=library))
    edit.claim(call)


def _receiver(module: Module, node: ast.Attribute) -> str:
    """With its brackets, if it has any."""
    return module.text(node).rpartition(".")[0].rstrip("\\\n\t ")
