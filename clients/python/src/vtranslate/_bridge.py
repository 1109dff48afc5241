"""Lets one body of code serve both the blocking client and the asyncio one.

The logic is written as coroutines that wait only through `result_of`. Under the blocking client every such value is
already there, so the coroutine never suspends and runs to its end without an event loop.
"""

import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ParamSpec, TypeAlias, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

MaybeAwaitable: TypeAlias = T | Awaitable[T]


async def result_of(value: MaybeAwaitable[T]) -> T:
    """What a function returned, be it blocking or asynchronous."""
    return await value if inspect.isawaitable(value) else value


def blocking(operation: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The blocking form of a coroutine function that never suspends."""

    @functools.wraps(operation)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        coroutine = operation(*args, **kwargs)
        try:
            coroutine.send(None)
        except StopIteration as finished:
            result: T = finished.value
            return result
        coroutine.close()
        raise TypeError("Client cannot wait for an asynchronous function: use AsyncClient")

    return run
