"""Each call of the API, against the real service."""

import asyncio
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from kubernetes.client import V1Container, V1ObjectMeta, V1Pod, V1PodSpec
from kubernetes.client.exceptions import ApiException
from support import PACKAGE, budget, deployment, make, node, pod

from vtranslate import (
    Action,
    AsyncClient,
    Client,
    Error,
    Grade,
    ObjectRef,
    Request,
    Side,
    Verb,
    Verdict,
    trim_snapshot,
)
from vtranslate._selectors import as_text, matcher
from vtranslate.v1 import translator_pb2 as pb

EVERYTHING = [ObjectRef()]


def getter_of(*objects):
    def get(need):
        get.asked.append(need)
        return [obj for obj in objects if obj["kind"] == need.kind and need.name in ("", obj["metadata"]["name"])]

    get.asked = []
    return get


def test_a_new_object_is_created_on_the_host_and_then_left_alone(client):
    settings = make("v1", "ConfigMap", "settings", data={"größe": "大"}, future={"big": 2**63 - 1})
    answer = client.translate(settings)

    assert answer.action is Action.CREATE
    (write,) = answer.writes
    assert (write.side, write.verb, write.body) == (Side.HOST, Verb.CREATE, None)
    assert write.target == ObjectRef("v1", "ConfigMap", "team-a", "settings-x-shop-x-dev")
    assert (answer.object["data"], answer.object["future"]) == (settings["data"], settings["future"])
    assert ObjectRef.source_of(answer.object) == ObjectRef.of(settings)
    assert client.translate(settings, current=answer.object).action is Action.NONE


def test_a_copy_whose_source_is_gone_is_deleted(client):
    copy = client.translate(make("v1", "Secret", "key")).object
    copy["metadata"]["uid"] = "1"
    (write,) = client.translate(None, current=copy).writes
    assert (write.verb, write.body["preconditions"]["uid"]) == (Verb.DELETE, "1")


def test_a_model_gives_the_same_answer_as_a_dict(client):
    model = V1Pod(
        metadata=V1ObjectMeta(name="web", namespace="shop", labels={"app": "web"}),
        spec=V1PodSpec(containers=[V1Container(name="app", image="nginx")], service_account_name="robot"),
    )
    as_dict = pod(serviceAccountName="robot")
    assert client.translate(model, looked_up=EVERYTHING) == client.translate(as_dict, looked_up=EVERYTHING)


def test_needs_make_a_preview_until_a_getter_resolves_them(client):
    preview = client.translate(pod())
    assert preview.action is Action.PREVIEW
    assert "missing-context" in [finding.code for finding in preview.findings]

    getter = getter_of(make("v1", "Namespace", "shop", None, {"tier": "gold"}))
    answer = client.translate(pod(), getter=getter)
    assert (answer.action, answer.needs) == (Action.CREATE, ())
    assert getter.asked == list(preview.needs)
    assert "gold" in answer.object["metadata"]["labels"].values()
    assert answer.object["spec"]["dnsConfig"]["nameservers"] == ["10.96.0.10"]


def test_a_plan_names_its_look_ups(client):
    subject = pb.ObjectRef(api_version="v1", kind="Pod", namespace="shop", name="web")
    request = pb.SyncObjectRequest(subject=subject, virtual_object=pb.Object(json=json.dumps(pod()).encode()))
    plan = client.sync_object(request)
    assert (plan.action, plan.host_name.name) == (Action.PREVIEW, "web-x-shop-x-dev")
    assert (Side.VIRTUAL, "Namespace") in [(look_up.side, look_up.objects.kind) for look_up in plan.look_ups]
    assert not request.HasField("cluster")


def test_explain_names_each_change(client):
    answer = client.translate(pod(imagePullSecrets=[{"name": "pull"}]), looked_up=EVERYTHING, explain=True)
    assert ('"pull"', '"pull-x-shop-x-dev"') in [(change.before, change.after) for change in answer.changes]
    assert ObjectRef("v1", "Secret", "shop", "pull") in [each.virtual_object for each in answer.references]


