"""What the syncer's background tasks share."""

import asyncio
from collections.abc import Coroutine
from typing import Any

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 15.0


class Tasks:
    """Tasks that end together. `asyncio.TaskGroup` needs Python 3.11."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        self._decisive: asyncio.Queue[asyncio.Task[Any]] = asyncio.Queue()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Starts a task, which may return or be cancelled without harm to the others."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def run_until(self, last: Coroutine[Any, Any, Any]) -> None:
        """Returns when `last` does, and raises if any task does."""
        self.spawn(last).add_done_callback(self._decisive.put_nowait)
        try:
            (await self._decisive.get()).result()
        finally:
            while self._tasks:
                for task in self._tasks:
                    task.cancel()
                await asyncio.wait(self._tasks)

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.remove(task)
        if not task.cancelled() and task.exception():
            self._decisive.put_nowait(task)


class Pauses:
    """The growing pauses between attempts."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Makes the next one the shortest."""
        self._seconds = _FIRST_PAUSE

    def next(self) -> float:
        """The seconds to wait now."""
        seconds, self._seconds = self._seconds, min(2 * self._seconds, _LONGEST_PAUSE)
        return seconds
