"""Keeps objects in step over time: which are wanted, when each is tried again, and when it is forgotten."""

import logging
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from .._errors import Error
from .._executor import Executor
from .._messages import ObjectRef, Plan, Revision
from .._needs import is_lasting, reason_of
from .._run import Outcome, Record
from ..v1 import translator_pb2 as pb
from ._caches import CachedView
from ._events import Reporter
from ._queue import WorkQueue

_FIRST_RETRY, _SLOWEST_RETRY = 0.05, 15.0
# A refusal can end without an event on the object, as when whatever had its host name goes away.
_SLOWEST_RETRY_OF_A_REFUSAL = 60.0
log = logging.getLogger("vtranslate.syncer")


class Keeper(Executor):
    """An executor that follows each sync up, be it the queue's or one that another object waits for."""

    def __init__(
        self,
        call: Callable[[pb.SyncObjectRequest], Awaitable[Plan]],
        caches: CachedView,
        queue: WorkQueue,
        reporter: Reporter,
    ) -> None:
        super().__init__(call, caches, renews=True)
        self._caches, self._queue, self._reporter = caches, queue, reporter
        self._running: Counter[ObjectRef] = Counter()
        self._uses: dict[ObjectRef, frozenset[ObjectRef]] = {}
        self._users: Counter[ObjectRef] = Counter()
        self._pauses: dict[ObjectRef, float] = {}

    async def handle(self, key: ObjectRef) -> None:
        """Syncs a woken object, if it is wanted."""
        if self._is_wanted(key):
            with suppress(Exception):  # It has been logged, and will be tried again.
                await self.sync(key)
        elif key in self.records and not self._running[key]:
            self._forget(key)

    async def sync(
        self, key: ObjectRef, waiting: frozenset[ObjectRef] = frozenset(), since: float | None = None
    ) -> Outcome:
        record = self.records.get(key) or self.records.setdefault(key, Record())
        self._running[key] += 1
        answered = record.answered
        try:
            outcome = await super().sync(key, waiting, since)
        except Exception as failure:
            if failure is not record.failure or record.answered is not answered:  # Else it is an old one, repeated.
                self._pause(key, record, failure)
                await self._follow_up(key, record, failure)
            raise
        else:
            if record.answered is not answered:
                self._pauses.pop(key, None)
                await self._follow_up(key, record, None)
            if outcome.changed:
                log.info("%s: synced", key)
            return outcome
        finally:
            _count_down(self._running, key)

    def note(self, revision: Revision) -> None:
        if self.revision not in (None, revision):
            log.info("the rules have changed: generation %d, digest %s", revision.generation, revision.digest)
            self.wake_all()
        super().note(revision)

    def wake_all(self) -> None:
        """Looks at every object again. One that is as it was, under the same rules, costs no call."""
        for key in self.records:
            self._queue.wake(key)
        self.usual_look_ups = {
            place: self.usual_look_ups[place]
            for place in {replace(key, name="") for key in self.records} & self.usual_look_ups.keys()
        }

    def _is_wanted(self, key: ObjectRef) -> bool:
        record = self.records.get(key)
        unfinished = record is not None and (any(record.sides) or record.answered is None or record.failure is not None)
        return unfinished or key in self._users or self._caches.asks_for(key)

    def _pause(self, key: ObjectRef, record: Record, failure: Exception) -> None:
        log.warning("%s: will try again: %s", key, reason_of(failure))
        slowest = _SLOWEST_RETRY_OF_A_REFUSAL if is_lasting(failure) else _SLOWEST_RETRY
        pause = self._pauses.get(key, slowest if isinstance(failure, Error) and is_lasting(failure) else _FIRST_RETRY)
        self._pauses[key] = min(2 * pause, slowest)
        now = time.monotonic()
        record.due = record.due if now < record.due < now + pause else now + pause

    async def _follow_up(self, key: ObjectRef, record: Record, failure: Exception | None) -> None:
        self._set_uses(key, record.uses)
        self._queue.set_alarm(key, None if math.isinf(record.due) else record.due - time.monotonic())
        if failure is None or failure is record.failure:
            self._queue.wake(key)  # To follow the answer's look-ups, or to forget an object that is gone.
        await self._reporter.report(key, record.sides[0], record.findings, failure)

    def _set_uses(self, key: ObjectRef, uses: frozenset[ObjectRef]) -> None:
        before = self._uses.pop(key, frozenset())
        if uses:
            self._uses[key] = uses
        for used in uses ^ before:
            if used in uses:
                self._users[used] += 1
            else:
                _count_down(self._users, used)
            if self._users[used] == (used in uses):  # It has got its first user, or lost its last.
                self._queue.wake(used)

    def _forget(self, key: ObjectRef) -> None:
        del self.records[key]
        self._set_uses(key, frozenset())
        self._queue.set_alarm(key, None)
        self._caches.follow(key, ())


def _count_down(counts: Counter[ObjectRef], key: ObjectRef) -> None:
    counts[key] -= 1
    if not counts[key]:
        del counts[key]
