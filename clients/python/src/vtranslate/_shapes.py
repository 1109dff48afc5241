"""Cuts objects down to some of their fields."""

from collections.abc import Iterable, Mapping
from typing import Any

from ._objects import Object, as_dict, is_object

_KEYS_ONLY = "@keys"


def shape_of(paths: Iterable[str]) -> Object:
    """The shape that keeps paths such as `metadata.name`."""
    rests: dict[str, list[str]] = {}
    for path in paths:
        name, _, rest = path.partition(".")
        rests.setdefault(name, []).append(rest)
    return {name: shape_of(below) if all(below) else None for name, below in rests.items()}


def trim(value: Any, shape: Mapping[str, Any] | None) -> Any:
    """A shape names the fields to keep. None keeps all below it, and a list's shape is that of its items."""
    if shape is not None and isinstance(value, list):
        return [trim(item, shape) for item in value]
    if shape is not None and is_object(value):
        fields = as_dict(value)
        blanks = dict.fromkeys(fields, "") if _KEYS_ONLY in shape else {}
        return blanks | {name: trim(field, shape[name]) for name, field in fields.items() if name in shape}
    return value
