"""`sync`, `apply` and `Kube`, between two real control planes."""

import base64
import json
from dataclasses import replace

import pytest
from support import READY, budget, copy_of, create, create_herd, define_herds, eventually, make, pod

from vtranslate import Action, Error, ObjectRef, Side, Verb, Write, kube


@pytest.fixture
def sync(client, virtual, host):
    return lambda ref, **options: client.sync(ref, virtual=virtual, host=host, **options)


def user_of(token, virtual):
    review = make("authentication.k8s.io/v1", "TokenReview", "review", None, spec={"token": token})
    return create(virtual, review)["status"]["user"]["username"]


def test_a_pods_life_that_began_with_its_token_in_an_annotation(connect, serve, sync, virtual, host, namespace):
    earlier = connect(serve(rules="version: 1\ndefaults: {pods: {tokensInSecrets: false}}").address)
    secret = ObjectRef.of(create(virtual, make("v1", "Secret", "pull", namespace)))
    ref = ObjectRef.of(create(virtual, pod("web", namespace, imagePullSecrets=[{"name": "pull"}])))

    outcome = earlier.sync(ref, virtual=virtual, host=host)
    assert outcome.changed
    assert secret in outcome.references
    assert host.get(copy_of(secret))
    annotations = host.get(copy_of(ref))["metadata"]["annotations"]
    (token,) = [value for key, value in annotations.items() if key.startswith("vcluster.loft.sh/token-")]
    assert user_of(token, virtual) == f"system:serviceaccount:{namespace}:default"

    eventually(lambda: host.get(copy_of(ref))["spec"].get("nodeName"))
    host.patch(copy_of(ref), READY, "status")
    sync(ref)
    assert (virtual.get(ref)["spec"]["nodeName"], virtual.get(ref)["status"]["phase"]) == ("node-1", "Running")
    assert virtual.get(ObjectRef("v1", "Node", name="node-1"))
    assert not sync(ref).changed
    assert token in host.get(copy_of(ref))["metadata"]["annotations"].values()

    virtual.delete(ref)
    sync(ref)
    assert "deletionTimestamp" in host.get(copy_of(ref))["metadata"]
    host.delete(copy_of(ref), {"gracePeriodSeconds": 0})
    sync(ref)
    assert virtual.get(ref) is None


def test_a_service_takes_the_hosts_address_and_keeps_its_uid(sync, virtual, host, namespace):
    spec = {"type": "NodePort", "ports": [{"port": 80}], "selector": {"app": "web"}}
    created = create(virtual, make("v1", "Service", "web", namespace, spec=spec))
    ref = ObjectRef.of(created)
    sync(ref)

    ours, theirs = virtual.get(ref), host.get(copy_of(ref))
    assert ours["metadata"]["uid"] == created["metadata"]["uid"]
    assert [ours["spec"][key] for key in ("clusterIP", "ports")] == [
        theirs["spec"][key] for key in ("clusterIP", "ports")
    ]
    assert not sync(ref).changed


def test_a_token_secret_is_renewed_for_the_next_pod_and_swept_after_the_last(client, virtual, host, namespace):
    secret = ObjectRef("v1", "Secret", namespace, "web-sa-token")
    for _ in range(2):
        ref = ObjectRef.of(create(virtual, pod("web", namespace)))
        client.sync(ref, virtual=virtual, host=host)
        assert not client.sync(secret, virtual=virtual, host=host).changed
        assert ObjectRef.source_of(host.get(copy_of(secret))) == ref
        (token,) = host.get(copy_of(secret))["data"].values()
        assert user_of(base64.b64decode(token).decode(), virtual) == f"system:serviceaccount:{namespace}:default"
        virtual.delete(ref, {"gracePeriodSeconds": 0})
        host.delete(copy_of(ref), {"gracePeriodSeconds": 0})

    client.sync(ObjectRef.source_of(host.get(copy_of(secret))), virtual=virtual, host=host)
    assert host.get(copy_of(secret)) is None


def test_a_tenants_secret_is_not_taken_for_a_token_secret(client, virtual, host, namespace):
    secret = ObjectRef.of(create(virtual, make("v1", "Secret", "web-sa-token", namespace, data={"mine": "eA=="})))
    client.sync(secret, virtual=virtual, host=host)

    with pytest.raises(Error, match=r"^NOT_OURS"):
        client.sync(ObjectRef.of(create(virtual, pod("web", namespace))), virtual=virtual, host=host)
    assert host.get(copy_of(secret))["data"] == {"mine": "eA=="}


