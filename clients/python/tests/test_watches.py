"""What `Kube` tells a syncer of a real cluster's kinds."""

import asyncio
import threading
from contextlib import aclosing

import pytest
from support import create, create_herd, eventually, make

from vtranslate import ObjectRef
from vtranslate.kube import AsyncKube, Resource


def test_an_object_is_not_gone_because_its_version_is(virtual, namespace):
    herd = create_herd(virtual, namespace, 1)
    assert virtual.discover(f"{herd.group}/") == [Resource(herd.api_version, "Herd", "herds", True)]
    assert f"{herd.group}/" in virtual.groups()
    assert virtual.get(ObjectRef(herd.api_version, "Herd", namespace, "absent")) is None

    definition = ObjectRef("apiextensions.k8s.io/v1", "CustomResourceDefinition", name=f"herds.{herd.group}")
    (old,) = virtual.get(definition)["spec"]["versions"]
    virtual.patch(definition, {"spec": {"versions": [old | {"served": False}, old | {"name": "v2", "storage": False}]}})
    with pytest.raises(LookupError):
        eventually(lambda: virtual.get(herd) is None)
    eventually(lambda: virtual.look_up(ObjectRef(f"{herd.group}/", "Herd", namespace, "web")))


def test_a_watch_of_one_name_shows_no_other_and_ends_at_once(virtual, namespace):
    async def watch():
        async with aclosing(AsyncKube(virtual).watch(ObjectRef("v1", "Secret", namespace, "wanted"))) as events:
            _, listed = await anext(events)
            for name in ("other", "wanted"):
                create(virtual, make("v1", "Secret", name, namespace))
            _, added = await anext(events)
            return listed["items"], added["metadata"]["name"]

    create(virtual, make("v1", "Secret", "earlier", namespace))
    assert asyncio.run(watch()) == ([], "wanted")
    eventually(lambda: not any(namespace in thread.name for thread in threading.enumerate()), seconds=20)
