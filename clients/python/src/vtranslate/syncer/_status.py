"""What a syncer tells its operator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Literal

from .._messages import ObjectRef, Side
from .._needs import reason_of

_Cause = Literal["forbidden", "not-served", "unreachable"]
_WAYS_OUT = {
    "forbidden": "; the syncer needs that permission, and `vtranslate rules rbac` prints those for the host",
    "not-served": "; it needs the kind's definition, in a version that both clusters serve",
}


@dataclass(frozen=True)
class Stoppage:
    """A kind that cannot be watched, such as `Certificate.cert-manager.io`. It ends by itself once its cause has."""

    kind: str
    cause: _Cause
    message: str


@dataclass(frozen=True, kw_only=True)
class Status:
    """A syncer as it was at most a second ago.

    Attributes:
        live: Whether its event loop has turned within the last minute.
        ready: Whether it has tried each kind's list and the service answers, or it stands by for the Lease.
        leading: Whether it syncs, and does not stand by.
        backlog: How many objects wait for a worker.
        watches: How many watches of the two API servers it has.
        syncs: How many syncs have called the service, by kind and result: `ok`, `refused` or `failed`.
        stoppages: The kinds that are stopped. One may have several causes.
    """

    live: bool = True
    ready: bool = False
    leading: bool = False
    backlog: int = 0
    watches: int = 0
    syncs: Mapping[tuple[str, str], int] = field(default_factory=dict)
    stoppages: frozenset[Stoppage] = frozenset()


def stoppage(ref: ObjectRef, side: Side, failure: Exception) -> Stoppage:
    """What a failure to watch a kind amounts to."""
    kind = ".".join(filter(None, (ref.kind, ref.group)))
    cause: _Cause = "unreachable"
    if isinstance(failure, LookupError):
        cause = "not-served"
    elif getattr(failure, "status", None) == HTTPStatus.FORBIDDEN:
        cause = "forbidden"
    cluster = "the host" if side is Side.HOST else "the virtual cluster"
    return Stoppage(
        kind, cause, f"{kind} cannot be watched in {cluster}: {reason_of(failure)}{_WAYS_OUT.get(cause, '')}"
    )
