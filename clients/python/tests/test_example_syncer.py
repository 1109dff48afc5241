"""The syncers and examples/syncer.py, between two real control planes."""

import asyncio
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from types import SimpleNamespace

import pytest
from kubernetes.client.exceptions import ApiException
from support import CLUSTER, PACKAGE, READY, budget, copy_of, create, create_herd, deployment, eventually, make, pod

from vtranslate import AsyncClient, Client, ObjectRef, _executor
from vtranslate.kube import AsyncKube
from vtranslate.syncer import AsyncSyncer, Syncer

SCRIPT = PACKAGE / "examples/syncer.py"
SETTINGS = {"tenant": "team-a/dev", "cluster": CLUSTER, "timeout": 60}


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


@contextmanager
def blocking_syncer(address, virtual, host):
    with Client(address, **SETTINGS) as client:
        syncer = Syncer(client, virtual=virtual, host=host)
        thread = threading.Thread(target=syncer.run)
        thread.start()
        try:
            yield
        finally:
            syncer.stop()
            thread.join()


@contextmanager
def asyncio_syncer(address, virtual, host):
    async def run():
        async with AsyncClient(address, **SETTINGS) as client:
            with suppress(asyncio.CancelledError):
                await AsyncSyncer(client, virtual=AsyncKube(virtual), host=AsyncKube(host)).run()

    loop = asyncio.new_event_loop()
    task = loop.create_task(run())
    thread = threading.Thread(target=loop.run_until_complete, args=[task])
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        loop.close()


@pytest.fixture
def calls(monkeypatch):
    """Every request of `SyncObject`."""
    requests, ask = [], _executor.Executor.ask
    monkeypatch.setattr(_executor.Executor, "ask", lambda self, request: requests.append(request) or ask(self, request))
    return requests


@pytest.fixture
def syncing(service, virtual, host, calls):
    with blocking_syncer(service.address, virtual, host):
        yield


def await_quiet(calls):
    def is_quiet():
        before = len(calls)
        time.sleep(1)
        return len(calls) == before

    eventually(is_quiet)
    calls.clear()


def await_copies(host, count):
    eventually(lambda: len(staying(host, "team-a")) == count)


def await_minimum(host, ref, minimum):
    eventually(lambda: (copy := host.get(copy_of(ref))) and copy["spec"]["minAvailable"] == minimum)


def reasons(virtual, namespace):
    events = virtual.find(ObjectRef("v1", "Event", namespace))
    return sorted(event["reason"] for event in events if event["source"].get("component") == "vtranslate-syncer")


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


@pytest.mark.parametrize("syncer", [blocking_syncer, asyncio_syncer])
def test_a_budget_rises_before_pods_are_made_and_falls_after_they_go(
    syncer, service, virtual, host, namespace, monkeypatch
):
    web, pdb = (ObjectRef.of(create(virtual, obj)) for obj in (deployment(2, namespace), budget(namespace)))
    seen, one_at_a_time = [], threading.Lock()

    def observed(write):
        def call(*args):
            with one_at_a_time:
                result = write(*args)
                if current := host.get(copy_of(pdb)):
                    seen.append((current["spec"]["minAvailable"], len(staying(host, "team-a"))))
                return result

        return call

    for verb in ("create", "patch", "delete"):
        monkeypatch.setattr(host, verb, observed(getattr(host, verb)))
    with syncer(service.address, virtual, host):
        for replicas in (2, 5, 2):
            virtual.patch(web, {"spec": {"replicas": replicas}})
            eventually(lambda goal=(replicas - 1, replicas): seen[-1:] == [goal])
            make_ready(host)

    assert (4, 2) in seen
    assert [(minimum, pods) for minimum, pods in seen if pods - minimum > 1] == []


@pytest.mark.usefixtures("syncing")
def test_a_stuck_rollout_does_not_hold_a_budget_up(virtual, host, namespace):
    web, pdb = (ObjectRef.of(create(virtual, obj)) for obj in (deployment(3, namespace), budget(namespace)))
    await_copies(host, 3)
    make_ready(host)
    virtual.patch(web, {"spec": {"template": {"metadata": {"annotations": {"never": "ready"}}}}})
    await_copies(host, 4)
    await_minimum(host, pdb, 2)

    virtual.patch(web, {"spec": {"replicas": 2}})
    await_minimum(host, pdb, 1)
    await_copies(host, 3)


@pytest.mark.usefixtures("syncing")
def test_a_budget_follows_a_custom_controllers_scale(virtual, host, namespace):
    herd, pdb = create_herd(virtual, namespace, 5), ObjectRef.of(create(virtual, budget(namespace)))
    await_minimum(host, pdb, 4)
    virtual.patch(herd, {"spec": {"size": 8}})
    await_minimum(host, pdb, 7)


@pytest.mark.usefixtures("syncing")
def test_an_evicted_pod_is_replaced(virtual, host, namespace):
    create(virtual, deployment(3, namespace))
    host_budget = copy_of(ObjectRef.of(create(virtual, budget(namespace))))
    await_copies(host, 3)
    copies = staying(host, "team-a")
    make_ready(host)
    eventually(lambda: (copy := host.get(host_budget)) and copy["status"]["disruptionsAllowed"] == 1)

    assert [evict(host, copy) for copy in copies[:2]] == [True, False]
    await_copies(host, 3)
    assert ObjectRef.source_of(host.get(copies[0])) not in staying(virtual, namespace)


