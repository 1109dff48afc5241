"""Keeps a syncer from flapping between old and new rules while replicas disagree."""

import threading
from dataclasses import dataclass

import grpc

from ._errors import Error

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
    best: int
    probes: int = 0


class Generations:
    """Remembers the highest generation of the rules that has answered."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._highest: int | None = None
        self._doubt: _Doubt | None = None

    @property
    def in_doubt(self) -> bool:
        """Whether the last answer was of an older generation."""
        return self._doubt is not None

    def admit(self, generation: int, now: float, *, is_probe: bool = False) -> None:
        """Raises a temporary error if the answer is to be discarded. A probe is an answer on a new connection."""
        with self._lock:
            if self._highest is None or generation >= self._highest:
                self._highest, self._doubt = generation, None
                return
            if self._doubt is None or now - self._doubt.last_probe > LONGEST_SILENCE:
                self._doubt = _Doubt(since=now, last_probe=now, best=generation)
            doubt = self._doubt
            doubt.best = max(doubt.best, generation)
            if is_probe:
                doubt.probes, doubt.last_probe = doubt.probes + 1, now
            if doubt.probes >= ROLLBACK_PROBES and now - doubt.since >= ROLLBACK_AFTER:
                self._highest, self._doubt = doubt.best, None
            if generation < self._highest:
                message = (
                    f"the service answers from generation {generation} of the rules, after {self._highest}; "
                    f"wait for the rollout to end, or {ROLLBACK_AFTER:.0f} seconds after a rollback"
                )
                raise Error(grpc.StatusCode.UNAVAILABLE, message, "STALE_RULES")
