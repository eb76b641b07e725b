"""Which of the reference's variables a new variable stands for."""

import re
from typing import Any, Dict, List, Optional

Description = Dict[str, Any]


class Partners:
    def __init__(self, reference: List[Description]) -> None:
        self._free = list(reference)

    def claim(self, variable: Description) -> Optional[Description]:
        """The most alike by name among those of its shape; the earliest of these, since a rewrite keeps the order."""
        fitting = [other for other in self._free if _fits(variable, other)]
        if not fitting:
            return None
        partner = max(fitting, key=lambda other: _likeness(variable, other))
        self._free.remove(partner)
        return partner


def _fits(one: Description, other: Description) -> bool:
    if one["name"] == other["name"] and one["in_graph"] and other["in_graph"] and not one["from_keras"]:
        return True
    return one["shape"] == other["shape"] and ("float" in one["dtype"]) == ("float" in other["dtype"])


def _likeness(one: Description, other: Description) -> Any:
    same_role = one["trainable"] == other["trainable"]
    if one["in_graph"] and other["in_graph"] and one["name"] == other["name"] and not one["from_keras"]:
        return (3,)
    ours, theirs = _parts(one), _parts(other)
    shared = 0
    while shared < min(len(ours), len(theirs)) and ours[-1 - shared] == theirs[-1 - shared]:
        shared += 1
    return (1 if shared else 0, shared, same_role)


def _parts(variable: Description) -> List[str]:
    """A name's path, less what TensorFlow and Keras number by themselves, each in its own way."""
    parts = re.split(r"[/.]", variable["name"])
    return [re.sub(_AUTOMATIC, "", part) for part in parts if not re.match(_UNNAMED, part)]


_UNNAMED = r"(Variable|variable|sequential|functional|model|(lstm|gru|simple_rnn)_cell)(_\d+)?$"
_AUTOMATIC = (
    r"^(dense|conv\dd(_transpose)?|(batch|layer)_normalization|embedding|lstm|gru|simple_rnn"
    r"|(separable|depthwise)_conv\dd)(_\d+)?$"
)
