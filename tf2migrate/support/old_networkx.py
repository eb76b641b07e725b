"""Functions that networkx has dropped."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np
from networkx.utils import open_file
from scipy import sparse

__all__ = [
    "connected_component_subgraphs",
    "read_gpickle",
    "to_numpy_matrix",
    "to_scipy_sparse_matrix",
    "write_gpickle",
]


def to_numpy_matrix(G: Any, *arguments: Any, **keywords: Any) -> np.matrix:
    return np.asmatrix(nx.to_numpy_array(G, *arguments, **keywords))


def to_scipy_sparse_matrix(G: Any, *arguments: Any, **keywords: Any) -> Any:
    array = nx.to_scipy_sparse_array(G, *arguments, **keywords)
    return getattr(sparse, f"{array.format}_matrix")(array)


def connected_component_subgraphs(G: Any, copy: bool = True) -> Iterator[Any]:
    for nodes in nx.connected_components(G):
        yield G.subgraph(nodes).copy() if copy else G.subgraph(nodes)


@open_file(0, mode="rb")
def read_gpickle(path: Any) -> Any:
    return pickle.load(path)


@open_file(1, mode="wb")
def write_gpickle(G: Any, path: Any, protocol: int = pickle.HIGHEST_PROTOCOL) -> None:
    pickle.dump(G, path, protocol)
