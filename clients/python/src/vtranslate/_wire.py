"""Converts between protobuf and the values of `_messages`, which have the same field names."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from ._errors import Error, from_item
from ._messages import Cluster, Direction, ObjectRef, Request
from ._objects import Object, ObjectLike, Objects, as_dict, each, encode, host_object_without_tokens
from .v1 import translator_pb2 as pb

T = TypeVar("T")


def one(obj: ObjectLike | None) -> pb.Object | None:
    return None if obj is None else pb.Object(json=encode(obj))


def many(objects: Objects) -> list[pb.Object]:
    return [pb.Object(json=encode(obj)) for obj in each(objects)]


def refs(names: Iterable[ObjectRef]) -> list[pb.ObjectRef]:
    return [pb.ObjectRef(**vars(name)) for name in names]


def cluster(facts: Cluster | None) -> pb.Cluster | None:
    return None if facts is None else pb.Cluster(**asdict(facts))


def request(item: Request, facts: pb.Cluster | None = None) -> pb.TranslateObjectRequest:
    from_host = item.direction is Direction.TO_VIRTUAL
    return pb.TranslateObjectRequest(
        object=of_host(item.object) if from_host else one(item.object),
        direction=pb.Direction.Name(item.direction.value),
        current=one(item.current) if from_host else of_host(item.current),
        related=many(item.related),
        cluster=facts,
        looked_up=refs(item.looked_up),
        explain=item.explain,
    )


def of_host(obj: ObjectLike | None) -> pb.Object | None:
    return None if obj is None else one(host_object_without_tokens(as_dict(obj)))


def read(cls: type[T], message: Message) -> T:
    """The dataclass `cls`, filled from the message as its annotations say."""
    annotation: Any = cls
    value: T = _reader(annotation)(message)
    return value


@cache
def _reader(annotation: Any) -> Callable[[Any], Any]:
    if annotation in (str, int, bool) or (isinstance(annotation, type) and issubclass(annotation, Enum)):
        return annotation  # type: ignore[no-any-return]
    if annotation is Error:
        return from_item
    if annotation == Object:
        return lambda message: json.loads(message.json) if isinstance(message, pb.Object) else MessageToDict(message)
    if get_origin(annotation) is Mapping:
        return dict
    if get_origin(annotation) is tuple:
        read_item = _reader(get_args(annotation)[0])
        return lambda items: tuple(map(read_item, items))
    fields = {name: _field_reader(name, hint) for name, hint in get_type_hints(annotation).items()}
    return lambda message: annotation(**{name: read_field(message) for name, read_field in fields.items()})


def _field_reader(name: str, annotation: Any) -> Callable[[Message], Any]:
    optional = isinstance(annotation, UnionType)
    read_value = _reader(get_args(annotation)[0] if optional else annotation)
    return lambda message: None if optional and not message.HasField(name) else read_value(getattr(message, name))
