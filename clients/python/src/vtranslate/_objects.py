"""Turns the objects that callers have, dicts or the `kubernetes` package's models, into JSON."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, timezone
from typing import Any, Protocol, TypeAlias

Object: TypeAlias = dict[str, Any]
"""A Kubernetes object, as `json.loads` gives it."""


class Model(Protocol):
    """A model such as `V1Pod`, or an object from the dynamic client."""

    def to_dict(self) -> Any: ...


ObjectLike: TypeAlias = Mapping[str, Any] | Model
Objects: TypeAlias = ObjectLike | Iterable[ObjectLike]
Name: TypeAlias = tuple[str, str]

_TOKEN_PREFIX = "vcluster.loft.sh/token-"

# A model's class tells its kind but not its group, and an API server leaves both out of a list's items.
_KINDS = {
    "v1": "ConfigMap Endpoints Namespace Node PersistentVolume PersistentVolumeClaim Pod ReplicationController "
    "Secret Service ServiceAccount",
    "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
    "autoscaling/v1": "Scale",
    "batch/v1": "CronJob Job",
    "discovery.k8s.io/v1": "EndpointSlice",
    "networking.k8s.io/v1": "Ingress NetworkPolicy",
    "policy/v1": "PodDisruptionBudget",
    "resource.k8s.io/v1": "ResourceClaim ResourceClaimTemplate",
    "scheduling.k8s.io/v1": "PriorityClass",
    "storage.k8s.io/v1": "StorageClass",
}
_MODEL_TYPES = {
    f"V1{kind}": {"apiVersion": api_version, "kind": kind}
    for api_version, kinds in _KINDS.items()
    for kind in kinds.split()
} | {"CoreV1Event": {"apiVersion": "v1", "kind": "Event"}}


def as_dict(obj: ObjectLike) -> Object:
    """The object under Kubernetes' own field names. A dict is returned as it is."""
    if isinstance(obj, dict):
        return obj
    if not is_object(obj):
        raise TypeError(f"a Kubernetes object must be a dict or a model such as V1Pod, not {type(obj).__name__}")
    fields: Object = json.loads(dump(obj))
    return _MODEL_TYPES.get(type(obj).__name__, {}) | fields


def each(objects: Objects) -> Iterator[Object]:
    """Every object of one or many, with lists such as `PodList` opened and their items given their kind."""
    many: Any = [objects] if is_object(objects) else objects
    for obj in map(as_dict, many):
        kind = obj.get("kind")
        if not (isinstance(kind, str) and kind.endswith("List") and "items" in obj):
            yield obj
            continue
        of_items = {} if kind == "List" else {"apiVersion": obj.get("apiVersion"), "kind": kind.removesuffix("List")}
        yield from each(of_items | as_dict(item) for item in obj["items"] or ())


def encode(obj: ObjectLike) -> bytes:
    """The JSON to send. Pods' tokens are blanked: the service never needs them."""
    return dump(_without_tokens(as_dict(obj)))


def name_of(obj: Object) -> Name:
    """An object's namespace and name."""
    metadata = obj.get("metadata") or {}
    return metadata.get("namespace", ""), metadata.get("name", "")


def version_of(obj: Object) -> str:
    """An object's `resourceVersion`, or nothing."""
    return str((obj.get("metadata") or {}).get("resourceVersion", ""))


def tokens_of(host_object: Object) -> str:
    """The virtual pod whose tokens this host Secret holds, under the rule `pods.tokensInSecrets`, or nothing."""
    if host_object.get("kind") != "Secret" or not is_object(host_object.get("metadata")):
        return ""
    annotations = as_dict(host_object["metadata"]).get("annotations")
    return str(annotations.get("vtranslate/tokens-of", "")) if isinstance(annotations, Mapping) else ""


def host_object_without_tokens(obj: Object) -> Object:
    """A host pod or a token Secret, with its tokens blanked."""
    return obj | {"data": dict.fromkeys(obj.get("data") or (), "")} if tokens_of(obj) else _without_tokens(obj)


def _without_tokens(obj: Object) -> Object:
    if not is_object(obj.get("metadata")):
        return obj
    metadata = as_dict(obj["metadata"])
    annotations = metadata.get("annotations")
    if obj.get("kind", "Pod") != "Pod" or not isinstance(annotations, Mapping):
        return obj
    blanked = {key: "" if str(key).startswith(_TOKEN_PREFIX) else value for key, value in annotations.items()}
    return obj | {"metadata": metadata | {"annotations": blanked}}


def is_object(value: object) -> bool:
    """Whether this is one object, as opposed to a collection or a scalar."""
    return isinstance(value, Mapping) or hasattr(type(value), "to_dict")


def dump(value: object, *, sort_keys: bool = False) -> bytes:
    """JSON with no needless escape: they treble a text, and both the service and an API server stop at 3 MiB."""
    text = json.dumps(
        value, default=_simplify, separators=(",", ":"), allow_nan=False, ensure_ascii=False, sort_keys=sort_keys
    )
    return text.encode(errors="backslashreplace")  # Half a surrogate pair stays the escape that it was.


def _simplify(value: Any) -> object:
    """One level of what `json` cannot write by itself."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(type(value), "attribute_map"):  # A model's own to_dict gives Python's names: `node_name`.
        fields = ((name, getattr(value, attribute)) for attribute, name in value.attribute_map.items())
        return {name: field for name, field in fields if field is not None}
    if hasattr(type(value), "to_dict"):
        return value.to_dict()
    if isinstance(value, datetime):
        in_utc = value.astimezone(timezone.utc) if value.tzinfo else value
        return in_utc.replace(tzinfo=None).isoformat() + "Z"
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"a Kubernetes object cannot hold a {type(value).__name__}")
