"""Keeps a syncer from flapping between old and new rules while replicas disagree."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import grpc

from ._errors import Error
from ._messages import Revision

# The rules count as rolled back once no replica has given the highest generation for ROLLBACK_AFTER seconds, in which
# at least ROLLBACK_PROBES new connections were answered, with no silence longer than LONGEST_SILENCE.
ROLLBACK_AFTER = 15.0
ROLLBACK_PROBES = 20
LONGEST_SILENCE = 5.0


@dataclass
class _Doubt:
    """An unbroken run of older answers."""

    since: float
    last_probe: float
    best: Revision
    probes: int = 0


class Generations:
    """Remembers the highest generation of the rules that has answered."""

    def __init__(self, on_change: Callable[[Revision], object] | None = None) -> None:
        self._on_change = on_change
        self._lock = threading.Lock()
        self._highest: Revision | None = None
        self._doubt: _Doubt | None = None

    @property
    def in_doubt(self) -> bool:
        """Whether the last answer was of an older generation."""
        return self._doubt is not None

    def admit(self, revision: Revision, now: float, *, is_probe: bool = False) -> None:
        """Raises a temporary error if the answer is to be discarded. A probe is an answer on a new connection."""
        with self._lock:
            before = self._highest or revision
            highest = self._highest = self._advance(before, revision, now, is_probe)
        if self._on_change and (highest.digest != before.digest or highest.generation < before.generation):
            self._on_change(highest)
        if revision.generation < highest.generation:
            message = (
                f"the service answers from generation {revision.generation} of the rules, after {highest.generation}; "
                f"wait for the rollout to end, or {ROLLBACK_AFTER:.0f} seconds after a rollback"
            )
            raise Error(grpc.StatusCode.UNAVAILABLE, message, "STALE_RULES")

    def _advance(self, highest: Revision, seen: Revision, now: float, is_probe: bool) -> Revision:
        if seen.generation >= highest.generation:
            self._doubt = None
            return seen
        if self._doubt is None or now - self._doubt.last_probe > LONGEST_SILENCE:
            self._doubt = _Doubt(since=now, last_probe=now, best=seen)
        doubt = self._doubt
        if seen.generation > doubt.best.generation:
            doubt.best = seen
        if is_probe:
            doubt.probes, doubt.last_probe = doubt.probes + 1, now
        if doubt.probes >= ROLLBACK_PROBES and now - doubt.since >= ROLLBACK_AFTER:
            self._doubt = None
            return doubt.best
        return highest
