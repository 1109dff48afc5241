"""A syncer's life: lead, learn what to watch, fill the caches, work, and follow the rules."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

from .._errors import Error
from .._messages import Plan, Side, Tenant
from ..kube import AsyncKube
from ..v1 import translator_pb2 as pb
from ._caches import CachedView
from ._events import Reporter
from ._keeper import Keeper
from ._lease import Election
from ._queue import WorkQueue
from ._status import Status
from ._sweep import sweep
from ._tasks import Tasks

# With the 15 seconds that it takes to be sure of a rollback, an idle syncer follows one within 20.
_POLL_SECONDS = 2.0
_RECHECK_SECONDS = 60.0  # For what no watch shows.
_REMINDER_SECONDS = 60.0
_STATUS_SECONDS, _LONGEST_SILENCE = 1.0, 60.0
log = logging.getLogger("vtranslate.syncer")


@dataclass
class Engine:
    """What both syncers run."""

    call: Callable[[pb.SyncObjectRequest], Awaitable[Plan]]
    get_tenant: Callable[[], Awaitable[Tenant]]
    kubes: Mapping[Side, AsyncKube]
    workers: int
    leader_elect: bool
    sweep_period: float

    def __post_init__(self) -> None:
        if self.workers < 1:
            raise ValueError(f"workers must be at least 1, not {self.workers}")
        if not self.sweep_period > 0:
            raise ValueError(f"sweep_period must be positive, not {self.sweep_period}")
        self._reporter = Reporter(self.kubes[Side.VIRTUAL])
        self._syncs: Counter[tuple[str, str]] = Counter()
        self._working: tuple[CachedView, WorkQueue] | None = None
        self._is_leading = self._hears_the_service = False
        self._status, self._status_at = Status(), time.monotonic()

    async def run(self) -> None:
        """Never returns."""
        tasks = Tasks()
        tasks.spawn(_every(_STATUS_SECONDS, self._note_status))
        virtual = self.kubes[Side.VIRTUAL]._kube
        await tasks.run_until(Election(virtual).while_leading(self._sync) if self.leader_elect else self._sync())

    def status(self) -> Status:
        """For any thread."""
        return replace(self._status, live=time.monotonic() - self._status_at < _LONGEST_SILENCE)

    def _note_status(self) -> None:
        ready = self._hears_the_service and bool(self._working) if self._is_leading else self.leader_elect
        status = Status(ready=ready, leading=self._is_leading, syncs=dict(self._syncs))
        if self._working:
            caches, queue = self._working
            watches = len(caches.watches.stores())
            status = replace(status, backlog=queue.backlog, watches=watches, stoppages=caches.stoppages())
        self._status, self._status_at = status, time.monotonic()

    def _remind(self) -> None:
        for stoppage in self._status.stoppages:
            log.error("a kind is stopped: %s", stoppage.message)

    async def _sync(self) -> None:
        self._is_leading = True
        try:
            while True:
                tasks = Tasks()
                await tasks.run_until(self._sync_while_the_caches_fit(tasks))
                log.info("what is to be watched has changed; filling the caches anew")
        finally:
            self._is_leading, self._working = False, None
            self._status = Status(syncs=dict(self._syncs))

    async def _sync_while_the_caches_fit(self, tasks: Tasks) -> None:
        """New rules have every object synced again anyway, so new kinds need no more than a fresh start."""
        start, queue = await self._tenant(), WorkQueue()
        caches = CachedView(self.kubes, start, queue.wake, tasks)
        keeper = Keeper(self.call, caches, queue, self._reporter, self._syncs)
        await caches.fill()
        log.info("the caches are filled; starting %d workers", self.workers)
        for _ in range(self.workers):
            tasks.spawn(queue.work(keeper.handle))
        tasks.spawn(sweep(self.kubes[Side.VIRTUAL], caches, start.mirror_selector))
        tasks.spawn(_every(_POLL_SECONDS, caches.watches.stop_the_idle))
        tasks.spawn(_every(_REMINDER_SECONDS, self._remind))
        tasks.spawn(_every(min(self.sweep_period, _RECHECK_SECONDS), keeper.wake_all))
        self._working = caches, queue
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            tenant = await self._tenant()
            if _cached_by(tenant) != _cached_by(start):
                return
            keeper.note(tenant.revision)

    async def _tenant(self) -> Tenant:
        while True:
            try:
                tenant, self._hears_the_service = await self.get_tenant(), True
                return tenant
            except (Error, OSError, ValueError) as failure:  # The last two are a token file in mid-rotation.
                self._hears_the_service = False
                log.warning("will try again: %s", failure)
                await asyncio.sleep(_POLL_SECONDS)


def _cached_by(tenant: Tenant) -> object:
    return tenant.kinds, tenant.mirror_selector, tenant.unread, tenant.label_selector, tenant.cluster_label_selector


async def _every(seconds: float, chore: Callable[[], None]) -> None:
    while True:
        await asyncio.sleep(seconds)
        chore()
