"""The two syncers: the same one, with and without an event loop of the caller's."""

import asyncio
import itertools
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._clients import AsyncClient, Client
from .._errors import Error
from .._messages import Plan, Side, Tenant
from ..kube import AsyncKube, Kube
from ..v1 import translator_pb2 as pb
from ._caches import CachedView
from ._events import Reporter
from ._keeper import Keeper
from ._kinds import Kind
from ._queue import WorkQueue

# With the 15 seconds that it takes to be sure of a rollback, an idle syncer follows one within 20.
_POLL_SECONDS = 2.0
_POLLS_PER_FULL_PASS = 30  # For the kinds that are not watched.
log = logging.getLogger("vtranslate.syncer")


class AsyncSyncer:
    """One tenant's syncer, for asyncio. It remembers nothing that a restart would miss."""

    def __init__(
        self, client: AsyncClient, *, virtual: AsyncKube, host: AsyncKube, kinds: Iterable[Kind], workers: int = 8
    ) -> None:
        """Prepares to sync `kinds`, and whatever their objects use, with `workers` objects under way at once."""
        kubes = {Side.VIRTUAL: virtual, Side.HOST: host}
        self._loop = _Loop(client.sync_object, client.get_tenant, client._host_namespace, kubes, tuple(kinds), workers)

    async def run(self) -> None:
        """Syncs until it is cancelled. While the service or a cluster is away it waits, and deletes nothing."""
        await self._loop.run()


class Syncer:
    """One tenant's syncer, blocking. It takes the arguments of `AsyncSyncer`, in their blocking forms."""

    def __init__(self, client: Client, *, virtual: Kube, host: Kube, kinds: Iterable[Kind], workers: int = 8) -> None:
        def call(request: pb.SyncObjectRequest) -> Awaitable[Plan]:
            return asyncio.to_thread(client.sync_object, request)

        get_tenant = partial(asyncio.to_thread, client.get_tenant)
        kubes = {Side.VIRTUAL: AsyncKube(virtual), Side.HOST: AsyncKube(host)}
        self._loop = _Loop(call, get_tenant, client._host_namespace, kubes, tuple(kinds), workers)
        self._stopped = threading.Event()

    def run(self) -> None:
        """Syncs until `stop`. While the service or a cluster is away it waits, and deletes nothing."""
        asyncio.run(self._run())

    def stop(self) -> None:
        """Makes `run` return. Any thread may call it."""
        self._stopped.set()

    async def _run(self) -> None:
        # One thread for each worker, one to poll the rules, and one to wait for `stop`.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(self._loop.workers + 2))
        tasks = _Tasks()
        tasks.spawn(self._loop.run())
        try:
            await tasks.run_until(asyncio.to_thread(self._stopped.wait))
        finally:
            self.stop()


@dataclass(frozen=True)
class _Loop:
    call: Callable[[pb.SyncObjectRequest], Awaitable[Plan]]
    get_tenant: Callable[[], Awaitable[Tenant]]
    host_namespace: str
    kubes: Mapping[Side, AsyncKube]
    kinds: tuple[Kind, ...]
    workers: int

    def __post_init__(self) -> None:
        if self.workers < 1:
            raise ValueError(f"workers must be at least 1, not {self.workers}")

    async def run(self) -> None:
        while True:
            tasks = _Tasks()
            await tasks.run_until(self._sync_while_the_caches_fit(tasks))

    async def _sync_while_the_caches_fit(self, tasks: "_Tasks") -> None:
        """An upgraded service may read a field that the caches have dropped."""
        start, queue = await self._tenant(), WorkQueue()
        caches = CachedView(self.kubes, self.kinds, start, self.host_namespace, queue.wake, tasks.spawn)
        keeper = Keeper(self.call, caches, queue, Reporter(self.kubes[Side.VIRTUAL]))
        await caches.fill()
        log.info("the caches are filled; starting %d workers", self.workers)
        for _ in range(self.workers):
            tasks.spawn(queue.work(keeper.handle))
        for polls in itertools.count(1):
            await asyncio.sleep(_POLL_SECONDS)
            tenant = await self._tenant()
            if _cached_by(tenant) != _cached_by(start):
                return
            keeper.note(tenant.revision)
            if polls % _POLLS_PER_FULL_PASS == 0:
                keeper.wake_all()

    async def _tenant(self) -> Tenant:
        while True:
            try:
                return await self.get_tenant()
            except (Error, OSError, ValueError) as failure:  # The last two are a token file in mid-rotation.
                log.warning("will try again: %s", failure)
                await asyncio.sleep(_POLL_SECONDS)


def _cached_by(tenant: Tenant) -> object:
    return tenant.unread, tenant.label_selector, tenant.cluster_label_selector


class _Tasks:
    """Endless tasks that end together. `asyncio.TaskGroup` needs Python 3.11."""

    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[Any]] = []
        self._ended: asyncio.Queue[asyncio.Task[Any]] = asyncio.Queue()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        self._tasks.append(asyncio.create_task(work))
        self._tasks[-1].add_done_callback(self._ended.put_nowait)

    async def run_until(self, last: Coroutine[Any, Any, Any]) -> None:
        """Returns when `last` does, and raises if any task does."""
        self.spawn(last)
        try:
            (await self._ended.get()).result()
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
