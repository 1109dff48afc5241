"""Prepares what an answer needs, and tells a failure that will last from one that will pass."""

from collections.abc import Iterator
from http import HTTPStatus

import grpc

from ._errors import Error
from ._messages import ObjectRef
from ._objects import Object, Objects, as_dict, each
from ._selectors import matcher
from ._shapes import shape_of, trim

_REFUSALS = (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.RESOURCE_EXHAUSTED)
_DENIALS = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.FORBIDDEN,
    HTTPStatus.NOT_FOUND,
    HTTPStatus.METHOD_NOT_ALLOWED,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


def narrow(need: ObjectRef, found: Objects) -> Iterator[Object]:
    """Those that a need asks for, with the fields that it asks for."""
    selects, shape = matcher(need.label_selector), shape_of(need.fields) or None
    for obj in each(found):
        metadata = as_dict(obj.get("metadata") or {})
        if metadata.get("name", "").startswith(need.name_prefix) and selects(metadata.get("labels") or {}):
            yield trim(obj, shape)


def means_scale(need: ObjectRef) -> bool:
    """Whether a need may name a custom controller, which its `scale` subresource stands for."""
    return bool(need.uid) and need.api_version not in ("v1", "apps/v1")


def is_lasting(failure: Exception) -> bool:
    """Whether the service or a cluster has refused, and would do so again."""
    if isinstance(failure, Error):
        return (failure.code in _REFUSALS and not failure.temporary) or failure.reason == "UNRESOLVED_NEEDS"
    return getattr(failure, "status", None) in _DENIALS or type(failure) is LookupError


def reason_of(failure: Exception) -> str:
    """One line for a tenant. The `kubernetes` package's own text has headers and a traceback."""
    return str(failure.summary() if hasattr(failure, "summary") else failure)
