"""What the `before_writes` of `sync` sees."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from ._bridge import MaybeAwaitable
from ._messages import Answer, Direction, Plan, Side
from ._objects import Object
from ._questions import Question


@dataclass(frozen=True, kw_only=True)
class Step:
    """The writes to one side, as an answer whose `object` is that side afterwards, and both sides as they are now."""

    virtual: Object | None = field(repr=False)
    host: Object | None = field(repr=False)
    direction: Direction
    answer: Answer


BeforeWrites: TypeAlias = Callable[[Step], MaybeAwaitable[bool]]


def step_to(side: Side, question: Question, plan: Plan) -> Step:
    """One side's share of a plan."""
    answer = Answer(
        object=plan.host_object if side is Side.HOST else plan.virtual_object,
        action=plan.action,
        writes=tuple(write for write in plan.writes if write.side is side),
        needs=(),
        references=(),
        tokens=tuple(token for token in plan.tokens if plan.writes[token.write].side is side),
        findings=plan.findings,
        changes=(),
        revision=plan.revision,
    )
    direction = Direction.TO_HOST if side is Side.HOST else Direction.TO_VIRTUAL
    return Step(virtual=question.virtual, host=question.host, direction=direction, answer=answer)
