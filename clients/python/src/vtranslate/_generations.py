"""Keeps a syncer from flapping between old and new rules while replicas disagree."""

import threading

import grpc

from ._errors import Error

ROLLBACK_AFTER = 300.0
"""Seconds of nothing but older answers, after which the rules were evidently rolled back. A rollout is shorter."""


class Generations:
    """Remembers the highest generation of the rules that has answered."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._highest: int | None = None
        self._only_older_since: float | None = None

    def admit(self, generation: int, now: float) -> None:
        """Raises a temporary error if an answer of this generation is to be discarded."""
        with self._lock:
            if self._highest is not None and generation < self._highest:
                if self._only_older_since is None:
                    self._only_older_since = now
                if now - self._only_older_since < ROLLBACK_AFTER:
                    message = (
                        f"the service answers from generation {generation} of the rules, after {self._highest}; "
                        "wait for the rollout to end, or raise the generation"
                    )
                    raise Error(grpc.StatusCode.UNAVAILABLE, message, "STALE_RULES")
            self._highest, self._only_older_since = generation, None
