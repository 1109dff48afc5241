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
from .._messages import Finding, ObjectRef, Plan, Revision, Severity
from .._needs import is_lasting, reason_of
from .._run import Outcome, Record
from ..v1 import translator_pb2 as pb
from ._caches import CachedView
from ._events import Reporter
from ._keys import count_down
from ._kinds import Kind
from ._queue import WorkQueue

_FIRST_RETRY, _SLOWEST_RETRY = 0.05, 15.0
# A rejection can end without an event on the object, as when a quota is raised.
_SLOWEST_RETRY_OF_A_REJECTION = 60.0
log = logging.getLogger("vtranslate.syncer")


class Keeper(Executor):
    """An executor that follows each sync up, be it the queue's or one that another object waits for."""

    def __init__(
        self,
        call: Callable[[pb.SyncObjectRequest], Awaitable[Plan]],
        caches: CachedView,
        queue: WorkQueue,
        reporter: Reporter,
        syncs: Counter[tuple[str, str]],
    ) -> None:
        super().__init__(call, caches, renews=True)
        self._caches, self._queue, self._reporter, self._syncs = caches, queue, reporter, syncs
        self._running: Counter[ObjectRef] = Counter()
        self._pauses: dict[ObjectRef, float] = {}

    async def handle(self, key: ObjectRef) -> None:
        """Syncs a woken object, if it is wanted."""
        record, kind = self.records.get(key), self._caches.kind(key)
        if not (self._caches.asks_for(key) or (record and any(record.sides))):
            if not self._running[key]:
                self._forget(key)
        elif not kind.is_running:
            await self._park(key, kind)
        else:
            with suppress(Exception):  # It has been logged, and will be tried again.
                await self.sync(key)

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
            count_down(self._running, key)

    def is_unused(self, key: ObjectRef) -> bool:
        return not self._caches.is_used(key)

    def relate(self, key: ObjectRef, record: Record) -> None:
        self._caches.used.set(key, record.uses)
        self._caches.mirrors.set(key, record.mirrors)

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

    def _pause(self, key: ObjectRef, record: Record, failure: Exception) -> None:
        if _is_refusal(failure) and failure is record.failure:
            # The service would say the same until something changes. The regular pass reads what no watch shows.
            log.warning("%s: refused: %s", key, failure)
            return
        log.warning("%s: will try again: %s", key, reason_of(failure))
        slowest = _SLOWEST_RETRY_OF_A_REJECTION if is_lasting(failure) else _SLOWEST_RETRY
        pause = self._pauses.get(key, slowest if _is_refusal(failure) else _FIRST_RETRY)
        self._pauses[key] = min(2 * pause, slowest)
        now = time.monotonic()
        record.due = record.due if now < record.due < now + pause else now + pause

    async def _follow_up(self, key: ObjectRef, record: Record, failure: Exception | None) -> None:
        result = "ok" if failure is None else "refused" if _is_refusal(failure) else "failed"
        self._syncs[key.kind, result] += 1
        self._queue.set_alarm(key, None if math.isinf(record.due) else record.due - time.monotonic())
        if failure is None or failure is record.failure:
            self._queue.wake(key)  # To follow the answer's look-ups, or to forget an object that is gone.
        about = record.sides[0]
        if about is None and key in self._caches.mirrors:  # A finding may say why it is missing.
            names = {"namespace": key.namespace, "name": key.name, "uid": ""}
            about = {"apiVersion": self._caches.subject(key).api_version, "kind": key.kind, "metadata": names}
        await self._reporter.report(key, about, record.findings, failure)

    async def _park(self, key: ObjectRef, kind: Kind) -> None:
        """The tenant must learn of it: a NetworkPolicy that is not synced protects nothing."""
        kind.parked.add(key)
        if kind.stoppage and kind.stoppage.cause != "unreachable":
            finding = Finding(code="kind-not-synced", severity=Severity.WARNING, path="", message=kind.stoppage.message)
            await self._reporter.report(key, self._caches.sides(key)[0], [finding], None)

    def _forget(self, key: ObjectRef) -> None:
        self.records.pop(key, None)
        self._pauses.pop(key, None)
        self.relate(key, Record())
        self._queue.set_alarm(key, None)
        self._caches.follow(key, ())
        self._caches.kind(key).parked.discard(key)
        self._reporter.forget(key)


def _is_refusal(failure: Exception) -> bool:
    return isinstance(failure, Error) and is_lasting(failure)
