"""What running some of a graph's ops will do, read from the graph."""

import collections
import re
import sys
from typing import Any, Callable, Dict, Iterable, List, Optional, Set

_WRITE = re.compile(r"(Assign|(Resource)?(Sparse)?Apply|(Resource)?Scatter(?!Nd$)|(Resource)?StridedSliceAssign)")
_OVERWRITE = ("Assign", "AssignVariableOp")
_FORWARDS_REFERENCE = ("Identity", "RefIdentity", "Switch", "RefSwitch", "Enter", "RefEnter")
CALLS = ("If", "While", "Case", "StatefulPartitionedCall")
_kept_alive: List[Any] = []


def notes(graph: Any, topic: str) -> Dict[Any, Any]:
    """A dictionary of ours that lives as long as the graph does."""
    name = "_tf2migrate_" + topic
    if not hasattr(graph, name):
        setattr(graph, name, collections.OrderedDict())
    return getattr(graph, name)


def ancestors(ops: Iterable[Any], fed: Any = (), control: bool = True) -> Set[Any]:
    """The ops that run when `ops` do, given the names of the tensors that are fed."""
    seen = set(ops)
    waiting = list(seen)
    while waiting:
        op = waiting.pop()
        needed = [tensor.op for tensor in op.inputs if not fed or tensor.name not in fed]
        for other in needed + (op.control_inputs if control else []):
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    return seen


def is_write(op: Any) -> bool:
    return bool(_WRITE.match(op.type))


def written_variables(op: Any, variables: Dict[str, Any]) -> List[Any]:
    """Those of `variables`, which are keyed by the name of their op, that `op` may write."""
    inputs = list(op.inputs) if op.type in CALLS else list(op.inputs)[:1] if is_write(op) else []
    return list(filter(None, (variable_behind(tensor, variables) for tensor in inputs)))


def variable_behind(tensor: Any, variables: Dict[str, Any]) -> Optional[Any]:
    op = tensor.op
    while op.type in _FORWARDS_REFERENCE or op.type == "ReadVariableOp" or is_write(op):
        op = op.inputs[0].op
    return variables.get(op.name)


def builds_on(op: Any, variable_op: Any) -> bool:
    """Whether a write starts from the variable's old value, as training does and loading weights doesn't."""
    if op.type not in _OVERWRITE:
        return is_write(op)
    return depends_on(op.inputs[1].op, variable_op)


def is_read_in_a_race(read: Any, writes: List[Any], ops: Set[Any], fed: Any) -> bool:
    """Whether some of `ops` may see a variable before or after `writes`, and none has to see it afterwards."""
    users = [op for op in read.consumers() if op in ops and not any(depends_on(write, op) for write in writes)]
    if not users or ancestors(writes, fed).issuperset(users):
        return False
    return ancestors([op for op in read.consumers() if op in ops], fed).isdisjoint(writes)


def depends_on(op: Any, source: Any) -> bool:
    # Breadth first: an update reads its variable within a few ops, while its gradient reaches the whole graph.
    queue, seen = [op], {op}
    for current in queue:
        if current is source:
            return True
        fresh = {tensor.op for tensor in current.inputs} - seen
        seen |= fresh
        queue += fresh
    return False


def py_func(function: Callable[..., Any], inputs: List[Any], dtypes: Any, name: str) -> Any:
    """One that runs on any device's graph, and outlives it, since its op may be copied into another."""
    v1 = sys.modules["tensorflow"].compat.v1
    with v1.device(None), v1.colocate_with(None, True):
        result = v1.py_func(function, inputs, dtypes, name=name)
    graph = v1.get_default_graph()
    while getattr(graph, "outer_graph", None) is not None:
        graph = graph.outer_graph
    _kept_alive.append(getattr(graph, "_py_funcs_used_in_graph", None))
    return result
