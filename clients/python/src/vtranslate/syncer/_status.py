"""What a syncer tells its operator."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Status:
    """A syncer at one moment.

    Attributes:
        ready: Whether it has filled its caches, or stands by for the Lease.
        backlog: How many objects wait for a worker.
        syncs: How many syncs have called the service, by kind and result: `ok`, `refused` or `failed`.
        faults: Why each listed kind is stopped, by its group and kind. It is empty for one that is not.
    """

    ready: bool = False
    backlog: int = 0
    syncs: Counter[tuple[str, str]] = field(default_factory=Counter)
    faults: dict[tuple[str, str], str] = field(default_factory=dict)
