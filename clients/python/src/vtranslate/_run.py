"""The work on one object: look, ask, sync what comes first, write, and again until the two sides agree."""

import asyncio
import math
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import TYPE_CHECKING

import grpc

from ._bridge import result_of
from ._errors import Error
from ._messages import Action, Finding, LookUp, ObjectRef, Plan, Side
from ._needs import is_lasting, reason_of
from ._objects import Object
from ._questions import Question
from ._steps import step_to
from ._view import Sides
from ._writes import Writer

if TYPE_CHECKING:
    from ._executor import Executor

_MAX_ROUNDS = 30
# What kept a look-up from being sent can end without any change that a watch would see.
_LOOK_UP_RETRY_SECONDS = 60


@dataclass(kw_only=True)
class Outcome:
    """What `sync` did and learned.

    Attributes:
        changed: Whether it changed the object, on either side.
        held: Whether `before_writes` held something back.
        findings: Those of all answers, each once.
        references: The virtual objects that this one uses. Keep them in sync too.
        mirrors: The read-only virtual copies of host objects that this one calls for. Likewise.
        again_after_seconds: When to sync again although nothing has changed. Zero means never.
    """

    changed: bool = False
    held: bool = False
    findings: list[Finding] = field(default_factory=list)
    references: set[ObjectRef] = field(default_factory=set)
    mirrors: set[ObjectRef] = field(default_factory=set)
    again_after_seconds: int = 0


