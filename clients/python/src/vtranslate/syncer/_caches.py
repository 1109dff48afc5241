"""The caches of both clusters: which objects are to be synced, and which change wakes which of them."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from .._messages import LookUp, ObjectRef, Side, SyncedKind, Tenant
from .._objects import Name, Object
from .._questions import Found
from .._selectors import selects
from .._shapes import drop
from .._view import Sides, View
from ..kube import AsyncKube
from ._keys import Named, key_of, kind_of
from ._kinds import Kind
from ._look_ups import LookUps
from ._status import Stoppage, stoppage
from ._store import Store
from ._tasks import Tasks
from ._watches import Watches

_PATIENCE_SECONDS = 10.0


class CachedView(View):
    """Watches the kinds that the service lists, and other objects while an answer names them.

    Attributes:
        used: The objects that others use.
        mirrors: The mirrors that objects and kinds call for.
    """

    def __init__(
        self, kubes: Mapping[Side, AsyncKube], tenant: Tenant, wake: Callable[[ObjectRef], None], tasks: Tasks
    ) -> None:
        super().__init__(kubes)
        self.kinds: dict[ObjectRef, Kind] = {}
        self.used, self.mirrors = Named(wake), Named(wake)
        self.watches = Watches(kubes, tenant.unread, tasks, self._object_changed, self._watch_changed)
        self._kubes, self._tenant, self._wake, self._tasks = kubes, tenant, wake, tasks
        self._belongings: dict[ObjectRef, set[tuple[Store, Name]]] = {}  # The host objects that belong to each key.
        self._look_ups = LookUps(self, self.watches, wake)
        for rule in tenant.kinds:
            self._add(kind_of(rule.objects), rule)

    async def fill(self) -> None:
        """Waits until each kind has been listed or has failed. One that hangs does not hold the others up for long."""
        if waits := [self._tasks.spawn(kind.tried.wait()) for kind in self.kinds.values()]:
            await asyncio.wait(waits, timeout=_PATIENCE_SECONDS)

    def kind(self, ref: ObjectRef) -> Kind:
        """The kind of an object, which is watched in the virtual cluster from now on."""
        return self.kinds.get(kind_of(ref)) or self._add(kind_of(ref), None)

    def stoppages(self) -> frozenset[Stoppage]:
        """Those of the kinds, and of look-ups' watches. To a look-up, a kind that is not served is merely empty."""
        failures = ((it, it.failure) for it in self.watches.stores() if not isinstance(it.failure, LookupError))
        of_watches = (stoppage(store.scope, store.side, failure) for store, failure in failures if failure)
        return frozenset(filter(None, (*of_watches, *(kind.stoppage for kind in self.kinds.values()))))

    def is_used(self, key: ObjectRef) -> bool:
        """Whether another object uses this one, or it asks for a copy itself."""
        if key in self.used:
            return True
        kind = self.kind(key)
        if not (kind.rule and kind.rule.demanded_by):
            return False
        source = self.sides(key)[kind.is_from_host] or {"metadata": {}}
        return not kind.rule.demanded_by.items().isdisjoint((source["metadata"].get("annotations") or {}).items())

    def asks_for(self, key: ObjectRef) -> bool:
        """Whether an object is to be synced. A mirror or a copy that exists is always kept up to date."""
        if self.is_used(key) or key in self.mirrors:
            return True
        kind, (virtual, host) = self.kind(key), self.sides(key)
        if virtual and selects(self._tenant.mirror_selector, virtual):
            return True
        if not (rule := kind.rule):
            return False
        if kind.is_from_host:
            return bool(virtual or (host and not rule.on_demand))
        is_demanded = virtual and not rule.on_demand and selects(rule.objects.label_selector, virtual)
        return bool(is_demanded or key in self._belongings)

    def sides(self, key: ObjectRef, host_name: ObjectRef | None = None) -> Sides:
        """What the caches have of an object, even if they are not complete."""
        stores = self.kind(key).stores
        virtual = next((store.objects.get((key.namespace, key.name)) for store in stores[Side.VIRTUAL]), None)
        copies = {
            name: store.objects[name] for store, name in self._belongings.get(key, ()) if store in stores[Side.HOST]
        }
        named = host_name and copies.get((host_name.namespace, host_name.name))
        return virtual, named or (copies[min(copies)] if copies else None)

    def follow_beyond_the_watch(self, virtual: Object) -> None:
        """Makes sure that a virtual object is watched."""
        kind = self.kind(ObjectRef.of(virtual))
        if kind.rule and not selects(kind.rule.objects.label_selector, virtual):
            kind.watch_all()

    def subject(self, key: ObjectRef) -> ObjectRef:
        return replace(key, api_version=self.kind(key).versions.get(Side.VIRTUAL, key.api_version))

    def has(self, side: Side, key: ObjectRef) -> bool:
        kind = self.kind(key)
        if side is Side.VIRTUAL:
            return kind.has_virtual_side
        return bool(kind.rule.on_host) if kind.rule else key in self.used

    async def resolve(self, ref: ObjectRef) -> ObjectRef:
        return key_of(ref)

    async def serves(self, key: ObjectRef) -> bool:
        return bool(await self.kind(key).version(Side.VIRTUAL))

    def cached(self, key: ObjectRef, host_name: ObjectRef | None) -> Sides | None:
        kind = self.kind(key)
        return self.sides(key, host_name) if kind.is_running and (kind.rule or key not in self.used) else None

    def seen_at(self, key: ObjectRef) -> float:
        times = (store.arrived.get((key.namespace, key.name)) for store in self.kind(key).stores[Side.VIRTUAL])
        return next(times, None) or super().seen_at(key)

    async def confirm(self, key: ObjectRef, host_name: ObjectRef | None) -> Sides:
        virtual, host = await super().confirm(key, host_name)
        if virtual:
            self.follow_beyond_the_watch(virtual)
        return virtual, host

    async def get(self, side: Side, ref: ObjectRef) -> Object | None:
        held = [(store, store.objects.get((ref.namespace, ref.name))) for store in self.watches.around(side, ref)]
        if live := await super().get(side, ref):
            return self.learn(side, live)
        for store, obj in held:
            if obj:
                store.forget(obj)
        return None

    def follow(self, key: ObjectRef, look_ups: Collection[LookUp]) -> None:
        self._look_ups.follow(key, look_ups)

    async def find(self, look_up: LookUp, read_after: float | None) -> Found:
        version = look_up.objects.api_version
        if version.endswith("/"):
            version = await self.kind(look_up.objects).version(look_up.side)
        scope = self._scope_of(look_up, version) if version else None
        return await self._look_ups.find(look_up, version, scope, read_after)

    def learn(self, side: Side, obj: Object) -> Object:
        ref = ObjectRef.of(obj)
        trimmed: Object = drop(obj, self.watches.unread_of(ref))
        for store in self.watches.around(side, ref):
            store.lay_over(trimmed)
        return trimmed

    def _add(self, name: ObjectRef, rule: SyncedKind | None) -> Kind:
        kind = self.kinds[name] = Kind(name, rule, self._kubes, self.watches, self._kind_changed)
        self._tasks.spawn(kind.keep())
        return kind

    def _scope_of(self, look_up: LookUp, version: str) -> ObjectRef | None:
        """What to watch for a look-up. On the host, the syncer's role may allow no more."""
        need, whole = look_up.objects, ObjectRef(version, look_up.objects.kind)
        if look_up.side is Side.VIRTUAL:
            return whole
        kind = self.kinds.get(kind_of(need))
        for scope in (store.scope for store in kind.stores[Side.HOST]) if kind else ():
            covers = scope.namespace in ("", need.namespace) and not (look_up.hosts_own and scope.label_selector)
            if covers and scope.api_version == version:
                return scope
        name = "" if need.label_selector else need.name
        narrow = replace(whole, namespace=need.namespace, name=name, label_selector=need.label_selector)
        return narrow if look_up.hosts_own else None

    def _kind_changed(self, kind: Kind, new_stores: list[Store], has_moved: bool) -> None:
        self.mirrors.set(kind.name, frozenset(filter(None, [kind.definition])))
        for store in new_stores:  # A look-up may have had it first.
            for name, obj in store.objects.items():
                self._index(store, name, obj, obj)
        if has_moved:
            self._look_ups.kind_changed(kind.name)
        if kind.is_running or has_moved:
            while kind.parked:
                self._wake(kind.parked.pop())

    def _watch_changed(self, store: Store) -> None:
        self._look_ups.watch_changed(store)
        if kind := self.kinds.get(kind_of(store.scope)):
            kind.stir(store)

    def _object_changed(self, store: Store, name: Name, old: Object | None, new: Object | None) -> None:
        self._look_ups.changed(store, name, new)
        self._index(store, name, old, new)

    def _index(self, store: Store, name: Name, old: Object | None, new: Object | None) -> None:
        if not (kind := self.kinds.get(kind_of(store.scope))):
            return
        if store.side is Side.VIRTUAL:
            if store in kind.stores[Side.VIRTUAL]:
                self._wake(ObjectRef(kind.name.api_version, kind.name.kind, *name))
            return
        before, after = (self._owner_of(kind, store, obj) if obj else None for obj in (old, new))
        if before and before != after:
            self._belongings[before].discard((store, name))
            if not self._belongings[before]:
                del self._belongings[before]
            self._wake(before)
        if after:
            self._belongings.setdefault(after, set()).add((store, name))
            self._wake(after)

    def _owner_of(self, kind: Kind, store: Store, obj: Object) -> ObjectRef | None:
        """The key that a host object is synced under. The host's own objects, and other tenants', have none."""
        scope, tenant = store.scope, self._tenant
        listed = [(it.namespace, "", it.label_selector) for it in kind.rule.on_host] if kind.rule else []
        if (scope.namespace, scope.name, scope.label_selector) not in listed:
            return None
        if kind.is_from_host:
            return key_of(ObjectRef.of(obj))
        marked = tenant.label_selector if scope.namespace else tenant.cluster_label_selector
        source = ObjectRef.source_of(obj) if selects(marked, obj) else None
        return source and key_of(source)
