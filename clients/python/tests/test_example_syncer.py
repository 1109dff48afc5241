"""examples/syncer.py, between two real control planes."""

import runpy
import subprocess
import sys
from contextlib import ExitStack

import pytest
from kubernetes.client.exceptions import ApiException
from support import CLUSTER, PACKAGE, budget, copy_of, create, deployment, eventually, make, pod

from vtranslate import Client, ObjectRef

SCRIPT = PACKAGE / "examples/syncer.py"
READY = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}


@pytest.fixture(autouse=True)
def _alone(virtual, host):
    """A syncer takes on all that it finds, so the pods of other tests go first."""
    for api_version, kind in (
        ("apps/v1", "Deployment"),
        ("apps/v1", "ReplicaSet"),
        ("policy/v1", "PodDisruptionBudget"),
        ("v1", "Pod"),
    ):
        for kube in (virtual, host):
            for obj in kube.find(ObjectRef(api_version, kind)):
                kube.delete(ObjectRef.of(obj), {"gracePeriodSeconds": 0})


@pytest.fixture
def syncer(service, virtual, host):
    """One that makes a pass when it is told to."""
    with Client(service.address, tenant="team-a/dev", cluster=CLUSTER, timeout=60) as client:
        yield runpy.run_path(SCRIPT)["Syncer"](client, virtual, host, "team-a")


def staying(kube, namespace):
    pods = kube.find(ObjectRef("v1", "Pod", namespace))
    return [ObjectRef.of(each) for each in pods if "deletionTimestamp" not in each["metadata"]]


def make_ready(host):
    for copy in staying(host, "team-a"):
        eventually(lambda copy=copy: host.get(copy)["spec"].get("nodeName"))
        host.patch(copy, READY, "status")


def evict(host, ref):
    try:
        host.create(ref, make("policy/v1", "Eviction", ref.name, ref.namespace), "eviction")
    except ApiException as refusal:
        if refusal.status != 429:
            raise
        return False
    return True


def test_a_budget_rises_before_pods_are_made_and_falls_after_they_go(syncer, virtual, host, namespace, monkeypatch):
    web = ObjectRef.of(create(virtual, deployment(2, namespace)))
    host_budget = copy_of(ObjectRef.of(create(virtual, budget(namespace))))
    seen = []

    def observed(write):
        def call(*args):
            result = write(*args)
            if current := host.get(host_budget):
                seen.append((current["spec"]["minAvailable"], len(staying(host, "team-a"))))
            return result

        return call

    for verb in ("create", "patch", "delete"):
        monkeypatch.setattr(host, verb, observed(getattr(host, verb)))
    for replicas in (2, 5, 2):
        virtual.patch(web, {"spec": {"replicas": replicas}})
        eventually(lambda goal=(replicas - 1, replicas): syncer.sync_all() or seen[-1:] == [goal])
        make_ready(host)

    assert (4, 2) in seen
    assert [(minimum, pods) for minimum, pods in seen if pods - minimum > 1] == []


def test_a_stuck_rollout_does_not_hold_a_budget_up(syncer, virtual, host, namespace):
    web = ObjectRef.of(create(virtual, deployment(3, namespace)))
    host_budget = copy_of(ObjectRef.of(create(virtual, budget(namespace))))
    eventually(lambda: syncer.sync_all() or len(staying(host, "team-a")) == 3)
    make_ready(host)
    virtual.patch(web, {"spec": {"template": {"metadata": {"annotations": {"never": "ready"}}}}})
    eventually(lambda: syncer.sync_all() or len(staying(host, "team-a")) == 4)
    assert host.get(host_budget)["spec"]["minAvailable"] == 2

    virtual.patch(web, {"spec": {"replicas": 2}})
    eventually(lambda: syncer.sync_all() or host.get(host_budget)["spec"]["minAvailable"] == 1)
    assert len(staying(host, "team-a")) == 3


def test_a_token_secret_goes_with_its_pod(syncer, virtual, host, namespace):
    web = ObjectRef.of(create(virtual, pod("web", namespace)))
    tokens = copy_of(ObjectRef("v1", "Secret", namespace, "web-sa-token"))
    syncer.sync_all()
    syncer.sync_all()
    assert host.get(tokens)
    virtual.delete(web, {"gracePeriodSeconds": 0})
    syncer.sync_all()
    assert host.get(tokens) is None


def test_an_evicted_pod_is_replaced(syncer, virtual, host, namespace):
    create(virtual, deployment(3, namespace))
    host_budget = copy_of(ObjectRef.of(create(virtual, budget(namespace))))
    eventually(lambda: syncer.sync_all() or len(staying(host, "team-a")) == 3)
    copies = staying(host, "team-a")
    make_ready(host)
    eventually(lambda: syncer.sync_all() or host.get(host_budget)["status"]["disruptionsAllowed"] == 1)

    assert [evict(host, copy) for copy in copies[:2]] == [True, False]
    evicted = ObjectRef.source_of(host.get(copies[0]))
    eventually(lambda: syncer.sync_all() or len(staying(host, "team-a")) == 3)
    assert evicted not in staying(virtual, namespace)


def test_the_command_waits_for_the_service_and_resumes_after_a_kill(serve, kubeconfigs, virtual, host, namespace):
    service = serve()
    command = [sys.executable, SCRIPT, "--server", service.address, "--tenant", "team-a/dev"]
    command += ["--virtual-kubeconfig", kubeconfigs["virtual"], "--host-kubeconfig", kubeconfigs["host"]]
    command += ["--dns-ip", CLUSTER.dns_ip, "--kubernetes-ip", CLUSTER.kubernetes_ip]
    secret, unused = (
        ObjectRef.of(create(virtual, make("v1", "Secret", name, namespace))) for name in ("pull", "unused")
    )
    web = ObjectRef.of(create(virtual, make("v1", "Service", "web", namespace, spec={"ports": [{"port": 80}]})))
    kept, dropped = (
        ObjectRef.of(create(virtual, pod(name, namespace, imagePullSecrets=[{"name": "pull"}]))) for name in "ab"
    )

    with ExitStack() as stack:

        def start():
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process

        first = start()
        eventually(lambda: all(virtual.get(ref)["spec"].get("nodeName") for ref in (kept, dropped)))
        uid = host.get(copy_of(kept))["metadata"]["uid"]
        first.kill()
        service.stop()
        virtual.delete(dropped, {"gracePeriodSeconds": 0})
        virtual.patch(secret, {"data": {"key": "eA=="}})

        assert "will try again: UNAVAILABLE" in start().stderr.readline()
        assert staying(host, "team-a") == [copy_of(kept), copy_of(dropped)]
        service.start()
        eventually(lambda: staying(host, "team-a") == [copy_of(kept)] and host.get(copy_of(secret)).get("data"))

    assert host.get(copy_of(kept))["metadata"]["uid"] == uid
    assert virtual.get(web)["spec"]["clusterIP"] == host.get(copy_of(web))["spec"]["clusterIP"]
    assert host.get(copy_of(unused)) is None