def test_a_refusal_has_its_reason_and_field(client):
    with pytest.raises(Error, match=r"^INVALID_FIELD: ") as refusal:
        client.translate(pod(imagePullSecrets=[{"name": 7}]), looked_up=EVERYTHING)
    for error in (refusal.value, pickle.loads(pickle.dumps(refusal.value))):
        assert (error.code, error.temporary) == (grpc.StatusCode.INVALID_ARGUMENT, False)
        assert (error.reason, error.field) == ("INVALID_FIELD", "object.spec.imagePullSecrets[0].name")


def test_a_batch_keeps_its_order_and_looks_each_need_up_once(client):
    getter = getter_of(make("v1", "Namespace", "shop", None))
    items = [Request(pod("a")), Request(make("example.com/v1", "Widget", "w")), Request(pod("b"))]
    first, refused, last = client.translate_batch(items, getter=getter)

    assert [first.object["metadata"]["name"], last.object["metadata"]["name"]] == ["a-x-shop-x-dev", "b-x-shop-x-dev"]
    assert first.action is last.action is Action.CREATE
    assert (refused.code, refused.reason) == (grpc.StatusCode.FAILED_PRECONDITION, "UNKNOWN_KIND")
    assert len(getter.asked) == len(set(getter.asked)) > 0


def test_an_answer_may_exceed_the_default_size_of_grpc(client):
    large = make("v1", "ConfigMap", "large", data={"blob": "x"})
    changed = large | {"data": {"blob": "y" * 1_400_000}}
    current = client.translate(large).object
    answers = client.translate_batch([Request(changed, current=current)] * 2)
    assert [each.writes[0].body["data"] for each in answers] == [changed["data"]] * 2


def test_a_budget_is_counted_through_the_pods_controllers(client):
    def owned(obj, owner):
        owner["metadata"]["uid"] = owner["kind"]
        reference = {"apiVersion": "apps/v1", "kind": owner["kind"], "name": "web", "uid": owner["kind"]}
        obj["metadata"]["ownerReferences"] = [reference | {"controller": True}]
        return obj

    web = deployment(3)
    replica_set = owned(make("apps/v1", "ReplicaSet", "web", spec={"replicas": 3}), web)
    ready = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    pods = [owned(pod(f"web-{n}") | ready, replica_set) for n in range(3)]

    counted = client.compute_budget(budget(), getter=getter_of(web, replica_set, *pods))
    assert (counted.expected_pods, counted.desired_healthy, counted.disruptions_allowed) == (3, 2, 1)
    assert counted.host_pdb["spec"]["minAvailable"] == counted.host_min_available == 2
    assert client.compute_budget(budget(), related=pods, expected_pods=5, looked_up=EVERYTHING).desired_healthy == 4


def failing(status):
    def get(_):
        raise ApiException(status=status, reason="not you")

    return get


@pytest.mark.parametrize(
    ("getter", "reason"),
    [
        (failing(403), "not you"),
        (getter_of(make("v1", "Pod", "web", labels={"app": "web", "padding": "x" * 2**22})), "TOO_LARGE"),
    ],
)
def test_a_budget_that_cannot_be_counted_blocks(client, getter, reason):
    batched, other = client.translate_batch([Request(budget()), Request(make("v1", "Secret", "key"))], getter=getter)
    assert other.action is Action.CREATE
    for answer in (client.translate(budget(), getter=getter), batched):
        assert answer.object["spec"]["minAvailable"] == 2**31 - 1
        assert [(it.code, reason in it.message) for it in answer.findings] == [("budget-uncomputable", True)]


@pytest.mark.parametrize(("source", "status"), [(budget(), 503), (pod(), 403)])
def test_other_failed_look_ups_are_errors(client, source, status):
    with pytest.raises(ApiException, match="not you"):
        client.translate(source, getter=failing(status))