def test_tokens_are_renewed_across_a_restart_and_go_with_their_pod(service, virtual, host, namespace, monkeypatch):
    source = {"serviceAccountToken": {"path": "token", "expirationSeconds": 600}}
    volumes = [{"name": "token", "projected": {"sources": [source]}}]
    web = ObjectRef.of(create(virtual, pod("web", namespace, volumes=volumes, automountServiceAccountToken=False)))
    tokens = copy_of(ObjectRef("v1", "Secret", namespace, "web-sa-token"))
    with blocking_syncer(service.address, virtual, host):
        eventually(lambda: virtual.get(web)["spec"].get("nodeName"))
    first = host.get(tokens)

    # The second syncer's clock starts a little before the renewal is due.
    issued = datetime.fromisoformat(first["metadata"]["annotations"]["vtranslate/issued-at"].replace("Z", "+00:00"))
    ahead = issued.timestamp() + 477 - time.time()
    monkeypatch.setattr(_executor, "time", SimpleNamespace(time=lambda: time.time() + ahead))
    with blocking_syncer(service.address, virtual, host):
        eventually(lambda: host.get(tokens)["data"] != first["data"], seconds=50)
        assert host.get(tokens)["metadata"]["uid"] == first["metadata"]["uid"]
        # With no grace, a syncer that sees the pod terminate before it goes would rightly give the copy none either.
        virtual.delete(web, {"gracePeriodSeconds": 30})
        eventually(lambda: host.get(copy_of(web))["metadata"].get("deletionTimestamp"))
    assert host.get(tokens) is not None
    virtual.delete(web, {"gracePeriodSeconds": 0})
    host.delete(copy_of(web), {"gracePeriodSeconds": 0})
    with blocking_syncer(service.address, virtual, host):
        eventually(lambda: host.get(tokens) is None)


@pytest.mark.usefixtures("syncing")
def test_only_what_has_changed_costs_a_call(virtual, host, namespace, calls):
    def settled(name):
        ref = ObjectRef.of(create(virtual, pod(name, namespace)))
        eventually(lambda: virtual.get(ref)["spec"].get("nodeName"))
        return ref

    create(virtual, make("v1", "Service", "queue", namespace, spec={"ports": [{"port": 80}]}))
    create(
        virtual,
        make("policy/v1", "PodDisruptionBudget", "other", namespace, spec={"selector": {"matchLabels": {"a": "b"}}}),
    )
    settled("first")
    await_quiet(calls)
    ref = settled("second")
    assert {(call.subject.kind, call.subject.name) for call in calls if call.subject.kind != "Event"} == {
        ("Pod", "second")
    }
    assert calls[0].look_ups
    assert not any(call.confirmed for call in calls)

    await_quiet(calls)
    host.patch(copy_of(ref), READY, "status")
    eventually(lambda: virtual.get(ref)["status"]["phase"] == "Running")
    virtual.patch(ObjectRef("v1", "Namespace", name=namespace), {"metadata": {"finalizers": ["example.com/unread"]}})
    create(virtual, make("v1", "Secret", "unused", namespace))
    time.sleep(1)
    assert len(calls) == 1

    virtual.patch(ObjectRef("v1", "Namespace", name=namespace), {"metadata": {"labels": {"stage": "production"}}})
    eventually(lambda: "production" in host.get(copy_of(ref))["metadata"]["labels"].values())


@pytest.mark.usefixtures("syncing")
def test_a_copy_that_only_the_cache_has_lost_is_mended(virtual, host, namespace):
    ref = ObjectRef.of(create(virtual, pod("web", namespace)))
    eventually(lambda: virtual.get(ref)["spec"].get("nodeName"))
    before = host.patch(copy_of(ref), {"metadata": {"labels": {"vcluster.loft.sh/managed-by": None}}})
    eventually(lambda: "vcluster.loft.sh/managed-by" in host.get(copy_of(ref))["metadata"]["labels"])
    assert host.get(copy_of(ref))["metadata"]["uid"] == before["metadata"]["uid"]
    assert staying(virtual, namespace) == [ref]


@pytest.mark.usefixtures("syncing")
def test_a_refused_service_gets_one_event_and_holds_no_pod_up(virtual, host, namespace):
    spec = {"ports": [{"port": 80}]}
    create(
        host, make("v1", "Service", copy_of(ObjectRef("v1", "Service", namespace, "taken")).name, "team-a", spec=spec)
    )
    taken = ObjectRef.of(create(virtual, make("v1", "Service", "taken", namespace, spec=spec)))
    eventually(lambda: reasons(virtual, namespace))
    for name in "ab":
        create(virtual, pod(name, namespace))
    await_copies(host, 2)
    assert reasons(virtual, namespace) == ["NotOurs"]
    virtual.delete(taken)


def test_a_budget_that_may_not_be_counted_blocks_and_says_why(service, virtual, host, namespace, monkeypatch):
    def look_up(need, allowed=virtual.look_up):
        if need.kind == "Herd":
            raise ApiException(status=403, reason="not you")
        return allowed(need)

    monkeypatch.setattr(virtual, "look_up", look_up)
    create_herd(virtual, namespace, 5)
    pdb = ObjectRef.of(create(virtual, budget(namespace)))
    with blocking_syncer(service.address, virtual, host):
        await_copies(host, 1)
        assert host.get(copy_of(pdb))["spec"]["minAvailable"] == 2**31 - 1
        assert eventually(lambda: reasons(virtual, namespace)) == ["BudgetUncomputable"]
        virtual.delete(ObjectRef("v1", "Pod", namespace, "web"), {"gracePeriodSeconds": 0})
        create(virtual, deployment(3, namespace))
        await_minimum(host, pdb, 2)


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
