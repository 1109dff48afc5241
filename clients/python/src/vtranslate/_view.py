"""How an executor sees the two clusters."""

import time
from collections.abc import Collection, Mapping
from dataclasses import replace

from ._bridge import result_of
from ._messages import LookUp, ObjectRef, Side
from ._objects import Object
from ._questions import Found, found_among
from ._writes import Api

Sides = tuple[Object | None, Object | None]


class View:
    """Asks the API servers for everything. `CachedView` asks its caches first."""

    def __init__(self, apis: Mapping[Side, Api]) -> None:
        self.apis = apis

    def subject(self, key: ObjectRef) -> ObjectRef:
        """The key, in the version in which its kind is synced."""
        return key

    def has(self, side: Side, key: ObjectRef) -> bool:
        """Whether this side of the object is read and sent."""
        return True

    async def serves(self, key: ObjectRef) -> bool:
        """Whether the virtual cluster serves the kind of a key that `resolve` has given."""
        return True

    def cached(self, key: ObjectRef, host_name: ObjectRef | None) -> Sides | None:
        """The virtual object and the host's, if caches hold their kind."""
        return None

    def seen_at(self, key: ObjectRef) -> float:
        """When the virtual object, as it is now, was first seen."""
        return time.monotonic()

    async def get(self, side: Side, ref: ObjectRef) -> Object | None:
        """An object as its API server has it."""
        return await result_of(self.apis[side].get(ref))

    async def confirm(self, key: ObjectRef, host_name: ObjectRef | None) -> Sides:
        """Both sides as the API servers have them. A missing side was looked for after the other was seen."""
        subject = self.subject(key)

        async def read(side: Side, ref: ObjectRef | None) -> Object | None:
            if ref is None or not self.has(side, key):
                return None
            return await self.get(side, replace(ref, api_version=subject.api_version))

        virtual, host = await read(Side.VIRTUAL, key), await read(Side.HOST, host_name)
        if host is None and (stray := (self.cached(key, None) or (None, None))[1]):  # A copy under another name.
            host = await read(Side.HOST, ObjectRef.of(stray))
        if virtual is None and host is not None:  # Both may have been made between the two reads.
            virtual = await read(Side.VIRTUAL, key)
        return virtual, host

    def follow(self, key: ObjectRef, look_ups: Collection[LookUp]) -> None:
        """From now on, the object depends on these look-ups and no others."""

    async def find(self, look_up: LookUp, read_after: float | None) -> Found:
        """Makes a look-up. With `read_after`, the API server must have been asked since that time."""
        return found_among(look_up, await result_of(self.apis[look_up.side].look_up(look_up.objects)))

    def learn(self, side: Side, obj: Object) -> Object:
        """Takes in what an API server has returned, and gives it as the view will show it."""
        return obj

    async def resolve(self, ref: ObjectRef) -> ObjectRef | None:
        """The key of a virtual object. There may be none if the cluster does not serve its kind."""
        if not (resolve := getattr(self.apis[Side.VIRTUAL], "resolve", None)):
            return None if ref.api_version.endswith("/") else ref.key
        try:
            key: ObjectRef = await result_of(resolve(ref.key))
        except LookupError:
            return None
        return key
