"""The two syncers: the same one, with and without an event loop of the caller's."""

import asyncio
import threading
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from .._clients import AsyncClient, Client
from .._messages import Plan, Side
from ..kube import AsyncKube, Kube
from ..v1 import translator_pb2 as pb
from ._engine import Engine
from ._status import Status
from ._tasks import Tasks

_THREADS_BESIDE_WORKERS = 8  # To poll the rules, to wait for `stop`, and for discovery.


class AsyncSyncer:
    """One tenant's syncer, for asyncio. It remembers nothing that a restart would miss."""

    def __init__(
        self,
        client: AsyncClient,
        *,
        virtual: AsyncKube,
        host: AsyncKube,
        workers: int = 8,
        leader_elect: bool = False,
        sweep_period: float = 600,
    ) -> None:
        """Prepares to sync the kinds that the service lists, and whatever their objects use or call for.

        Args:
            client: The service, for this tenant.
            virtual: The tenant's cluster.
            host: The host cluster.
            workers: How many objects are under way at once.
            leader_elect: Syncs only while holding the Lease `kube-system/vtranslate-syncer` in the virtual cluster.
            sweep_period: The most seconds between passes over all objects. There is one each minute in any case.
        """
        kubes = {Side.VIRTUAL: virtual, Side.HOST: host}
        self._engine = Engine(client.sync_object, client.get_tenant, kubes, workers, leader_elect, sweep_period)

    async def run(self) -> None:
        """Syncs until it is cancelled, or raises `LeaseLostError`. It waits out an outage, and deletes nothing."""
        await self._engine.run()

    def status(self) -> Status:
        """How it is doing. Any thread may call it."""
        return self._engine.status()


class Syncer:
    """One tenant's syncer, blocking. It takes the arguments of `AsyncSyncer`, in their blocking forms."""

    def __init__(
        self,
        client: Client,
        *,
        virtual: Kube,
        host: Kube,
        workers: int = 8,
        leader_elect: bool = False,
        sweep_period: float = 600,
    ) -> None:
        def call(request: pb.SyncObjectRequest) -> Awaitable[Plan]:
            return asyncio.to_thread(client.sync_object, request)

        get_tenant = partial(asyncio.to_thread, client.get_tenant)
        kubes = {Side.VIRTUAL: AsyncKube(virtual), Side.HOST: AsyncKube(host)}
        self._engine = Engine(call, get_tenant, kubes, workers, leader_elect, sweep_period)
        self._stopped = threading.Event()

    def run(self) -> None:
        """Syncs until `stop`, or raises `LeaseLostError`. It waits out an outage, and deletes nothing."""
        asyncio.run(self._run())

    def stop(self) -> None:
        """Makes `run` return. Any thread or signal handler may call it."""
        self._stopped.set()

    def status(self) -> Status:
        """How it is doing. Any thread may call it."""
        return self._engine.status()

    async def _run(self) -> None:
        threads = ThreadPoolExecutor(self._engine.workers + _THREADS_BESIDE_WORKERS)
        asyncio.get_running_loop().set_default_executor(threads)
        tasks = Tasks()
        tasks.spawn(self._engine.run())
        try:
            await tasks.run_until(asyncio.to_thread(self._stopped.wait))
        finally:
            self.stop()
