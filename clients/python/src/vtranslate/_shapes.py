"""Cuts objects down to some of their fields."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ._objects import Object, as_dict, is_object

_KEYS_ONLY, _PRESENCE_ONLY = "@keys", "@exists"


@lru_cache(maxsize=1024)
def shape_of(paths: tuple[str, ...]) -> Object:
    """The shape that keeps paths such as `metadata.name`."""
    rests: dict[str, list[str]] = {}
    for path in paths:
        name, _, rest = path.partition(".")
        rests.setdefault(name, []).append(rest)
    return {name: shape_of(tuple(below)) if all(below) else None for name, below in rests.items()}


def trim(value: Any, shape: Mapping[str, Any] | None) -> Any:
    """A shape names the fields to keep. None keeps all below it, and a list's shape is that of its items."""
    if shape is not None and shape.keys() == {_PRESENCE_ONLY}:
        return None if value is None else "yes"
    if shape is not None and isinstance(value, list):
        return [trim(item, shape) for item in value]
    if shape is not None and is_object(value):
        fields = as_dict(value)
        blanks = dict.fromkeys(fields, "") if _KEYS_ONLY in shape else {}
        return blanks | {name: trim(field, shape[name]) for name, field in fields.items() if name in shape}
    return value


def drop(value: Any, shape: Mapping[str, Any]) -> Any:
    """The opposite of `trim`: all but the fields that the shape names."""
    if isinstance(value, list):
        return [drop(item, shape) for item in value]
    if not isinstance(value, dict):
        return value
    kept = ((name, field) for name, field in value.items() if name not in shape or shape[name] is not None)
    return {name: drop(field, shape[name]) if name in shape else field for name, field in kept}