def test_a_strangers_object_is_neither_changed_nor_deleted(sync, virtual, host, namespace):
    ref = ObjectRef("v1", "ConfigMap", namespace, "settings")
    theirs = create(host, make("v1", "ConfigMap", copy_of(ref).name, "team-a"))
    assert not sync(ref).changed

    create(virtual, make("v1", "ConfigMap", "settings", namespace, data={"a": "b"}))
    with pytest.raises(Error, match=r"^NOT_OURS"):
        sync(ref)
    assert host.get(copy_of(ref)) == theirs


@pytest.mark.parametrize("characters", ["éü", "😀🙂", "<&"])
def test_a_legal_config_map_of_any_text_is_copied(sync, virtual, host, namespace, characters):
    ref = ObjectRef.of(create(virtual, make("v1", "ConfigMap", "large", namespace)))
    for character in characters:  # A create, and then a patch.
        data = {"text": character * ((2**20 - 4) // len(character.encode()))}
        virtual.patch(ref, {"data": data})
        sync(ref)
        assert host.get(copy_of(ref))["data"] == data
    virtual.delete(ref)
    sync(ref)


def test_writes_can_be_held_back(sync, virtual, host, namespace):
    ref = ObjectRef.of(create(virtual, make("v1", "ConfigMap", "settings", namespace)))
    outcome = sync(ref, before_writes=lambda step: step.answer.action is not Action.CREATE)
    assert (outcome.held, outcome.changed, host.get(copy_of(ref))) == (True, False, None)


def test_a_conflict_is_resolved_by_asking_again(sync, virtual, host, namespace):
    ref = ObjectRef.of(create(virtual, make("v1", "ConfigMap", "settings", namespace)))
    sync(ref)
    virtual.patch(ref, {"data": {"a": "b"}})
    steps = []

    def interfere(step):
        steps.append(step)
        return host.patch(copy_of(ref), {"metadata": {"annotations": {"added": "meanwhile"}}})

    sync(ref, before_writes=interfere)
    copy = host.get(copy_of(ref))
    assert (len(steps), copy["data"], copy["metadata"]["annotations"]["added"]) == (2, {"a": "b"}, "meanwhile")


def test_a_write_that_the_cluster_drops_is_no_change(client, virtual, host, namespace):
    settings = create(virtual, make("v1", "ConfigMap", "settings", namespace))
    answer = client.translate(settings)

    def apply(*patches):
        version = {"metadata": {"resourceVersion": virtual.get(ObjectRef.of(settings))["metadata"]["resourceVersion"]}}
        target = ObjectRef.of(settings)
        writes = [
            Write(side=Side.VIRTUAL, verb=Verb.PATCH, target=target, subresource="", body=version | each)
            for each in patches
        ]
        return client.apply(replace(answer, writes=writes), virtual=virtual, host=host)

    assert not apply({"fieldOfALaterRelease": True})
    assert apply({"data": {"a": "1"}}, {"data": {"b": "2"}})
    assert virtual.get(ObjectRef.of(settings))["data"] == {"a": "1", "b": "2"}


def test_an_answer_with_an_unknown_write_is_not_begun(client, virtual, host, namespace):
    settings = make("v1", "ConfigMap", "settings", namespace)
    answer = client.translate(settings)
    writes = (*answer.writes, replace(answer.writes[0], verb=Verb(99)))
    with pytest.raises(ValueError, match="upgrade the client"):
        client.apply(replace(answer, writes=writes), virtual=virtual, host=host)
    assert host.get(copy_of(ObjectRef.of(settings))) is None


def test_a_custom_controller_is_counted_by_its_scale(client, virtual, namespace):
    assert virtual.look_up(ObjectRef(f"{namespace}.example.com/v1", "Herd", namespace)) == []
    create_herd(virtual, namespace, 7)
    assert client.compute_budget(budget(namespace), getter=virtual.look_up).expected_pods == 7


def test_apply_mints_tokens_and_replaces_those_of_an_earlier_pod(client, virtual, host, namespace):
    tokens = set()
    for _ in range(2):
        web = create(virtual, pod("web", namespace))
        assert client.apply(client.translate(web, getter=virtual.look_up), virtual=virtual, host=host)
        (token,) = host.get(copy_of(ObjectRef("v1", "Secret", namespace, "web-sa-token")))["data"].values()
        tokens.add(token)
        assert user_of(base64.b64decode(token).decode(), virtual) == f"system:serviceaccount:{namespace}:default"
        virtual.delete(ObjectRef.of(web), {"gracePeriodSeconds": 0})
        host.delete(copy_of(ObjectRef.of(web)), {"gracePeriodSeconds": 0})
    assert len(tokens) == 2


@pytest.mark.parametrize("renews", [False, True])
def test_tokens_are_short_lived_only_for_a_caller_that_renews(sync, virtual, host, namespace, renews):
    volume = {
        "name": "token",
        "projected": {"sources": [{"serviceAccountToken": {"path": "t", "expirationSeconds": 600}}]},
    }
    web = pod("web", namespace, volumes=[volume], automountServiceAccountToken=False)
    outcome = sync(ObjectRef.of(create(virtual, web)), renews=renews)
    (token,) = host.get(copy_of(ObjectRef("v1", "Secret", namespace, "web-sa-token")))["data"].values()
    claims = json.loads(base64.urlsafe_b64decode(base64.b64decode(token).split(b".")[1] + b"=="))
    assert (claims["exp"] - claims["iat"] == 600, 0 < outcome.again_after_seconds <= 480) == (renews, renews)


def test_a_pod_comes_after_its_budget_and_has_its_services_final_address(sync, virtual, host, namespace):
    queue = create(virtual, make("v1", "Service", "queue", namespace, spec={"ports": [{"port": 80}]}))
    covering = ObjectRef.of(create(virtual, budget(namespace)))
    other = ObjectRef.of(create(virtual, make("policy/v1", "PodDisruptionBudget", "other", namespace, spec={})))
    ref, order = ObjectRef.of(create(virtual, pod("web", namespace))), []
    sync(ref, before_writes=lambda step: order.append((step.answer.object or step.virtual)["kind"]) or True)

    assert order.index(covering.kind) < order.index("Pod")
    assert (bool(host.get(copy_of(covering))), host.get(copy_of(other))) == (True, None)
    address = host.get(copy_of(ObjectRef.of(queue)))["spec"]["clusterIP"]
    assert {"name": "QUEUE_SERVICE_HOST", "value": address} in host.get(copy_of(ref))["spec"]["containers"][0]["env"]


def test_references_without_a_version_are_resolved_or_left_out(connect, serve, virtual, host, namespace):
    group = f"{namespace}.example.com"
    for side in (virtual, host):
        define_herds(side, group)
    covered = [{"group": group, "kind": "Herd"}, {"group": "unserved.example.com", "kind": "Herd"}]
    client = connect(serve(rules=json.dumps({"version": 1, "defaults": {"resources": covered}})).address)
    herd = ObjectRef.of(create(virtual, make(f"{group}/v1", "Herd", "web", namespace)))

    def references_of_a_claim_from(api_group):
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        spec["dataSourceRef"] = {"apiGroup": api_group, "kind": "Herd", "name": "web"}
        ref = ObjectRef.of(create(virtual, make("v1", "PersistentVolumeClaim", api_group, namespace, spec=spec)))
        outcome = client.sync(ref, virtual=virtual, host=host)
        assert host.get(copy_of(ref))
        return outcome.references

    assert references_of_a_claim_from(group) == {herd}
    assert host.get(copy_of(herd))
    assert references_of_a_claim_from("unserved.example.com") == set()
    assert references_of_a_claim_from("uncovered.example.com") == set()


def test_find_reads_every_page_and_takes_a_selector_of_a_spec(virtual, namespace, monkeypatch):
    monkeypatch.setattr(kube, "_PAGE_SIZE", 2)
    for name, tier in zip("abcde", ["gold", "gold", "iron", "gold", "tin"], strict=True):
        create(virtual, make("v1", "Secret", name, namespace, {"app": "web", "tier": tier}))
    terms = [
        {"key": "tier", "operator": "In", "values": ["gold", "iron", "tin"]},
        {"key": "tier", "operator": "NotIn", "values": ["iron"]},
        {"key": "app", "operator": "Exists"},
        {"key": "old", "operator": "DoesNotExist"},
    ]
    found = virtual.find(
        ObjectRef("v1", "Secret", namespace), {"matchLabels": {"app": "web"}, "matchExpressions": terms}
    )
    assert [ObjectRef.of(obj) for obj in found] == [ObjectRef("v1", "Secret", namespace, name) for name in "abde"]


def test_a_delete_needs_a_name(virtual, namespace):
    with pytest.raises(ValueError, match="needs a name"):
        virtual.delete(ObjectRef("v1", "ConfigMap", namespace))
