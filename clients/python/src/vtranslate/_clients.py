"""The two clients: the same operations, with and without an event loop."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Sequence

import grpc

from ._bridge import blocking
from ._connection import Options, Work
from ._operations import Operations


class Client(Operations[grpc.Channel]):
    """A blocking client for one tenant. Threads may share it. Close it, or use it in a `with` block."""

    translate = blocking(Operations._translate)
    translate_batch = blocking(Operations._translate_batch)
    compute_budget = blocking(Operations._compute_budget)
    check_scheduling = blocking(Operations._check_scheduling)
    host_names = blocking(Operations._host_names)
    get_tenant = blocking(Operations._get_tenant)
    apply = blocking(Operations._apply)
    sync = blocking(Operations._sync)
    sync_object = blocking(Operations._sync_object)

    def close(self) -> None:
        """Closes the connections."""
        self._closed = True
        self._close(self._channel)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, address: str, credentials: grpc.ChannelCredentials | None, options: Options) -> grpc.Channel:
        if credentials is None:
            return grpc.insecure_channel(address, options)
        return grpc.secure_channel(address, credentials, options)

    def _sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def _close(self, channel: grpc.Channel) -> None:
        channel.close()

    def _spawn(self, work: Work) -> None:
        threading.Thread(target=blocking(work), name="vtranslate", daemon=True).start()


class AsyncClient(Operations[grpc.aio.Channel]):
    """An asyncio client for one tenant. Make it inside the running loop; close it, or use `async with`."""

    translate = Operations._translate
    translate_batch = Operations._translate_batch
    compute_budget = Operations._compute_budget
    check_scheduling = Operations._check_scheduling
    host_names = Operations._host_names
    get_tenant = Operations._get_tenant
    apply = Operations._apply
    sync = Operations._sync
    sync_object = Operations._sync_object

    _tasks: Sequence[asyncio.Task[None]] = ()

    async def close(self) -> None:
        """Closes the connections."""
        self._closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._close(self._channel)

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _open(self, address: str, credentials: grpc.ChannelCredentials | None, options: Options) -> grpc.aio.Channel:
        if credentials is None:
            return grpc.aio.insecure_channel(address, options)
        return grpc.aio.secure_channel(address, credentials, options)

    def _sleep(self, seconds: float) -> Awaitable[None]:
        return asyncio.sleep(seconds)

    def _close(self, channel: grpc.aio.Channel) -> Awaitable[None]:
        return channel.close(None)

    def _spawn(self, work: Work) -> None:
        self._tasks = [*(task for task in self._tasks if not task.done()), asyncio.create_task(work())]
