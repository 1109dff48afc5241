import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import grpc

from vtranslate import Cluster, ObjectRef
from vtranslate.v1 import translator_pb2_grpc

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE.parents[1]
CLUSTER = Cluster(dns_ip="10.96.0.10", kubernetes_ip="10.96.0.20")
READY = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return value


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def make(api_version, kind, name, namespace="shop", labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": api_version, "kind": kind, "metadata": {k: v for k, v in metadata.items() if v}, **fields}


def pod(name="web", namespace="shop", **spec):
    containers = [{"name": "app", "image": "nginx"}]
    return make("v1", "Pod", name, namespace, {"app": "web"}, spec={"containers": containers, **spec})


def deployment(replicas, namespace="shop", **spec):
    template = {"metadata": {"labels": {"app": "web"}}, "spec": pod(**spec)["spec"]}
    fields = {"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    return make("apps/v1", "Deployment", "web", namespace, spec=fields)


def budget(namespace="shop"):
    spec = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}}
    return make("policy/v1", "PodDisruptionBudget", "web", namespace, spec=spec)


def node(name):
    room = {"cpu": "8", "memory": "32Gi", "pods": "500"}
    return make(
        "v1", "Node", name, None, {"kubernetes.io/hostname": name}, status={"allocatable": room, "capacity": room}
    )


def create(kube, obj):
    return kube.create(ObjectRef.of(obj), obj)


def define_herds(virtual, group):
    """A custom controller with a scale subresource."""
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}},
    }
    spec = {"group": group, "scope": "Namespaced", "names": {"plural": "herds", "kind": "Herd"}, "versions": [version]}
    create(virtual, make("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"herds.{group}", None, spec=spec))

    def is_served():
        with suppress(LookupError):
            return virtual.find(ObjectRef(f"{group}/", "Herd")) == []

    eventually(is_served)


def create_herd(virtual, namespace, size):
    """With one pod."""
    group = f"{namespace}.example.com"
    define_herds(virtual, group)
    herd = create(virtual, make(f"{group}/v1", "Herd", "web", namespace, spec={"size": size}))
    owner = {"apiVersion": herd["apiVersion"], "kind": "Herd", "name": "web", "uid": herd["metadata"]["uid"]}
    member = pod("web", namespace)
    member["metadata"]["ownerReferences"] = [owner | {"controller": True}]
    create(virtual, member)
    return ObjectRef.of(herd)


def copy_of(ref):
    """For the tenant team-a/dev."""
    return ObjectRef(ref.api_version, ref.kind, "team-a", f"{ref.name}-x-{ref.namespace}-x-dev")


class ScriptedService(translator_pb2_grpc.TranslatorServiceServicer):
    """Gives its replies in order, and the last one for ever. A reply is a message, or a function of the context."""

    def __init__(self, replies, credentials=None):
        self.replies, self.requests, self.metadata, self.times = list(replies), [], [], []
        self.server = grpc.server(ThreadPoolExecutor(2))
        translator_pb2_grpc.add_TranslatorServiceServicer_to_server(self, self.server)
        listen = partial(self.server.add_secure_port, server_credentials=credentials)
        self.address = f"127.0.0.1:{(listen if credentials else self.server.add_insecure_port)('127.0.0.1:0')}"

    def reply(self, request, context):
        self.requests.append(request)
        self.metadata.append(dict(context.invocation_metadata()))
        self.times.append(time.monotonic())
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        return reply(context) if callable(reply) else reply

    TranslateObject = BatchTranslateObjects = CheckScheduling = SyncObject = GetTenant = reply

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop(None).wait()
