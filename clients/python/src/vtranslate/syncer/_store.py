"""The cache of one kind on one side."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import aclosing

from .._messages import ObjectRef
from .._needs import reason_of
from .._objects import Name, Object, name_of, version_of
from .._selectors import matcher
from .._shapes import drop
from ..kube import AsyncKube

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 15.0
log = logging.getLogger("vtranslate.syncer")


class Store:
    """What a watch has seen. Newer objects, from writes and live reads, lie over that until the watch catches up."""

    def __init__(
        self, scope: ObjectRef, unread: Object, on_change: Callable[[Name, Object | None, Object | None], None]
    ) -> None:
        self.scope = scope
        self.objects: dict[Name, Object] = {}
        self.arrived: dict[Name, float] = {}
        self.tried, self.listed = asyncio.Event(), asyncio.Event()
        self._unread, self._on_change = unread, on_change
        self._position = 0
        self._gone: set[str] = set()  # The uids whose deletion the watch has yet to tell of.

    async def feed(self, kube: AsyncKube) -> None:
        """Lists and watches, for ever."""
        pause = _FIRST_PAUSE
        while True:
            try:
                async with aclosing(kube.watch(self.scope)) as events:
                    async for change, obj in events:
                        self.take(change, obj)
                        pause = pause if change == "LIST" else _FIRST_PAUSE
            except Exception as failure:
                log.warning("cannot watch %s: %s", self.scope, reason_of(failure))
            self.tried.set()
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def take(self, change: str, obj: Object) -> None:
        """Takes in one event of `Kube.watch`."""
        position = _order(obj)
        if change == "LIST":
            for name in self.objects.keys() - map(name_of, obj["items"]):
                self._remove(name, position)
            self._gone &= {item["metadata"]["uid"] for item in obj["items"]}
            for item in obj["items"]:
                self._put(self.trim(item))
            self.listed.set()
            self.tried.set()
        elif change == "DELETED":
            self._gone.discard(obj["metadata"]["uid"])
            self._remove(name_of(obj), position)
        elif change != "BOOKMARK":
            self._put(self.trim(obj))
        self._position = position

    def trim(self, obj: Object) -> Object:
        """The object without the fields that no call reads."""
        trimmed: Object = drop(obj, self._unread)
        return trimmed

    def covers(self, obj: Object) -> bool:
        """Whether the watch tells of this object."""
        labels = obj["metadata"].get("labels") or {}
        return self.scope.namespace in ("", name_of(obj)[0]) and matcher(self.scope.label_selector)(labels)

    def lay_over(self, obj: Object) -> None:
        """Takes in a trimmed object from an API server, unless the watch is past it: it may be deleted by now."""
        if self.covers(obj) and _order(obj) > self._position:
            self._put(obj)

    def forget(self, obj: Object) -> None:
        """Takes in that an API server no longer has this cached object."""
        name, uid = name_of(obj), obj["metadata"]["uid"]
        if (held := self.objects.get(name)) and held["metadata"]["uid"] == uid:
            self._gone.add(uid)
            self._remove(name, _order(held))

    def _put(self, obj: Object) -> None:
        name = name_of(obj)
        held = self.objects.get(name)
        is_news = held is None or (version_of(obj) != version_of(held) and _order(obj) >= _order(held))
        if is_news and obj["metadata"]["uid"] not in self._gone:
            self.objects[name], self.arrived[name] = obj, time.monotonic()
            self._on_change(name, held, obj)

    def _remove(self, name: Name, position: int) -> None:
        if (held := self.objects.get(name)) and _order(held) <= position:
            del self.objects[name], self.arrived[name]
            self._on_change(name, held, None)


def _order(obj: Object) -> int:
    """Within a kind, versions are rising numbers. Where they are not, only the watch changes the cache."""
    version = version_of(obj)
    return int(version) if version.isdecimal() else 0
