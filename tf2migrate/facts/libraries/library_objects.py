"""Which class of NumPy, SciPy, pandas, networkx, h5py or Pillow a value is, as the table of members names it."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from functools import partial

from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Derived, Value, derived
from tf2migrate.semantic.module import Module

SPARSE, FRAME, SERIES, GRAPH = "scipy.sparse.csr_matrix", "pandas.DataFrame", "pandas.Series", "networkx.DiGraph"
_FILE, _DATASET = "h5py.File", "h5py.Dataset"
_MAKE_FRAMES = ("DataFrame", "get_dummies", "merge", "read_csv", "read_excel", "read_json", "read_table")
_MAKERS = {
    **{f"networkx.{name}": GRAPH for name in ("DiGraph", "Graph", "from_dict_of_lists", "read_edgelist", "read_gml")},
    **{f"pandas.{name}": FRAME for name in _MAKE_FRAMES},
    **{f"scipy.sparse.{form}_matrix": SPARSE for form in ("coo", "csc", "csr", "dok", "lil")},
    **{f"scipy.sparse.{name}": SPARSE for name in ("diags", "eye", "hstack", "identity", "load_npz", "vstack")},
    **{f"numpy.{name}": "numpy.ndarray" for name in ("array", "asarray", "ones", "zeros")},
    "PIL.ImageFont.load_default": "PIL.ImageFont.ImageFont",
    "PIL.ImageFont.truetype": "PIL.ImageFont.ImageFont",
    "h5py.File": _FILE,
    "networkx.adjacency_matrix": SPARSE,
    "networkx.readwrite.json_graph.node_link_graph": GRAPH,
    "pandas.Series": SERIES,
}
_KEEPING_METHODS = (
    "astype", "copy", "drop", "drop_duplicates", "dropna", "fillna", "head", "join", "merge", "rename", "sample",
    "set_index", "sort_index", "sort_values", "to_directed", "to_undirected", "transpose",
)  # fmt: skip


def class_of(module: Module, node: ast.expr) -> str | None:
    """None unless every source agrees."""
    classes = flow.infer(module, node, _CLASSES)
    return next(iter(classes)) if len(classes) == 1 else None


def may_be_frame(module: Module, node: ast.expr) -> bool:
    return FRAME in flow.infer(module, node, _CLASSES)


class _Classes(flow.Domain):
    def stops_at(self, value: Value) -> bool:
        """`frame[mask]` is no item of the frame."""
        return isinstance(value.node, ast.Subscript) and isinstance(value.node.slice, ast.Compare) and not value.path

    def of(self, made: Value) -> Hashable | Derived:
        match made.node:
            case ast.Constant(value=None):
                return flow.NEVER
            case _ if made.path:
                return derived(_item, made.at(made.node))
            case ast.Subscript(value=whole, slice=ast.List() | ast.Compare() | ast.Slice()):
                return derived(lambda owner: FRAME if owner == FRAME else _item(owner), made.at(whole))
            case ast.Call(args=[parts, *_]) if made.module.called(made.node) == "pandas.concat":
                return derived(lambda part: FRAME if part == FRAME else None, made.at(parts, flow.EACH))
            case ast.Subscript(value=whole):
                return derived(_item, made.at(whole))
            case ast.Call(func=ast.Attribute(attr="tocoo" | "tocsc" | "tocsr" | "tolil")):
                return SPARSE
            case ast.Call(func=ast.Attribute(attr=method, value=receiver)) if not made.module.called(made.node):
                return derived(partial(_result, method), made.at(receiver))
            case ast.Attribute(attr="T", value=receiver):
                return derived(partial(_result, "transpose"), made.at(receiver))
        return _MAKERS.get(made.module.called(made.node) or "")


_CLASSES = _Classes()


def _item(owner: str | None) -> str | None:
    return {_FILE: _DATASET, _DATASET: _DATASET, FRAME: SERIES}.get(owner or "")


def _result(method: str, owner: str | None) -> str | None:
    if (owner, method) == (FRAME, "reset_index"):
        return FRAME
    return _DATASET if (owner, method) == (_FILE, "get") else owner if method in _KEEPING_METHODS else None
