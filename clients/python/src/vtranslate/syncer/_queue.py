"""The objects that are to be synced."""

import asyncio
from collections.abc import Awaitable, Callable

from .._messages import ObjectRef


class WorkQueue:
    """Holds each key once, and gives it to one worker at a time."""

    def __init__(self) -> None:
        self._ready: asyncio.Queue[ObjectRef] = asyncio.Queue()
        self._woken: set[ObjectRef] = set()
        self._busy: set[ObjectRef] = set()
        self._alarms: dict[ObjectRef, asyncio.TimerHandle] = {}

    @property
    def backlog(self) -> int:
        """How many keys wait for a worker."""
        return self._ready.qsize()

    def wake(self, key: ObjectRef) -> None:
        """Has the key worked on, once more if that is under way."""
        if key not in self._woken and key not in self._busy:
            self._ready.put_nowait(key)
        self._woken.add(key)

    def set_alarm(self, key: ObjectRef, seconds: float | None) -> None:
        """Replaces the time at which the key wakes by itself."""
        if alarm := self._alarms.pop(key, None):
            alarm.cancel()
        if seconds is not None:
            self._alarms[key] = asyncio.get_running_loop().call_later(seconds, self.wake, key)

    async def work(self, handle: Callable[[ObjectRef], Awaitable[None]]) -> None:
        """One worker's loop."""
        while True:
            key = await self._ready.get()
            self._woken.remove(key)
            self._busy.add(key)
            await handle(key)
            self._busy.remove(key)
            if key in self._woken:
                self._ready.put_nowait(key)
            await asyncio.sleep(0)  # A key that needs no call never waits, and the watches must go on.
