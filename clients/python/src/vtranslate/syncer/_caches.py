"""The caches of both clusters, and which change wakes which object."""

from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from .._messages import LookUp, ObjectRef, Side, Tenant
from .._objects import Name, Object
from .._questions import Found
from .._shapes import shape_of
from .._view import Sides, View
from ..kube import AsyncKube
from ._kinds import Kind
from ._look_ups import LookUps
from ._store import Store


class CachedView(View):
    """Watches the syncer's kinds on both sides, and other kinds from when something looks them up."""

    def __init__(
        self,
        kubes: Mapping[Side, AsyncKube],
        kinds: Iterable[Kind],
        tenant: Tenant,
        host_namespace: str,
        wake: Callable[[ObjectRef], None],
        spawn: Callable[[Coroutine[Any, Any, None]], None],
    ) -> None:
        super().__init__(kubes)
        self._kubes, self._tenant, self._host_namespace = kubes, tenant, host_namespace
        self._wake, self._spawn = wake, spawn
        self._kinds = {(kind.api_version, kind.kind): kind for kind in kinds}
        self._stores: dict[tuple[Side, str, str], Store] = {}
        self._belongings: dict[ObjectRef, set[ObjectRef]] = {}  # The host objects that belong to each key.
        self._look_ups = LookUps(self, wake)

    async def fill(self) -> None:
        """Starts the watches of the syncer's kinds, and waits for their first lists."""
        for store in [self._watch(side, ObjectRef(*kind)) for kind in self._kinds for side in self._kubes]:
            await store.listed.wait()

    def asks_for(self, key: ObjectRef) -> bool:
        """Whether an object is to be synced even if nothing uses it. A copy that exists is always kept up to date."""
        if not (kind := self._kinds.get((key.api_version, key.kind))):
            return False
        virtual, host = self.cached(key, None) or (None, None)
        source, has_copy = (host, virtual is not None) if kind.mirrored else (virtual, key in self._belongings)
        return has_copy or (source is not None and kind.when(source))

    def cached(self, key: ObjectRef, host_name: ObjectRef | None) -> Sides | None:
        if (key.api_version, key.kind) not in self._kinds:
            return None
        copies = [ref for ref in self._belongings.get(key, ()) if ref.kind == key.kind]
        copy = host_name if host_name in copies else min(copies, default=None)
        return self._cached(Side.VIRTUAL, key), self._cached(Side.HOST, copy) if copy else None

    def seen_at(self, key: ObjectRef) -> float:
        store = self._store(Side.VIRTUAL, key)
        return (store and store.arrived.get((key.namespace, key.name))) or super().seen_at(key)

    async def get(self, side: Side, ref: ObjectRef) -> Object | None:
        store, held = self._store(side, ref), self._cached(side, ref)
        if obj := await super().get(side, ref):
            return self.learn(side, obj)
        if store and held:
            store.forget(held)
        return None

    def follow(self, key: ObjectRef, look_ups: Collection[LookUp]) -> None:
        self._look_ups.follow(key, look_ups)

    async def find(self, look_up: LookUp, read_after: float | None) -> Found:
        side, need = look_up.side, look_up.objects
        store = self._store(side, need)
        if not store and (side is Side.VIRTUAL or need.namespace == self._host_namespace):
            store = self._watch(side, need)
        if store and store.scope.namespace in ("", need.namespace):
            await store.tried.wait()
            if store.listed.is_set():
                return await self._look_ups.find(look_up, store, read_after)
        return await super().find(look_up, read_after)

    def learn(self, side: Side, obj: Object) -> Object:
        if store := self._store(side, ObjectRef.of(obj)):
            obj = store.trim(obj)
            store.lay_over(obj)
        return obj

    def _store(self, side: Side, ref: ObjectRef) -> Store | None:
        return self._stores.get((side, ref.api_version, ref.kind))

    def _cached(self, side: Side, ref: ObjectRef) -> Object | None:
        store = self._store(side, ref)
        return store.objects.get((ref.namespace, ref.name)) if store else None

    def _watch(self, side: Side, ref: ObjectRef) -> Store:
        scope = whole = ObjectRef(ref.api_version, ref.kind)
        kind = self._kinds.get((ref.api_version, ref.kind)) or Kind(ref.api_version, ref.kind)
        if side is Side.HOST and not kind.cluster_scoped:
            scope = replace(scope, namespace=self._host_namespace)
        if side is Side.HOST and not kind.mirrored:
            selector = self._tenant.cluster_label_selector if kind.cluster_scoped else self._tenant.label_selector
            scope = replace(scope, label_selector=selector)
        unread = (
            it for it in self._tenant.unread if it.kind in ("", ref.kind) and it.api_version in ("", ref.api_version)
        )
        shape = shape_of(tuple(path for it in unread for path in it.fields))
        store = self._stores[side, ref.api_version, ref.kind] = Store(scope, shape, partial(self._changed, side, whole))
        self._spawn(store.feed(self._kubes[side]))
        return store

    def _changed(self, side: Side, of_kind: ObjectRef, name: Name, old: Object | None, new: Object | None) -> None:
        ref = ObjectRef(of_kind.api_version, of_kind.kind, *name)
        self._look_ups.changed(side, ref, new)
        if not (kind := self._kinds.get((ref.api_version, ref.kind))):
            return
        if side is Side.VIRTUAL:
            self._wake(ref)
            return
        before, after = (obj and (ref if kind.mirrored else ObjectRef.source_of(obj)) for obj in (old, new))
        if before and before != after:
            self._belongings[before].discard(ref)
            if not self._belongings[before]:
                del self._belongings[before]
            self._wake(before)
        if after:
            self._belongings.setdefault(after, set()).add(ref)
            self._wake(after)
