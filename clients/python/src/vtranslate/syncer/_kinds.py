"""One kind: the version in which it is synced, its watches, and why it is stopped if it is."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import replace

from .._messages import ObjectRef, Side, SyncedKind
from .._needs import reason_of
from ..kube import AsyncKube
from ._store import Store
from ._tasks import Pauses
from ._watches import Watches

log = logging.getLogger("vtranslate.syncer")


class Kind:
    """A kind that `GetTenant` lists, with that entry as its `rule`, or one that only answers name.

    Attributes:
        versions: In which version to read each cluster that serves it.
        definition: The key of the host's CustomResourceDefinition, if that is to be mirrored.
        fault: What keeps it from being synced, for people.
        parked: The keys that wait for it to run.
    """

    def __init__(
        self,
        name: ObjectRef,
        rule: SyncedKind | None,
        kubes: Mapping[Side, AsyncKube],
        watches: Watches,
        on_change: Callable[["Kind", list[Store], bool], None],
    ) -> None:
        """`on_change` gets the stores that the kind has just taken up, and whether its versions or fault are new."""
        self.name, self.rule = name, rule
        self.versions: dict[Side, str] = {}
        self.definition: ObjectRef | None = None
        self.fault = ""
        self.parked: set[ObjectRef] = set()
        self.stores: dict[Side, list[Store]] = {Side.VIRTUAL: [], Side.HOST: []}
        self.tried = asyncio.Event()
        self._kubes, self._watches, self._on_change = kubes, watches, on_change
        self._selector = rule.objects.label_selector if rule else ""
        self._is_discovered = False
        self._stirred = asyncio.Event()

    @property
    def is_from_host(self) -> bool:
        """Whether its keys are the names on the host."""
        return self.rule is not None and self.rule.origin is Side.HOST

    @property
    def has_virtual_side(self) -> bool:
        """A name in a host namespace, as an Event's, is not that of any virtual object."""
        return not (self.rule and self.is_from_host and any(it.namespace for it in self.rule.on_host))

    @property
    def is_running(self) -> bool:
        """Whether all its watches work."""
        stores = self._all_stores()
        return bool(stores) and all(store.listed for store in stores)

    async def version(self, side: Side) -> str:
        """The version to read, or nothing if the cluster is known not to serve the kind."""
        await self.tried.wait()
        if not self._is_discovered:
            await self._discover()
        return self.versions.get(side, "")

    def stir(self, store: Store) -> None:
        """Takes in that a watch has begun to work or to fail."""
        if store in self.stores[store.side]:
            self._stirred.set()

    def watch_all(self) -> None:
        """Drops the virtual watch's selector, since an object beyond it has to be followed."""
        if self._selector:
            self._selector = ""
            self._open_stores(has_moved=False)

    async def keep(self) -> None:
        """Starts the kind, and goes on trying for as long as anything is missing."""
        pauses = Pauses()
        while True:
            try:
                fault = await self._start()
            except Exception as failure:
                fault = f"cannot learn whether it is served: {reason_of(failure)}"
            if is_news := fault != self.fault:
                self.fault = fault
                pauses.reset()
                self._tell()
            self.tried.set()
            self._on_change(self, [], is_news)
            alarm = fault and asyncio.get_running_loop().call_later(pauses.next(), self._stirred.set)
            await self._stirred.wait()
            if alarm:
                alarm.cancel()

    @property
    def is_missed(self) -> bool:
        """Whether it has a fault that someone should mend."""
        is_absent = self._is_discovered and Side.HOST not in self.versions
        return bool(self.fault) and self.rule is not None and not (self.rule.optional and is_absent)

    def _tell(self) -> None:
        name = ".".join(filter(None, (self.name.kind, self.name.group)))
        if self.fault:
            log.log(logging.ERROR if self.is_missed else logging.INFO, "%s is not synced: %s", name, self.fault)
        else:
            log.info("%s is synced now", name)

    async def _start(self) -> str:
        """Returns the fault, if there is one."""
        self._stirred.clear()
        await self._discover()
        for store in self._all_stores():
            if not store.tried.is_set():
                await store.tried.wait()
                self._stirred.clear()
        if Side.HOST not in self.versions:
            return "the host does not serve it"
        if Side.VIRTUAL not in self.versions:
            return "the virtual cluster does not serve it"
        if self.versions[Side.HOST] != self.versions[Side.VIRTUAL]:
            return "the two clusters serve no version of it in common"
        for store in self._all_stores():
            if store.failure:
                return f"cannot watch it in the {store.side.name.lower()} cluster: {reason_of(store.failure)}"
        return ""

    async def _discover(self) -> None:
        asked = self.rule.objects if self.rule else self.name
        served = {
            side: {it.api_version: it for it in await kube.discover(asked.api_version) if it.kind == asked.kind}
            for side, kube in self._kubes.items()
        }
        shared = [version for version in served[Side.HOST] if version in served[Side.VIRTUAL]]
        before = self.versions
        self.versions = {side: [*shared, *versions][0] for side, versions in served.items() if versions}
        self._is_discovered, self.definition = True, None
        if self.rule and self.rule.has_definition and served[Side.HOST]:
            name = f"{served[Side.HOST][self.versions[Side.HOST]].plural}.{asked.group}"
            self.definition = ObjectRef("apiextensions.k8s.io/", "CustomResourceDefinition", name=name)
        self._open_stores(has_moved=self.versions != before)

    def _open_stores(self, *, has_moved: bool) -> None:
        """A kind without a host side runs even if the host has dropped it, so that its mirrors go."""
        version, on_host = self.versions.get(Side.VIRTUAL), self.rule.on_host if self.rule else ()
        scopes: dict[Side, list[ObjectRef]] = {Side.VIRTUAL: [], Side.HOST: []}
        if version and version == self.versions.get(Side.HOST, None if on_host else version):
            whole = ObjectRef(version, self.name.kind)
            scopes[Side.VIRTUAL] = [replace(whole, label_selector=self._selector)] if self.has_virtual_side else []
            scopes[Side.HOST] = [
                replace(whole, namespace=it.namespace, label_selector=it.label_selector) for it in on_host
            ]
        before = self._all_stores()
        self.stores = {side: [self._watches.open(side, scope) for scope in scopes[side]] for side in scopes}
        for store in before:
            self._watches.release(store)
        self._on_change(self, [store for store in self._all_stores() if store not in before], has_moved)

    def _all_stores(self) -> list[Store]:
        return [*self.stores[Side.VIRTUAL], *self.stores[Side.HOST]]
