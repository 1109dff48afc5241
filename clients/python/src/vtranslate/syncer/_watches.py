"""All watches of both clusters. Those who read the same objects share one, and it ends when nothing reads it."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from .._messages import ObjectRef, Side
from .._objects import Name, Object
from .._shapes import shape_of
from ..kube import AsyncKube
from ._store import Store
from ._tasks import Tasks

_LINGER_SECONDS = 3.0  # The next answer often reads it again.


@dataclass
class _Watch:
    store: Store
    task: asyncio.Task[None]
    readers: int = 0


class Watches:
    """A scope is a kind in one version, and maybe a namespace, a name and a label selector."""

    def __init__(
        self,
        kubes: Mapping[Side, AsyncKube],
        unread: Iterable[ObjectRef],
        tasks: Tasks,
        on_change: Callable[[Store, Name, Object | None, Object | None], None],
        on_state: Callable[[Store], None],
    ) -> None:
        self._kubes, self._unread, self._tasks = kubes, tuple(unread), tasks
        self._on_change, self._on_state = on_change, on_state
        self._watches: dict[tuple[Side, str, str, str], dict[ObjectRef, _Watch]] = {}
        self._idle_since: dict[Store, float] = {}

    def open(self, side: Side, scope: ObjectRef) -> Store:
        """The store of a scope. Call `release` when done with it."""
        watches = self._watches.setdefault(_place(side, scope), {})
        if not (watch := watches.get(scope)):
            store = Store(side, scope, self.unread_of(scope), self._on_change)
            watch = watches[scope] = _Watch(store, self._tasks.spawn(store.feed(self._kubes[side], self._on_state)))
        watch.readers += 1
        self._idle_since.pop(watch.store, None)
        return watch.store

    def release(self, store: Store) -> None:
        """Undoes one `open`."""
        watch = self._watches[_place(store.side, store.scope)][store.scope]
        watch.readers -= 1
        if not watch.readers:
            self._idle_since[store] = time.monotonic()

    def stop_the_idle(self) -> None:
        """Ends the watches that nothing has read for a while."""
        for store in [it for it, since in self._idle_since.items() if time.monotonic() - since > _LINGER_SECONDS]:
            place = _place(store.side, store.scope)
            del self._idle_since[store]
            self._watches[place].pop(store.scope).task.cancel()
            if not self._watches[place]:
                del self._watches[place]
            store.clear()

    def stores(self) -> list[Store]:
        """One for each watch."""
        return [watch.store for watches in self._watches.values() for watch in watches.values()]

    def around(self, side: Side, ref: ObjectRef) -> list[Store]:
        """The stores that may hold an object."""
        places = {_place(side, ref), _place(side, replace(ref, name=""))}
        return [watch.store for place in places for watch in self._watches.get(place, {}).values()]

    def unread_of(self, ref: ObjectRef) -> Object:
        """The shape of the fields that no call reads in a kind."""
        of_kind = (it for it in self._unread if it.kind in ("", ref.kind))
        return shape_of(
            tuple(path for it in of_kind if not it.api_version or it.group == ref.group for path in it.fields)
        )


def _place(side: Side, ref: ObjectRef) -> tuple[Side, str, str, str]:
    return side, ref.api_version, ref.kind, ref.name
