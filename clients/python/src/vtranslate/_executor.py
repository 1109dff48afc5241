"""Remembers, for each object, what was last sent and answered, and starts the runs that bring it into step."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from ._messages import LookUp, ObjectRef, Plan, Revision
from ._run import Outcome, Record, Run
from ._steps import BeforeWrites
from ._view import View
from .v1 import translator_pb2 as pb


@dataclass
class Executor:
    """Does what `SyncObject` says. It has no rule about any kind."""

    call: Callable[[pb.SyncObjectRequest], Awaitable[Plan]]
    view: View
    before_writes: BeforeWrites | None = None
    renews: bool = False
    revision: Revision | None = None
    records: dict[ObjectRef, Record] = field(default_factory=dict)
    # The look-ups of the last new object of each kind and namespace. They spare the next one a preview.
    usual_look_ups: dict[ObjectRef, tuple[LookUp, ...]] = field(default_factory=dict)
    _only_mirrored: set[ObjectRef] = field(default_factory=set)

    async def sync(
        self, key: ObjectRef, waiting: frozenset[ObjectRef] = frozenset(), since: float | None = None
    ) -> Outcome:
        """Syncs one object, for those that are `waiting` for it, of which the last was read at the time `since`."""
        record = self.records.get(key) or self.records.setdefault(key, Record())
        return await Run(self, key, record, waiting, since).settle()

    async def sync_with_references(self, key: ObjectRef) -> Outcome:
        """Syncs an object and then all that it uses and its mirrors, each once."""
        outcome = await self.sync(key)
        if not outcome.held:
            for other in (*sorted(outcome.references), *sorted(outcome.mirrors)):
                if other not in self.records:
                    self._only_mirrored |= {other} - outcome.references
                    await self.sync_with_references(other)
        return outcome

    def is_unused(self, key: ObjectRef) -> bool:
        """Whether no object uses this one. One that a caller names counts as used."""
        return key in self._only_mirrored

    def relate(self, key: ObjectRef, record: Record) -> None:
        """Takes in what an answer says that the object uses and calls for."""
        self._only_mirrored -= record.uses

    async def ask(self, request: pb.SyncObjectRequest) -> Plan:
        """Calls the service."""
        request.now = int(time.time()) if self.renews else 0
        request.with_objects = self.before_writes is not None
        plan = await self.call(request)
        self.note(plan.revision)
        return plan

    def note(self, revision: Revision) -> None:
        """Takes in the revision of an answer. Those under any other no longer stand."""
        self.revision = revision
