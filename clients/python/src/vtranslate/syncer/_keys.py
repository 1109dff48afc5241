"""A syncer knows an object by its group, kind and name, since answers may name it in several versions."""

from collections import Counter
from collections.abc import Callable

from .._messages import ObjectRef


def key_of(ref: ObjectRef) -> ObjectRef:
    """The key of an object."""
    return ObjectRef(f"{ref.group}/", ref.kind, ref.namespace, ref.name)


def kind_of(ref: ObjectRef) -> ObjectRef:
    """The key of a kind."""
    return ObjectRef(f"{ref.group}/", ref.kind)


class Named:
    """The keys that others name. It wakes one that is named for the first time, or no longer."""

    def __init__(self, wake: Callable[[ObjectRef], None]) -> None:
        self._wake = wake
        self._named_by: dict[ObjectRef, frozenset[ObjectRef]] = {}
        self._counts: Counter[ObjectRef] = Counter()

    def __contains__(self, key: object) -> bool:
        return key in self._counts

    def set(self, namer: ObjectRef, keys: frozenset[ObjectRef] = frozenset()) -> None:
        """Replaces what one key names."""
        before = self._named_by.pop(namer, frozenset())
        if keys:
            self._named_by[namer] = keys
        for key in keys ^ before:
            if key in keys:
                self._counts[key] += 1
            else:
                count_down(self._counts, key)
            if self._counts[key] == (key in keys):
                self._wake(key)


def count_down(counts: Counter[ObjectRef], key: ObjectRef) -> None:
    """Leaves no zero behind."""
    counts[key] -= 1
    if not counts[key]:
        del counts[key]
