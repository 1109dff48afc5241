"""Leader election on a Lease, by the rules of client-go, so that Go and Python syncers can stand by for each other.

The `kubernetes` package's own election takes no heed of the holder's `leaseDurationSeconds`, and never gives a lock up.
"""

import asyncio
import logging
import socket
import time
import uuid
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from typing import Any

from .._messages import ObjectRef
from .._needs import reason_of
from .._objects import Object, version_of
from ..kube import Kube
from ._tasks import Tasks

_LEASE = ObjectRef("coordination.k8s.io/v1", "Lease", "kube-system", "vtranslate-syncer")
_DURATION, _RENEW_DEADLINE, _RETRY_PERIOD = 15, 10.0, 2.0
log = logging.getLogger("vtranslate.syncer")


class LeaseLostError(Exception):
    """The syncer has stopped, because it could not renew its Lease."""


class Election:
    """One candidate. It trusts no other's clock: a Lease has run out once it was seen unchanged for its duration."""

    def __init__(self, virtual: Kube) -> None:
        self._virtual = virtual
        self._identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self._thread = ThreadPoolExecutor(1, "lease")  # It must not queue behind the workers.
        self._seen: Object | None = None
        self._seen_at = self._renewed_at = 0.0

    async def while_leading(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Does the work once the Lease is ours, and gives that up only after the work has ended."""
        log.info("attempting to acquire leader lease %s/%s", _LEASE.namespace, _LEASE.name)
        try:
            while await self._attempt(self._hold, None) is not True:  # noqa: ASYNC110
                await asyncio.sleep(_RETRY_PERIOD)
            log.info("acquired the lease as %s", self._identity)
            tasks = Tasks()
            tasks.spawn(self._renew())
            await tasks.run_until(work())
        finally:
            await self._attempt(self._release, _RETRY_PERIOD)
            self._thread.shutdown(wait=False, cancel_futures=True)

    async def _renew(self) -> None:
        while (left := self._renewed_at + _RENEW_DEADLINE - time.monotonic()) > _RETRY_PERIOD:
            await asyncio.sleep(_RETRY_PERIOD)
            if await self._attempt(self._hold, left - _RETRY_PERIOD) is False:
                break
        raise LeaseLostError("another syncer may hold the Lease now")

    async def _attempt(self, step: Callable[[], bool], seconds: float | None) -> bool | None:
        """None means that the API server has not said."""
        attempt = asyncio.get_running_loop().run_in_executor(self._thread, _logged, step)
        done, _ = await asyncio.wait([attempt], timeout=seconds)
        return attempt.result() if done else None

    def _hold(self) -> bool:
        """Takes or renews the Lease, unless another has it."""
        began, now = time.monotonic(), datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        lease = self._virtual.get(_LEASE)
        spec = (lease and lease.get("spec")) or {}
        if spec != self._seen:
            self._seen, self._seen_at = spec, time.monotonic()
        ours = {"holderIdentity": self._identity, "leaseDurationSeconds": _DURATION, "renewTime": now}
        if (holder := spec.get("holderIdentity")) != self._identity:
            if holder and time.monotonic() < self._seen_at + spec.get("leaseDurationSeconds", 0):
                return False
            ours |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", 0) + bool(lease)}
        if lease:
            self._virtual.patch(_LEASE, {"metadata": {"resourceVersion": version_of(lease)}, "spec": ours})
        else:
            self._virtual.create(_LEASE, {"metadata": {"name": _LEASE.name}, "spec": ours})
        self._renewed_at = began
        return True

    def _release(self) -> bool:
        lease = self._virtual.get(_LEASE) if self._renewed_at else None
        if lease and lease["spec"].get("holderIdentity") == self._identity:
            vacant = {"holderIdentity": "", "leaseDurationSeconds": 1}
            self._virtual.patch(_LEASE, {"metadata": {"resourceVersion": version_of(lease)}, "spec": vacant})
        return False


def _logged(step: Callable[[], bool]) -> bool | None:
    try:
        return step()
    except Exception as failure:
        log.warning("cannot update the lease: %s", reason_of(failure))
        return None
