"""A syncer's loop for one object: read both sides, ask in both directions, write, and again until nothing changes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, TypeAlias

import grpc

from ._bridge import MaybeAwaitable, result_of
from ._errors import Error
from ._messages import Answer, Direction, Finding, ObjectRef, Side, Verb, Write
from ._objects import Object
from ._writes import Api

if TYPE_CHECKING:
    from ._operations import Operations

_MAX_ROUNDS = 10


@dataclass(frozen=True, kw_only=True)
class Step:
    """An answer that has writes, and the two sides that it was given for."""

    virtual: Object | None = field(repr=False)
    host: Object | None = field(repr=False)
    direction: Direction
    answer: Answer


@dataclass(kw_only=True)
class Outcome:
    """What `sync` did and learned.

    Attributes:
        changed: Whether it changed the object, on either side.
        held: Whether `before_writes` held something back.
        findings: Those of all answers, each once.
        references: The virtual objects that this one uses. Keep them in sync too.
    """

    changed: bool = False
    held: bool = False
    findings: list[Finding] = field(default_factory=list)
    references: set[ObjectRef] = field(default_factory=set)


BeforeWrites: TypeAlias = Callable[[Step], MaybeAwaitable[bool]]


@dataclass(frozen=True)
class Run:
    """The work on one object."""

    client: "Operations[Any]"
    virtual: Api
    host: Api
    before_writes: BeforeWrites | None
    ref: ObjectRef
    waiting: frozenset[ObjectRef] = frozenset()  # For this one. Two claims can name each other.
    outcome: Outcome = field(default_factory=Outcome)

    async def settle(self) -> Outcome:
        host_ref = self.ref if self._is_node else (await self.client._host_names([self.ref]))[0]
        in_conflict = None
        for _ in range(_MAX_ROUNDS):
            sides = await self._read(host_ref)
            try:
                if not await self._round(*sides):
                    return self.outcome
            except Exception as failure:
                # Reading again cures a conflict, unless it shows the same objects.
                if not _is_conflict(failure) or sides == in_conflict:
                    raise
                in_conflict = sides
        raise Error(grpc.StatusCode.ABORTED, f"{self.ref} keeps changing; try again later", "UNSETTLED")

    @property
    def _is_node(self) -> bool:
        return (self.ref.api_version, self.ref.kind) == ("v1", "Node")

    async def _read(self, host_ref: ObjectRef) -> tuple[Object | None, Object | None]:
        virtual = await result_of(self.virtual.get(self.ref))
        host = await result_of(self.host.get(host_ref))
        if virtual is None and host is not None:  # Both may have been made between the two reads.
            virtual = await result_of(self.virtual.get(self.ref))
        return virtual, host

    async def _round(self, virtual: Object | None, host: Object | None) -> bool:
        """Tells whether both sides must be read again."""
        if virtual is None and host is None:
            return False
        if self._is_node:
            return await self._step(virtual, host, Direction.TO_VIRTUAL)
        if virtual is None or host is None:
            return await self._step(virtual, host, Direction.TO_HOST)
        try:
            if await self._step(virtual, host, Direction.TO_HOST):
                return True
        except Exception as failure:
            # A refused update must not keep the status from flowing back.
            if not (_is_conflict(failure) or (isinstance(failure, Error) and failure.temporary)):
                await self._step(virtual, host, Direction.TO_VIRTUAL)
            raise
        return await self._step(virtual, host, Direction.TO_VIRTUAL)

    async def _step(self, virtual: Object | None, host: Object | None, direction: Direction) -> bool:
        source, current = (virtual, host) if direction is Direction.TO_HOST else (host, virtual)
        answer = await self.client._translate(source, current=current, direction=direction, getter=self.virtual.look_up)
        references = {replace(reference.virtual_object, uid="") for reference in answer.references}
        self.outcome.references |= references
        self.outcome.findings += [finding for finding in answer.findings if finding not in self.outcome.findings]
        if not answer.writes:
            return False

        step = Step(virtual=virtual, host=host, direction=direction, answer=answer)
        if self.before_writes and not await result_of(self.before_writes(step)):
            self.outcome.held = True
            return False
        if any(map(_starts_using_references, answer.writes)):
            waiting = self.waiting | {self.ref}
            for ref in sorted(references - waiting):
                if (await replace(self, ref=ref, waiting=waiting, outcome=Outcome()).settle()).held:
                    self.outcome.held = True
                    return False
        changed = await self.client._apply(answer, virtual=self.virtual, host=self.host)
        self.outcome.changed |= changed
        return changed


def _is_conflict(failure: Exception) -> bool:
    return getattr(failure, "status", None) == HTTPStatus.CONFLICT


def _starts_using_references(write: Write) -> bool:
    """Leaves out a pod's status and its deletion, which no reference may hold up."""
    updates_host = write.verb is Verb.PATCH and write.side is Side.HOST and write.subresource != "status"
    return write.verb is Verb.CREATE or updates_host
