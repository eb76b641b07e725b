"""`tf.contrib.training.HParams`, without the protocol buffer methods."""

from __future__ import annotations

import json
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

__all__ = ["HParams"]
UNSUPPORTED = {"HParams": ("hparam_def", "model_structure")}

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
            raise ValueError(f"{name} is taken already, by a hyperparameter or a method")
        is_list = isinstance(value, (list, tuple))
        if is_list and not value:
            raise ValueError(f"{name} needs at least one item, to show the type of its items")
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
        for name, text in _settings(values):
            if name not in self._hparam_types:
                raise ValueError(f"there is no hyperparameter called {name}")
            if name in parsed:
                raise ValueError(f"{values!r} sets {name} twice")
            kind = self._hparam_types[name][0]
            if text.startswith("["):
                parsed[name] = [_from_text(name, kind, item) for item in text[1:-1].replace(",", " ").split()]
            else:
                parsed[name] = _from_text(name, kind, text)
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


def _settings(text: str) -> Iterator[tuple[str, str]]:
    """Each name and the text of its value. A comma ends a value, unless it is inside a list's brackets."""
    while text:
        name, equals, rest = text.partition("=")
        rest = rest.lstrip()
        end = rest.find("]") + 1 if rest.startswith("[") else len(rest.partition(",")[0])
        value, after = rest[:end], rest[end:]
        if "[" in name:
            raise ValueError(f"set the whole of {name.partition('[')[0]}, not one of its items")
        if not equals or "[" in value[1:] or after[:1] not in ("", ","):
            raise ValueError(f"expected name=value or name=[values], and found {text!r}")
        yield name.rstrip(), value
        text = after[1:].lstrip()


def _from_text(name: str, kind: type, text: str) -> Any:
    try:
        if kind is bool:
            return _BOOLEANS[text] if text in _BOOLEANS else bool(int(text))
        return kind(text)
    except ValueError:
        raise ValueError(f"{name} holds {kind.__name__} values, and {text!r} doesn't spell one") from None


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
        raise ValueError(f"{name} holds {kind.__name__} values, so it can't take {value!r}")
    return kind(value)
