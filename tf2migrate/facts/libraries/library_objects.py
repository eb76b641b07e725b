"""Which class of NumPy, SciPy, pandas, networkx, h5py or Pillow a value is, as the table of members names it."""

from __future__ import annotations

import ast

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import value_of, writes

SPARSE, FRAME, SERIES, GRAPH = "scipy.sparse.csr_matrix", "pandas.DataFrame", "pandas.Series", "networkx.DiGraph"
_FILE, _DATASET = "h5py.File", "h5py.Dataset"
_MAKERS = {
    **{f"networkx.{name}": GRAPH for name in ("DiGraph", "Graph", "from_dict_of_lists", "read_edgelist", "read_gml")},
    **{f"pandas.{name}": FRAME for name in ("DataFrame", "merge", "read_csv", "read_excel", "read_table")},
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
_KEEPING_METHODS = ("astype", "copy", "dropna", "fillna", "to_directed", "to_undirected", "transpose")


def class_of(module: Module, node: ast.expr, depth: int = 6) -> str | None:
    value = value_of(module, node)
    match writes(module, value):
        case [target] if isinstance(item := module.parent(target), ast.withitem):
            value = item.context_expr
    if depth == 0:
        return None
    match value:
        case ast.Call(func=ast.Attribute(attr="tocoo" | "tocsc" | "tocsr" | "tolil")):
            return SPARSE
        case ast.Call(func=ast.Attribute(attr=method, value=receiver)) if not module.called(value):
            owner = class_of(module, receiver, depth - 1)
            return _DATASET if (owner, method) == (_FILE, "get") else owner if method in _KEEPING_METHODS else None
        case ast.Call():
            return _MAKERS.get(module.called(value) or "")
        case ast.Attribute(attr="T", value=receiver):
            return class_of(module, receiver, depth - 1)
        case ast.Subscript(value=whole, slice=index):
            owner = class_of(module, whole, depth - 1)
            if owner == FRAME and isinstance(index, ast.Constant):
                return SERIES
            return _DATASET if owner in (_FILE, _DATASET) else owner if owner == SPARSE else None
    return None
