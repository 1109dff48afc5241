"""Keeps the result of each look-up current, and wakes the objects that depend on it when it changes."""

import asyncio
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import product

from .._bridge import result_of
from .._messages import LookUp, ObjectRef, Side
from .._needs import means_scale
from .._objects import Object, each
from .._questions import Found, found_among, updated
from .._view import View
from ._store import Store


@dataclass
class _Result:
    users: set[ObjectRef] = field(default_factory=set)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    found: Found | None = None
    read_at: float | None = None  # When the API server was last asked.
    unwatched: bool = False  # It names an object that the watch does not cover.
    scale_of: Object | None = None  # The controller, as it was cached before its scale was read.


class LookUps:
    """Objects with the same look-up share its result, so a change costs one trim however many depend on it."""

    def __init__(self, view: View, wake: Callable[[ObjectRef], None]) -> None:
        self._view, self._wake = view, wake
        self._results: dict[tuple[Side, ObjectRef], dict[LookUp, _Result]] = {}
        self._followed: dict[ObjectRef, set[LookUp]] = {}

    def follow(self, key: ObjectRef, look_ups: Collection[LookUp]) -> None:
        """From now on, a change of these look-ups wakes the object."""
        before, now = self._followed.pop(key, set()), set(look_ups)
        if now:
            self._followed[key] = now
        for look_up in now - before:
            self._results.setdefault(_place(look_up), {}).setdefault(look_up, _Result()).users.add(key)
        for look_up in before - now:
            results = self._results[_place(look_up)]
            results[look_up].users.remove(key)
            if not results[look_up].users:
                del results[look_up]
            if not results:
                del self._results[_place(look_up)]

    def changed(self, side: Side, ref: ObjectRef, obj: Object | None) -> None:
        """Takes in that a cached object has changed or gone."""
        for namespace, name in product({"", ref.namespace}, ("", ref.name)):
            for look_up, result in self._results.get((side, replace(ref, namespace=namespace, name=name)), {}).items():
                if result.found is not None and not means_scale(look_up.objects):
                    before, result.found = result.found, updated(look_up, result.found, (ref.namespace, ref.name), obj)
                    if result.found is before:
                        continue
                for user in result.users:
                    self._wake(user)

    async def find(self, look_up: LookUp, store: Store, read_after: float | None) -> Found:
        """Answers a followed look-up from the store of its kind, and from the API server where that will not do."""
        need, result = look_up.objects, self._results[_place(look_up)][look_up]
        async with result.lock:
            now, named = time.monotonic(), store.objects.get((need.namespace, need.name))
            too_old = read_after is not None and (result.read_at or 0) < read_after
            if means_scale(need):
                if result.found is None or too_old or named is not result.scale_of:
                    result.found = await View.find(self._view, look_up, None)
                    result.read_at, result.scale_of = now, named
                return result.found

            if result.found is None:
                result.found = found_among(look_up, (named or ()) if need.name else store.objects.values())
            if too_old or (need.name and not named and (result.read_at is None or result.unwatched)):
                outside = await self._read(look_up, store, result.found)
                result.read_at, result.unwatched = now, bool(outside)
                if outside:
                    return {**result.found, **found_among(look_up, outside)}
            return result.found

    async def _read(self, look_up: LookUp, store: Store, cached: Found) -> list[Object]:
        """Brings the store up to the API server's state of these objects, and returns those that it does not cover."""
        side, need = look_up.side, look_up.objects
        live = [self._view.learn(side, obj) for obj in each(await result_of(self._view.apis[side].look_up(need)))]
        for namespace, name in cached.keys() - found_among(look_up, live):
            await self._view.get(side, ObjectRef(need.api_version, need.kind, namespace, name))
        return [obj for obj in live if need.name and not store.covers(obj)]


def _place(look_up: LookUp) -> tuple[Side, ObjectRef]:
    return look_up.side, look_up.objects.key
