"""`tf.contrib.training.HParams`, without the protocol buffer methods."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Mapping
from typing import Any

__all__ = ["HParams"]
UNSUPPORTED = {"HParams": ("hparam_def", "model_structure")}

_ASSIGNMENT = re.compile(
    r"(?P<name>[A-Za-z][\w.]*)(?:\[(?P<index>\d+)\])?\s*=\s*(?:\[(?P<items>[^\]]*)\]|(?P<value>[^,\[]*))(?:$|,\s*)"
)
_BOOLEANS = {"true": True, "True": True, "false": False, "False": False}


class HParams:
    """Named values that keep the type they were first given."""

    def __init__(self, hparam_def: None = None, model_structure: None = None, **kwargs: Any) -> None:
        if hparam_def is not None or model_structure is not None:
            raise NotImplementedError("HParams no longer takes hparam_def or model_structure; use parse_json")
        self._hparam_types: dict[str, tuple[type, bool]] = {}  # name -> (type, is a list)
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        is_list = isinstance(value, (list, tuple))
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._hparam_types[name] = (type(value[0] if is_list else value), is_list)
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        kind, is_list = self._hparam_types[name]
        if isinstance(value, list) != is_list:
            raise ValueError(f"Hyperparameter {name} takes {'a list' if is_list else 'a single value'}, got {value!r}")
        setattr(self, name, [_cast(name, kind, item) for item in value] if is_list else _cast(name, kind, value))

    def del_hparam(self, name: str) -> None:
        if hasattr(self, name):
            delattr(self, name)
            del self._hparam_types[name]

    def parse(self, values: str) -> HParams:
        """Override from text such as `rate=0.1,sizes=[2,3]`."""
        parsed: dict[str, Any] = {}
        position = 0
        while position < len(values):
            match = _ASSIGNMENT.match(values, position)
            if not match:
                raise ValueError(f"Malformed hyperparameter value: {values[position:]}")
            name, position = match["name"], match.end()
            if name not in self._hparam_types:
                raise ValueError(f"Unknown hyperparameter type for {name}")
            if name in parsed:
                raise ValueError(f"Multiple assignments to variable {name!r} in {values}")
            if match["index"]:
                raise ValueError(f"Assign the whole of {name}, not one element")
            kind = self._hparam_types[name][0]
            if match["items"] is None:
                parsed[name] = _from_text(name, kind, match["value"])
            else:
                parsed[name] = [_from_text(name, kind, item) for item in re.findall("[^ ,]+", match["items"])]
        return self.override_from_dict(parsed)

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> HParams:
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: Mapping[str, Any]) -> HParams:
        return self.override_from_dict(values_map)

    def parse_json(self, values_json: str) -> HParams:
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: int | None = None, separators: Any = None, sort_keys: bool = False) -> str:
        return json.dumps(self.values(), indent=indent, separators=separators, sort_keys=sort_keys)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self._hparam_types:
            return default
        if default is not None:
            kind, is_list = self._hparam_types[key]
            if isinstance(default, list) != is_list:
                raise ValueError(f"The default {default!r} does not fit hyperparameter {key}")
            for item in default if is_list else [default]:
                _cast(key, kind, item)
        return getattr(self, key)

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"


def _from_text(name: str, kind: type, text: str) -> Any:
    try:
        if kind is bool:
            return _BOOLEANS[text] if text in _BOOLEANS else bool(int(text))
        return kind(text)
    except ValueError:
        raise ValueError(f"Could not parse hparam {name!r} of type {kind.__name__!r} with value {text!r}") from None


def _cast(name: str, kind: type, value: Any) -> Any:
    """The value as `kind`, if nothing is lost: an int may become a float, but not the reverse."""
    if kind is type(None):
        return value
    if kind is bool or isinstance(value, bool):
        fits = kind is type(value)
    elif issubclass(kind, (str, bytes)):
        fits = isinstance(value, (str, bytes))
    elif issubclass(kind, numbers.Number):
        fits = isinstance(value, numbers.Integral if issubclass(kind, numbers.Integral) else numbers.Number)
    else:
        fits = True
    if not fits:
        raise ValueError(f"Could not cast hparam {name!r} of type {kind.__name__!r} from value {value!r}")
    return kind(value)
