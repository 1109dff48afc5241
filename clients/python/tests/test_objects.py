"""Dicts, models and lists on their way to JSON, and the messages' agreement with the proto."""

import dataclasses
import json
from datetime import datetime, timedelta, timezone
from enum import Enum
from types import MappingProxyType

import pytest
from kubernetes import client as k8s
from kubernetes.dynamic import ResourceInstance
from support import make, pod

import vtranslate
from vtranslate import ObjectRef, trim_snapshot
from vtranslate._objects import _MODEL_TYPES, each, encode
from vtranslate.v1 import translator_pb2 as pb


def test_a_model_is_written_under_kubernetes_names():
    probe = k8s.V1Probe(_exec=k8s.V1ExecAction(command=["true"]))
    created = datetime(2026, 1, 1, 2, 0, tzinfo=timezone(timedelta(hours=2)))
    model = k8s.V1Pod(
        metadata=k8s.V1ObjectMeta(name="web", creation_timestamp=created),
        spec=k8s.V1PodSpec(host_ipc=False, containers=[k8s.V1Container(name="app", liveness_probe=probe)]),
    )
    assert json.loads(encode(model)) == {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "web", "creationTimestamp": "2026-01-01T00:00:00Z"},
        "spec": {"hostIPC": False, "containers": [{"name": "app", "livenessProbe": {"exec": {"command": ["true"]}}}]},
    }


def test_the_kinds_that_are_filled_in_are_models_of_the_package():
    stable_in_every_supported_release = {name for name in _MODEL_TYPES if "ResourceClaim" not in name}
    assert [name for name in stable_in_every_supported_release if not hasattr(k8s, name)] == []


@pytest.mark.parametrize(
    "wrap", [MappingProxyType, lambda obj: ResourceInstance(None, obj)], ids=["mapping", "dynamic"]
)
def test_other_holders_of_an_object(wrap):
    assert json.loads(encode(wrap(pod()))) == pod()


def test_a_model_inside_a_dict_has_its_tokens_blanked():
    metadata = k8s.V1ObjectMeta(annotations={"vcluster.loft.sh/token-abcdefgh": "s3cret"})
    assert json.loads(encode({"kind": "Pod", "metadata": metadata}))["metadata"] == {
        "annotations": {"vcluster.loft.sh/token-abcdefgh": ""}
    }


def test_lists_are_opened_and_their_items_get_their_kind():
    bare = {"metadata": {"name": "web", "namespace": "shop"}}
    from_api = {"apiVersion": "apps/v1", "kind": "ReplicaSetList", "items": [bare]}
    from_kubectl = {"apiVersion": "v1", "kind": "List", "items": [pod()]}
    model = k8s.V1NodeList(api_version="v1", kind="NodeList", items=[k8s.V1Node(metadata=k8s.V1ObjectMeta(name="a"))])
    no_list = make("example.com/v1", "AllowList", "web")

    assert [str(ObjectRef.of(obj)) for obj in each([from_api, from_kubectl, model, no_list])] == [
        "ReplicaSet shop/web",
        "Pod shop/web",
        "Node a",
        "AllowList shop/web",
    ]
    assert list(each(model)) == list(each(model.items))
    assert list(each(pod())) == [pod()]


@pytest.mark.parametrize("wrong", ["kind: Pod", b"{}", [pod()], {"spec": {1, 2}}])
def test_what_is_no_object_is_refused(wrong):
    with pytest.raises(TypeError, match="a Kubernetes object"):
        encode(wrong)


def test_a_snapshot_keeps_only_what_scheduling_reads():
    running = pod(nodeName="a") | {"status": {"phase": "Running", "podIP": "10.0.0.1"}}
    running["metadata"]["annotations"] = {"note": "private"}
    running["spec"]["containers"][0] |= {"env": [{"name": "PASSWORD"}], "resources": {"requests": {"cpu": "1"}}}
    assert trim_snapshot([running]) == [
        pod(nodeName="a", containers=[{"name": "app", "resources": {"requests": {"cpu": "1"}}}])
        | {"status": {"phase": "Running"}}
    ]


ONLY_SENT = {"found", "counts"}
RESPONSES = {
    "Answer": "TranslateObjectResponse",
    "Budget": "ComputePdbBudgetResponse",
    "Plan": "SyncObjectResponse",
    "Scheduling": "CheckSchedulingResponse",
    "Tenant": "GetTenantResponse",
}


@pytest.mark.parametrize("name", sorted(RESPONSES.keys() | set(vtranslate.__all__) & set(dir(pb)) - {"Object"}))
def test_a_value_has_all_that_its_message_has(name):
    ours, theirs = getattr(vtranslate, name), getattr(pb, RESPONSES.get(name, name))
    if issubclass(ours, Enum):
        assert {f"{name.upper()}_{member.name}": member.value for member in ours} == dict(theirs.items())
    else:
        assert {field.name for field in dataclasses.fields(ours)} == set(theirs.DESCRIPTOR.fields_by_name) - ONLY_SENT
