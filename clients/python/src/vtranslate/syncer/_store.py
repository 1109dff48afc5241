"""The cache of one watch."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import aclosing

from .._messages import ObjectRef, Side
from .._needs import is_lasting, reason_of
from .._objects import Name, Object, name_of, version_of
from .._selectors import selects
from .._shapes import drop
from ..kube import AsyncKube
from ._tasks import Pauses

log = logging.getLogger("vtranslate.syncer")


class Store:
    """What a watch has seen. Newer objects, from writes and live reads, lie over that until the watch catches up."""

    def __init__(
        self,
        side: Side,
        scope: ObjectRef,
        unread: Object,
        on_change: Callable[["Store", Name, Object | None, Object | None], None],
    ) -> None:
        self.side, self.scope = side, scope
        self.objects: dict[Name, Object] = {}
        self.arrived: dict[Name, float] = {}
        self.tried = asyncio.Event()
        self.failure: Exception | None = None  # Why the objects cannot be relied on.
        self._namespaces: dict[str, dict[str, Object]] = {}
        self._unread, self._on_change = unread, on_change
        self._position = 0
        self._gone: set[str] = set()  # The uids whose deletion the watch has yet to tell of.

    @property
    def listed(self) -> bool:
        """Whether it has the objects. An outage does not end that, and a refusal does."""
        return self.tried.is_set() and self.failure is None

    async def feed(self, kube: AsyncKube, on_state: Callable[["Store"], None]) -> None:
        """Lists and watches, for ever, and tells when that has begun to work or to fail."""

        def note(failure: Exception | None) -> None:
            is_news = not self.tried.is_set() or type(failure) is not type(self.failure)
            self.failure = failure
            self.tried.set()
            if is_news:
                on_state(self)

        pauses = Pauses()
        while True:
            try:
                async with aclosing(kube.watch(self.scope)) as events:
                    async for change, obj in events:
                        self.take(change, obj)
                        if change == "LIST":
                            note(None)
                        else:
                            pauses.reset()
            except LookupError as unserved:
                note(unserved)
                self.clear()
            except Exception as failure:
                log.warning("cannot watch the %s %s: %s", self.side.name.lower(), self.scope, reason_of(failure))
                if is_lasting(failure) or not self.listed:
                    note(failure)
            await asyncio.sleep(pauses.next())

    def within(self, namespace: str) -> Iterable[Object]:
        """The objects of a namespace and those that have none, or all."""
        if not namespace:
            return self.objects.values()
        return [obj for it in (namespace, "") for obj in self._namespaces.get(it, {}).values()]

    def clear(self) -> None:
        """Drops all objects."""
        for name, held in list(self.objects.items()):
            self._remove(name, _order(held))

    def take(self, change: str, obj: Object) -> None:
        """Takes in one event of `Kube.watch`."""
        position = _order(obj)
        if change == "LIST":
            for name in self.objects.keys() - map(name_of, obj["items"]):
                self._remove(name, position)
            self._gone &= {item["metadata"]["uid"] for item in obj["items"]}
            for item in obj["items"]:
                self._put(self.trim(item))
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
        scope, (namespace, name) = self.scope, name_of(obj)
        return scope.namespace in ("", namespace) and scope.name in ("", name) and selects(scope.label_selector, obj)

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
            self._namespaces.setdefault(name[0], {})[name[1]] = obj
            self._on_change(self, name, held, obj)

    def _remove(self, name: Name, position: int) -> None:
        if (held := self.objects.get(name)) and _order(held) <= position:
            del self.objects[name], self.arrived[name], self._namespaces[name[0]][name[1]]
            if not self._namespaces[name[0]]:
                del self._namespaces[name[0]]
            self._on_change(self, name, held, None)


def _order(obj: Object) -> int:
    """Within a kind, versions are rising numbers. Where they are not, only the watch changes the cache."""
    version = version_of(obj)
    return int(version) if version.isdecimal() else 0
