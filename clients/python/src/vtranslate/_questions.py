"""What one call of `SyncObject` sends: both sides of an object, and what its look-ups find."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from . import _wire
from ._messages import LookUp, ObjectRef, Plan, Side, Summary, Write
from ._needs import narrow
from ._objects import Name, Object, Objects, dump, each, host_object_without_tokens, name_of
from .v1 import translator_pb2 as pb

Found: TypeAlias = Mapping[Name, bytes]
"""What a look-up finds: each object, trimmed, as JSON. It is never changed in place, so questions can share it."""


def found_among(look_up: LookUp, objects: Objects) -> Found:
    """Those of the objects that the look-up asks for."""
    need, found = look_up.objects, {}
    for obj in each(objects):
        namespace, name = name_of(obj)
        if need.name in ("", name) and (not namespace or need.namespace in ("", namespace)):
            for trimmed in narrow(need, host_object_without_tokens(obj) if look_up.side is Side.HOST else obj):
                found[namespace, name] = dump(trimmed, sort_keys=True)
    return found


def updated(look_up: LookUp, found: Found, name: Name, obj: Object | None) -> Found:
    """What the look-up finds once one object has changed or gone. That is `found` itself if it makes no difference."""
    now = found_among(look_up, obj or ())
    if now.get(name) == found.get(name):
        return found
    return {**found, **now} if now else {other: text for other, text in found.items() if other != name}


@dataclass(frozen=True, kw_only=True)
class Question:
    """One view of an object. With a `failure`, a look-up was denied."""

    virtual: Object | None = field(default=None, repr=False)
    host: Object | None = field(default=None, repr=False)
    confirmed: bool = False
    unused: bool = False
    found: Mapping[LookUp, Found] = field(default_factory=dict, repr=False)
    failure: Exception | None = field(default=None, compare=False)

    @property
    def gist(self) -> object:
        """Two questions with the same gist have the same answer, but for the versions in its writes."""
        tallies = {look_up: _tally(look_up, found) for look_up, found in self.found.items()}
        return _unversioned(self.virtual), _unversioned(self.host), self.unused, tallies

    def with_look_ups(self, look_ups: Iterable[LookUp]) -> "Question":
        """With just these look-ups. One that was not made has found nothing."""
        return replace(self, found={look_up: self.found.get(look_up, {}) for look_up in look_ups})

    def after(self, plan: Plan, write: Write, result: Object) -> "Question":
        """With the result of one of the plan's writes in the place of what it was before."""
        target, found = write.target.key, dict(self.found)
        for look_up in found:
            need = look_up.objects
            if (look_up.side, need.group, need.kind) == (write.side, target.group, target.kind):
                found[look_up] = updated(look_up, found[look_up], name_of(result), result)
        is_virtual = write.side is Side.VIRTUAL and plan.virtual_name and target == plan.virtual_name.key
        is_host = write.side is Side.HOST and plan.host_name and target == plan.host_name.key
        return replace(
            self, virtual=result if is_virtual else self.virtual, host=result if is_host else self.host, found=found
        )

    def request(self, subject: ObjectRef) -> pb.SyncObjectRequest:
        """The question on the wire."""
        return pb.SyncObjectRequest(
            subject=_wire.refs([subject])[0],
            virtual_object=_wire.one(self.virtual),
            host_object=_wire.of_host(self.host),
            confirmed=self.confirmed,
            unused=self.unused,
            look_ups=[_on_the_wire(look_up, found) for look_up, found in self.found.items()],
        )


def _tally(look_up: LookUp, found: Found) -> dict[bytes, int]:
    return dict.fromkeys(found.values(), 1) if look_up.summary is Summary.DISTINCT else Counter(found.values())


def _on_the_wire(look_up: LookUp, found: Found) -> pb.LookUp:
    tally = _tally(look_up, found)
    return pb.LookUp(
        side=pb.Side.Name(look_up.side.value),
        objects=_wire.refs([look_up.objects])[0],
        summary=pb.Summary.Name(look_up.summary.value),
        fresh=look_up.fresh,
        hosts_own=look_up.hosts_own,
        found=[pb.Object(json=text) for text in (found.values() if look_up.summary is Summary.UNSPECIFIED else tally)],
        counts=tally.values() if look_up.summary is Summary.COUNTED else (),
    )


def _unversioned(obj: Object | None) -> Object | None:
    return obj and obj | {"metadata": obj["metadata"] | {"resourceVersion": ""}}