@pytest.mark.parametrize(
    ("selector", "covered"),
    [
        ({}, True),
        ({"matchLabels": {"app": "web", "a.b/empty": ""}}, True),
        ({"matchLabels": {"app": "web", "absent": ""}}, False),
        ({"matchExpressions": [{"key": "app", "operator": "In", "values": ["db", "web"]}]}, True),
        ({"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["db", "web"]}]}, False),
        ({"matchExpressions": [{"key": "absent", "operator": "NotIn", "values": [""]}]}, True),
        ({"matchExpressions": [{"key": "absent", "operator": "Exists"}]}, False),
        ({"matchExpressions": [{"key": "app", "operator": "DoesNotExist"}]}, False),
    ],
)
def test_which_labels_a_selector_matches(selector, covered):
    assert matcher(as_text(selector))({"app": "web", "a.b/empty": ""}) is covered


def test_scheduling_says_what_fits_and_what_is_in_the_way(client):
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "web"}}}
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    host = [node("a"), node("b"), pod("theirs", "team-a", nodeName="a", affinity=apart)]

    result = client.check_scheduling(deployment(2, affinity=apart), host=trim_snapshot(host))
    assert (result.verdict, result.replicas, result.replicas_that_fit) == (Verdict.SOME_FIT, 2, 1)
    assert result.feasible_nodes == ("b",)
    (rejection,) = result.rejections
    assert (rejection.filter, rejection.nodes) == ("InterPodAffinity", ("a",))
    assert [ref.name for ref in rejection.blocking_pods] == ["theirs"]
    assert {check.id: check.grade for check in result.checks}["cross-tenant-anti-affinity"] is Grade.CRITICAL


def test_the_packaged_snapshot_fields_are_the_services(client):
    packaged = json.loads((PACKAGE / "src/vtranslate/snapshot.json").read_text())
    assert packaged == {read.kind: list(read.fields) for read in client.get_tenant().snapshot}


def test_without_nodes_no_replica_is_counted(client):
    result = client.check_scheduling(deployment(2))
    assert (result.verdict, result.replicas_that_fit) == (Verdict.NOT_EVALUATED, None)


def test_names_and_tenant(client):
    assert client.host_names([ObjectRef("v1", "Pod", "shop", "web")]) == [
        ObjectRef("v1", "Pod", "team-a", "web-x-shop-x-dev")
    ]
    tenant = client.get_tenant()
    assert tenant.rules["pods"]["serviceAccountName"] == "vc-workload-dev"
    assert "vcluster.loft.sh/managed-by=dev" in tenant.label_selector
    assert tenant.revision == client.translate(make("v1", "Secret", "key")).revision


def test_a_repr_holds_no_secret(client):
    secret = make("v1", "Secret", "key", data={"password": "hunter22"})
    answer = client.translate(secret, current=client.translate(make("v1", "Secret", "key")).object)
    assert "hunter2" in str(answer.writes[0].body)
    assert "hunter2" not in repr([answer, Request(secret)])


def test_threads_share_a_client(service):
    with Client(service.address, tenant="team-a/dev", timeout=60) as client, ThreadPoolExecutor(8) as pool:
        answers = pool.map(client.translate, (make("v1", "Secret", f"s{n}") for n in range(50)))
        assert [each.writes[0].target.name for each in answers] == [f"s{n}-x-shop-x-dev" for n in range(50)]


def test_only_the_asyncio_client_takes_an_asynchronous_getter(service):
    async def nothing(_):
        await asyncio.sleep(0)

    async def translate_at_once():
        async with AsyncClient(service.address, tenant="team-a/dev", timeout=60) as client:
            return await asyncio.gather(*(client.translate(pod(name), getter=nothing) for name in "ab"))

    assert [answer.needs for answer in asyncio.run(translate_at_once())] == [(), ()]
    with Client(service.address, tenant="team-a/dev") as client, pytest.raises(TypeError, match="use AsyncClient"):
        client.translate(pod(), getter=nothing)