@dataclass
class Record:
    """What is known of an object from its earlier runs."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    sides: Sides = field(default=(None, None), repr=False)
    host_name: ObjectRef | None = None
    look_ups: tuple[LookUp, ...] | None = None
    uses: frozenset[ObjectRef] = frozenset()
    mirrors: frozenset[ObjectRef] = frozenset()
    missed_at: float = 0  # When the API server was last asked for an object that no cache has.
    findings: list[Finding] = field(default_factory=list)
    # The revision and the gist of the question that needs no call until `due`, and the failure that it led to.
    answered: object = field(default=None, repr=False)
    failure: Exception | None = None
    due: float = math.inf


class _StartOverError(Exception):
    """A look-up that was taken over from an earlier answer has failed, and this answer may not even need it."""


class Run:
    """One sync of one object. It holds the object's lock except while it waits for others, so there is no deadlock."""

    def __init__(
        self, executor: "Executor", key: ObjectRef, record: Record, waiting: frozenset[ObjectRef], since: float | None
    ) -> None:
        self._executor, self._view, self._key, self._record = executor, executor.view, key, record
        self._waiting, self._since = waiting, since
        self._outcome = Outcome()
        self._confirming = False
        self._inherited_look_ups = True
        self._conflicted_at: float | None = None
        self._conflicted_on: Question | None = None
        # A plan whose writes wait, the question that it answers, and the sides that a prerequisite keeps shut.
        self._pending: tuple[Question, Plan] | None = None
        self._shut: dict[Side, Exception | None] = {}
        self._guarded_by: frozenset[ObjectRef] = frozenset()

    async def settle(self) -> Outcome:
        """Goes on until the two sides agree, or something fails."""
        for _ in range(_MAX_ROUNDS):
            async with self._record.lock, AsyncExitStack() as held:
                for guard in self._guards():
                    await held.enter_async_context(guard.lock)
                if await self._round():
                    self._outcome.references, self._outcome.mirrors = set(self._record.uses), set(self._record.mirrors)
                    return self._outcome
            if self._pending:
                await self._sync_first(self._pending[1])
        raise Error(grpc.StatusCode.ABORTED, f"{self._key} keeps changing; try again later", "UNSETTLED")

    def _guards(self) -> list[Record]:
        """Those that must not change until the pending writes are done: a budget could fall just before its pod."""
        keys = sorted(self._guarded_by) if self._pending else ()
        return [record for key in keys if (record := self._executor.records.get(key))]

    async def _round(self) -> bool:
        """Tells whether the run is over."""
        record, pending, self._pending = self._record, self._pending, None
        question = await self._look()
        if record.answered == (self._executor.revision, question.gist) and time.monotonic() < record.due:
            if record.failure:
                raise record.failure.with_traceback(None)
            return True
        if pending and pending[1].revision == self._executor.revision and _stands(pending[0], question):
            return await self._write(question, pending[1])

        record.answered, record.failure, record.due, self._shut = None, None, math.inf, {}
        try:
            plan = await self._ask(question)
        except _StartOverError:
            record.look_ups, self._inherited_look_ups = (), False
            return False
        except Exception as failure:
            if is_lasting(failure):
                record.answered, record.failure = (self._executor.revision, question.gist), failure
            raise
        record.host_name = plan.host_name or record.host_name
        if plan.confirm:
            self._confirming = True
            return False
        if plan.action is Action.PREVIEW and not question.found.keys() >= set(plan.look_ups):
            record.look_ups = tuple(dict.fromkeys((*question.found, *plan.look_ups)))
            return False

        await self._take_in(question, plan)
        if plan.first and plan.writes:
            record.look_ups = tuple(it for it in plan.look_ups if it in question.found or question.failure)
            self._pending = question.with_look_ups(it for it in plan.look_ups if it in question.found), plan
            return False
        return await self._write(question, plan)

    async def _look(self) -> Question:
        record, view = self._record, self._view
        unused = self._executor.is_unused(self._key)
        virtual, host, confirmed = await self._read_sides(unused)
        record.sides = virtual, host
        if record.look_ups is None:
            record.look_ups = () if host else self._executor.usual_look_ups.get(replace(self._key, name=""), ())
        self._inherited_look_ups &= bool(record.look_ups)
        view.follow(self._key, record.look_ups)
        found, denial = {}, None
        for look_up in record.look_ups:
            times = (self._since if look_up.fresh else None, self._conflicted_at if look_up.objects.name else None)
            try:
                found[look_up] = await view.find(look_up, max(filter(None, times), default=None))
            except Exception as failure:
                if not is_lasting(failure):
                    raise
                denial = failure
        return Question(virtual=virtual, host=host, confirmed=confirmed, unused=unused, found=found, failure=denial)

    async def _read_sides(self, unused: bool) -> tuple[Object | None, Object | None, bool]:
        record, view, key = self._record, self._view, self._key
        sides = view.cached(key, record.host_name)
        if sides and any(before and not now for before, now in zip(record.sides, sides, strict=True)):
            self._confirming = True
        if sides and not self._confirming:
            if self._since and not any(sides) and record.missed_at < self._since:  # Its cache may lag the waiter's.
                began, virtual = time.monotonic(), await view.get(Side.VIRTUAL, view.subject(key))
                record.missed_at = record.missed_at if virtual else began
                return virtual, None, False
            return *sides, False
        if record.host_name is None and view.has(Side.HOST, key):
            record.host_name = (await self._executor.ask(Question(unused=unused).request(view.subject(key)))).host_name
        return *await view.confirm(key, record.host_name), True

    async def _ask(self, question: Question) -> Plan:
        """Asks with the look-ups or, if they cannot be read or sent, what to do without them."""
        failure = question.failure
        if failure is None:
            try:
                return await self._executor.ask(question.request(self._view.subject(self._key)))
            except Error as refusal:
                if not (question.found and is_lasting(refusal)):
                    raise
                failure = refusal
        if self._inherited_look_ups:
            raise _StartOverError
        plan = await self._ask_despite(failure, question if question.failure else question.with_look_ups(()))
        if plan.action is Action.PREVIEW:
            raise failure
        again = min(plan.again_after_seconds or _LOOK_UP_RETRY_SECONDS, _LOOK_UP_RETRY_SECONDS)
        return replace(plan, look_ups=self._record.look_ups or (), again_after_seconds=again)

    async def _ask_despite(self, failure: Exception, question: Question) -> Plan:
        """One denied look-up must not take the others with it, or one import would stop the rest."""
        request = question.request(self._view.subject(self._key))
        request.look_up_failure = reason_of(failure)
        try:
            return await self._executor.ask(request)
        except Error as refusal:
            if not (question.found and is_lasting(refusal)):
                raise
        return await self._ask_despite(failure, question.with_look_ups(()))

    async def _take_in(self, question: Question, plan: Plan) -> None:
        record, outcome = self._record, self._outcome
        record.uses = await self._keys((*plan.after, *(it.object for it in plan.first if it.used)))
        record.mirrors = await self._keys(plan.mirrors)
        self._guarded_by = await self._keys(it.object for it in plan.first if not (it.used or it.optional))
        self._executor.relate(self._key, record)
        record.findings = outcome.findings = list(dict.fromkeys((*outcome.findings, *plan.findings)))
        record.due = time.monotonic() + (plan.again_after_seconds or math.inf)
        outcome.again_after_seconds = plan.again_after_seconds
        if plan.action is Action.CREATE:
            usual = tuple(look_up for look_up in plan.look_ups if look_up in question.found)
            self._executor.usual_look_ups[replace(self._key, name="")] = usual

    async def _keys(self, others: Iterable[ObjectRef]) -> frozenset[ObjectRef]:
        return frozenset([key for ref in others if (key := await self._view.resolve(ref))]) - {self._key}

    async def _sync_first(self, plan: Plan) -> None:
        waiting = self._waiting | {self._key}  # Two claims can name each other.
        since = max(self._since or 0, self._view.seen_at(self._key))
        sides = {write.side for write in plan.writes}
        for first in plan.first:
            if first.side not in sides or first.side in self._shut:
                continue
            try:
                key = await self._view.resolve(first.object)
                is_due = key and key not in waiting and await self._view.serves(key)
                if key and is_due and (await self._executor.sync(key, waiting, since)).held:
                    self._shut[first.side] = None
            except Exception as failure:
                if not (first.optional and is_lasting(failure)):
                    self._shut[first.side] = failure

    async def _write(self, question: Question, plan: Plan) -> bool:
        """Carries out a plan, and tells whether that ends the run."""
        await self._ask_the_caller(question, plan)
        self._record.look_ups = plan.look_ups
        before = after = question if question.failure else question.with_look_ups(plan.look_ups)
        writer, failures, stale = Writer(plan.writes, plan.tokens, self._view.apis), {}, False
        for index, write in enumerate(plan.writes):
            if write.side in self._shut or write.side in failures:
                continue
            try:
                if result := await writer.make(index):
                    after = after.after(plan, write, self._view.learn(write.side, result))
            except Exception as rejection:
                failures[write.side] = rejection
                stale |= _is_stale(rejection)
        if not self._view.has(Side.VIRTUAL, self._key):
            after = replace(after, virtual=None)
        self._outcome.changed |= writer.changed
        self._outcome.held |= None in self._shut.values()
        self._record.sides, self._confirming = (after.virtual, after.host), False

        if stale and question != self._conflicted_on:  # Reading again cures that, unless it shows the same objects.
            self._confirming, self._conflicted_on, self._conflicted_at = True, question, time.monotonic()
            return False
        failure = next(filter(None, (*failures.values(), *self._shut.values(), plan.refusal)), None)
        goes_on = writer.changed and not (plan.settles or failures or self._shut)
        if not self._shut:
            # What a failed plan did write must not wake it, or it would be tried again without a pause.
            self._record.answered = plan.revision, (before if goes_on else after).gist
            self._record.failure = failure
        if failure and not goes_on:
            raise failure
        return not goes_on

    async def _ask_the_caller(self, question: Question, plan: Plan) -> None:
        if before_writes := self._executor.before_writes:
            for side in dict.fromkeys(write.side for write in plan.writes):
                if side not in self._shut and not await result_of(before_writes(step_to(side, question, plan))):
                    self._shut[side] = None


def _stands(asked: Question, now: Question) -> bool:
    return (asked.virtual, asked.host, asked.gist) == (now.virtual, now.host, now.gist)


def _is_stale(failure: Exception) -> bool:
    """Not found is the answer to a patch of an object that has gone, and to a token for such a pod."""
    return getattr(failure, "status", None) in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND)
