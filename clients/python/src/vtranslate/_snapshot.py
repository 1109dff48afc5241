"""Cuts a host's objects down to what `check_scheduling` reads."""

from ._objects import Object, Objects, each
from ._shapes import trim


def _whole(*names: str) -> Object:
    return dict.fromkeys(names)


_CONTAINER = _whole("name", "ports", "resources", "restartPolicy")
_CONTAINER_STATUS = _whole("name", "resources", "allocatedResources")

_SHAPES: dict[str, Object] = {
    "Namespace": {"metadata": _whole("name", "labels")},
    "Node": {
        "metadata": _whole("name", "labels"),
        "spec": _whole("unschedulable", "taints"),
        "status": _whole("allocatable", "capacity"),
    },
    "Pod": {
        "metadata": _whole("name", "namespace", "uid", "labels", "deletionTimestamp"),
        "spec": {
            **_whole("nodeName", "hostNetwork", "overhead", "resources"),
            "affinity": {"podAntiAffinity": _whole("requiredDuringSchedulingIgnoredDuringExecution")},
            "containers": _CONTAINER,
            "initContainers": _CONTAINER,
        },
        "status": {
            "phase": None,
            "conditions": _whole("type", "reason"),
            "containerStatuses": _CONTAINER_STATUS,
            "initContainerStatuses": _CONTAINER_STATUS,
        },
    },
}


def trim_snapshot(host: Objects) -> list[Object]:
    """The host's Nodes, Pods and Namespaces with only the fields that scheduling reads.

    No environment, command or annotation stays. Other kinds come back whole. `check_scheduling` trims by itself; use
    this to keep a snapshot small between calls. The result shares its values with the argument.
    """
    return [
        trim(obj, _whole("apiVersion", "kind") | _SHAPES[obj["kind"]]) if obj.get("kind") in _SHAPES else obj
        for obj in each(host)
    ]
