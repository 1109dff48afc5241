"""One kind: the version in which it is synced, its watches, and why it is stopped if it is."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import replace

from .._messages import ObjectRef, Side, SyncedKind
from ..kube import AsyncKube, Resource
from ._status import Stoppage, stoppage
from ._store import Store
from ._tasks import Pauses
from ._watches import Watches

log = logging.getLogger("vtranslate.syncer")


class Kind:
    """A kind that `GetTenant` lists, with that entry as its `rule`, or one that only answers name.

    Attributes:
        versions: In which version to read each cluster that serves it.
        definition: The key of the host's CustomResourceDefinition, if that is to be mirrored.
        stoppage: What keeps it from being synced, if someone should mend that.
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
        """`on_change` gets the stores that the kind has just taken up, and whether its versions or stoppage are new."""
        self.name, self.rule = name, rule
        self.versions: dict[Side, str] = {}
        self.definition: ObjectRef | None = None
        self.stoppage: Stoppage | None = None
        self.parked: set[ObjectRef] = set()
        self.stores: dict[Side, list[Store]] = {Side.VIRTUAL: [], Side.HOST: []}
        self.tried = asyncio.Event()
        self._kubes, self._watches, self._on_change = kubes, watches, on_change
        self._selector, self._on_host = (rule.objects.label_selector, rule.on_host) if rule else ("", ())
        self._is_discovered = False
        self._stirred = asyncio.Event()

    @property
    def is_from_host(self) -> bool:
        """Whether its keys are the names on the host."""
        return self.rule is not None and self.rule.origin is Side.HOST

    @property
    def has_virtual_side(self) -> bool:
        """A name in a host namespace, as an Event's, is not that of any virtual object."""
        return not (self.is_from_host and any(it.namespace for it in self._on_host))

    @property
    def is_running(self) -> bool:
        """Whether it is served and all its watches work."""
        return self._is_served and all(store.listed for store in self._all_stores())

    async def version(self, side: Side) -> str:
        """The version to read, or nothing if the cluster is known not to serve the kind."""
        await self.tried.wait()
        if not self._is_discovered:
            self._take_in({side: await self._discover(side) for side in self._kubes})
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
        pauses, lack = Pauses(), None
        while True:
            before, lack = lack, await self._start()
            if lack != before:
                pauses.reset()
                self._note(lack)
            self.tried.set()
            self._on_change(self, [], lack != before)
            alarm = lack and asyncio.get_running_loop().call_later(pauses.next(), self._stirred.set)
            await self._stirred.wait()
            if alarm:
                alarm.cancel()

    @property
    def _is_served(self) -> bool:
        """A kind without a host side runs even if the host has dropped it, so that its mirrors go."""
        version = self.versions.get(Side.VIRTUAL)
        return version is not None and version == self.versions.get(Side.HOST, None if self._on_host else version)

    @property
    def _is_absent_by_right(self) -> bool:
        return self._is_discovered and Side.HOST not in self.versions and (self.rule is None or self.rule.optional)

    def _note(self, lack: Stoppage | None) -> None:
        before, self.stoppage = self.stoppage, None if self._is_absent_by_right else lack
        if self.stoppage:
            log.error("a kind is stopped: %s", self.stoppage.message)
        elif before:
            log.info("%s is no longer stopped", before.kind)

    async def _start(self) -> Stoppage | None:
        self._stirred.clear()
        served = {}
        for side in self._kubes:
            try:
                served[side] = await self._discover(side)
            except Exception as failure:
                return stoppage(self.name, side, failure)
        self._take_in(served)
        for store in self._all_stores():
            await store.tried.wait()
        self._stirred.clear()  # What the watches have come to is read below.
        for side in (Side.HOST, Side.VIRTUAL):
            if side not in self.versions or self.versions[side] != self.versions[Side.HOST]:
                what = "none of the host's versions" if side in self.versions else "no such kind"
                return stoppage(self.name, side, LookupError(f"it serves {what}"))
        return next((stoppage(self.name, it.side, it.failure) for it in self._all_stores() if it.failure), None)

    async def _discover(self, side: Side) -> dict[str, Resource]:
        served = await self._kubes[side].discover((self.rule.objects if self.rule else self.name).api_version)
        return {it.api_version: it for it in served if it.kind == self.name.kind}

    def _take_in(self, served: Mapping[Side, Mapping[str, Resource]]) -> None:
        shared = [version for version in served[Side.HOST] if version in served[Side.VIRTUAL]]
        before = self.versions
        self.versions = {side: next(iter(shared or versions)) for side, versions in served.items() if versions}
        self._is_discovered, self.definition = True, None
        if self.rule and self.rule.has_definition and served[Side.HOST]:
            name = f"{served[Side.HOST][self.versions[Side.HOST]].plural}.{self.name.group}"
            self.definition = ObjectRef("apiextensions.k8s.io/", "CustomResourceDefinition", name=name)
        self._open_stores(has_moved=self.versions != before)

    def _open_stores(self, *, has_moved: bool) -> None:
        """The virtual objects of a stopped kind are watched too, to tell their tenant."""
        whole, before = ObjectRef(self.versions.get(Side.VIRTUAL, ""), self.name.kind), self._all_stores()
        self.stores = {Side.VIRTUAL: [], Side.HOST: []}
        if whole.api_version and self.has_virtual_side and (self._is_served or not self._is_absent_by_right):
            self._open(Side.VIRTUAL, replace(whole, label_selector=self._selector))
        for it in self._on_host if self._is_served else ():
            self._open(Side.HOST, replace(whole, namespace=it.namespace, label_selector=it.label_selector))
        for store in before:
            self._watches.release(store)
        self._on_change(self, [store for store in self._all_stores() if store not in before], has_moved)

    def _open(self, side: Side, scope: ObjectRef) -> None:
        self.stores[side].append(self._watches.open(side, scope))

    def _all_stores(self) -> list[Store]:
        return [*self.stores[Side.VIRTUAL], *self.stores[Side.HOST]]
