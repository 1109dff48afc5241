"""Keeps the result of each look-up current, and wakes the objects that depend on it when it changes."""

import asyncio
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import product

from .._bridge import result_of
from .._messages import LookUp, ObjectRef
from .._needs import means_scale
from .._objects import Name, Object, each
from .._questions import Found, found_among, updated
from .._view import View
from ._keys import kind_of
from ._store import Store
from ._watches import Watches


@dataclass
class _Result:
    users: set[ObjectRef] = field(default_factory=set)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    store: Store | None = None
    found: Found | None = None
    read_at: float | None = None  # When the API server was last asked.
    unwatched: bool = False  # It names an object that the watch does not cover.
    scale_of: Object | None = None  # The controller, as it was cached before its scale was read.


class LookUps:
    """Objects with the same look-up share its result, so a change costs one trim however many depend on it."""

    def __init__(self, view: View, watches: Watches, wake: Callable[[ObjectRef], None]) -> None:
        self._view, self._watches, self._wake = view, watches, wake
        self._results: dict[LookUp, _Result] = {}
        self._followed: dict[ObjectRef, set[LookUp]] = {}
        self._answered_by: dict[Store, dict[Name, set[LookUp]]] = {}

    def follow(self, key: ObjectRef, look_ups: Collection[LookUp]) -> None:
        """From now on, a change of these look-ups wakes the object."""
        before, now = self._followed.pop(key, set()), set(look_ups)
        if now:
            self._followed[key] = now
        for look_up in now - before:
            self._results.setdefault(look_up, _Result()).users.add(key)
        for look_up in before - now:
            self._results[look_up].users.remove(key)
            if not self._results[look_up].users:
                self._bind(look_up, None)
                del self._results[look_up]

    def changed(self, store: Store, name: Name, obj: Object | None) -> None:
        """Takes in that a cached object has changed or gone."""
        for place in product({"", name[0]}, ("", name[1])):
            for look_up in self._answered_by.get(store, {}).get(place, ()):
                result = self._results[look_up]
                if result.found is not None and not means_scale(look_up.objects):
                    before, result.found = result.found, updated(look_up, result.found, name, obj)
                    if result.found is before:
                        continue
                if look_up.hosts_own and obj is None:  # Its mirrors must not go on the word of a cache.
                    result.read_at = None
                self._wake_users(result)

    def watch_changed(self, store: Store) -> None:
        """Takes in that a watch has begun to work or to fail."""
        for look_ups in self._answered_by.get(store, {}).values():
            for look_up in look_ups:
                self._results[look_up].found = None
                self._wake_users(self._results[look_up])

    def kind_changed(self, kind: ObjectRef) -> None:
        """Takes in that a kind is served in another version, or has other watches."""
        for look_up, result in self._results.items():
            if kind_of(look_up.objects) == kind:
                self._wake_users(result)

    async def find(self, look_up: LookUp, version: str, scope: ObjectRef | None, read_after: float | None) -> Found:
        """Answers a followed look-up from the watch of `scope`, and from the API server where that will not do."""
        need, result = replace(look_up.objects, api_version=version), self._results[look_up]
        async with result.lock:
            if store := self._bind(look_up, scope):
                await store.tried.wait()
            if not version or (store and isinstance(store.failure, LookupError) and not need.name):
                return {}
            if not (store and store.listed):
                return found_among(look_up, await self._ask(look_up, need))

            now, named = time.monotonic(), store.objects.get(_place(look_up))
            too_old = read_after is not None and (result.read_at or 0) < read_after
            if means_scale(need):
                if result.found is None or too_old or named is not result.scale_of:
                    result.found = found_among(look_up, await self._ask(look_up, need))
                    result.read_at, result.scale_of = now, named
                return result.found

            if too_old or (need.name and not named and (result.read_at is None or result.unwatched)):
                outside = await self._read(look_up, need, store)
                result.read_at, result.unwatched = now, bool(outside)
                if outside:
                    return {**self._cached(look_up, store), **outside}
            return self._cached(look_up, store)

    def _cached(self, look_up: LookUp, store: Store) -> Found:
        need, result = look_up.objects, self._results[look_up]
        if result.found is None:
            among = store.objects.get(_place(look_up), ()) if need.name else store.within(need.namespace)
            result.found = found_among(look_up, among)
        return result.found

    async def _ask(self, look_up: LookUp, need: ObjectRef) -> list[Object]:
        return list(each(await result_of(self._view.apis[look_up.side].look_up(need))))

    async def _read(self, look_up: LookUp, need: ObjectRef, store: Store) -> Found:
        """Brings the store up to the API server's state of these objects, and returns those that it does not cover."""
        cached = self._cached(look_up, store)
        live = [self._view.learn(look_up.side, obj) for obj in await self._ask(look_up, need)]
        for namespace, name in cached.keys() - found_among(look_up, live):
            await self._view.get(look_up.side, ObjectRef(need.api_version, need.kind, namespace, name))
        return found_among(look_up, [obj for obj in live if need.name and not store.covers(obj)])

    def _bind(self, look_up: LookUp, scope: ObjectRef | None) -> Store | None:
        """Has the look-up answered by the watch of this scope."""
        result, place = self._results[look_up], _place(look_up)
        if (result.store and result.store.scope) == scope:
            return result.store
        if old := result.store:
            places = self._answered_by[old]
            places[place].remove(look_up)
            if not places[place]:
                del places[place]
            if not places:
                del self._answered_by[old]
            self._watches.release(old)
        result.store, result.found, result.read_at = (
            self._watches.open(look_up.side, scope) if scope else None,
            None,
            None,
        )
        if result.store:
            self._answered_by.setdefault(result.store, {}).setdefault(place, set()).add(look_up)
        return result.store

    def _wake_users(self, result: _Result) -> None:
        for user in result.users:
            self._wake(user)


def _place(look_up: LookUp) -> Name:
    return look_up.objects.namespace, look_up.objects.name
