"""Finds the mirrors that no watch would show: their rule may have gone while no syncer ran."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from .._messages import ObjectRef
from .._needs import reason_of
from ..kube import AsyncKube
from ._caches import CachedView
from ._keys import kind_of
from ._tasks import Pauses

T = TypeVar("T")
log = logging.getLogger("vtranslate.syncer")


async def sweep(virtual: AsyncKube, caches: CachedView, mirror_selector: str) -> None:
    """Lists each kind of the virtual cluster once, and has those watched that have mirrors."""
    one_at_a_time = asyncio.Lock()

    async def persist(what: str, attempt: Callable[[], Awaitable[T]]) -> T:
        pauses = Pauses()
        while True:
            try:
                async with one_at_a_time:
                    return await attempt()
            except Exception as failure:
                log.warning("cannot look for mirrors among %s: %s", what, reason_of(failure))
            await asyncio.sleep(pauses.next())

    async def sweep_kind(ref: ObjectRef) -> None:
        rule = kind.rule if (kind := caches.kinds.get(kind_of(ref))) else None
        if not rule or rule.objects.label_selector not in ("", mirror_selector):
            for mirror in await persist(ref.kind, partial(virtual.look_up, ref)):
                caches.follow_beyond_the_watch(mirror)

    async def sweep_group(group: str) -> None:
        served = await persist(f"the kinds of {group}", partial(virtual.discover, group))
        preferred = {it.kind: it.api_version for it in reversed(served) if it.can_be_watched}
        refs = (ObjectRef(version, kind, label_selector=mirror_selector) for kind, version in preferred.items())
        await asyncio.gather(*map(sweep_kind, refs))

    await asyncio.gather(*map(sweep_group, await persist("the API groups", virtual.groups)))
