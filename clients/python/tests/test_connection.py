"""Identity, deadlines, retries and balancing."""

import threading
from contextlib import nullcontext

import grpc
import pytest
from google.protobuf.any_pb2 import Any
from google.protobuf.duration_pb2 import Duration
from google.rpc import error_details_pb2, status_pb2
from support import eventually, make, pod

from vtranslate import Action, Error, Request, Revision, _generations
from vtranslate.v1 import translator_pb2 as pb

Code = grpc.StatusCode


def tenant(generation=0, digest=""):
    return pb.GetTenantResponse(revision=pb.Revision(generation=generation, digest=digest))


def refusal(code, *details, raw=None):
    def abort(context):
        packed = [Any() for _ in details]
        for wrapper, detail in zip(packed, details, strict=True):
            wrapper.Pack(detail)
        status = raw or status_pb2.Status(details=packed).SerializeToString()
        context.set_trailing_metadata([("grpc-status-details-bin", status)])
        context.abort(code, "not now")

    return abort


def retry_in(**delay):
    return error_details_pb2.RetryInfo(retry_delay=Duration(**delay))


def test_unavailable_is_retried(connect, scripted):
    service = scripted(refusal(Code.UNAVAILABLE), refusal(Code.UNAVAILABLE), tenant(7))
    assert connect(service.address).get_tenant().revision.generation == 7


def test_a_retry_waits_as_long_as_the_service_asks(connect, scripted):
    service = scripted(refusal(Code.RESOURCE_EXHAUSTED, retry_in(nanos=200_000_000)), tenant())
    connect(service.address).get_tenant()
    assert service.times[1] - service.times[0] >= 0.2


def test_a_delay_past_the_deadline_is_left_to_the_caller(connect, scripted):
    service = scripted(refusal(Code.RESOURCE_EXHAUSTED, retry_in(seconds=3600)))
    with pytest.raises(Error) as failure:
        connect(service.address).get_tenant()
    assert (failure.value.temporary, failure.value.retry_after, len(service.requests)) == (True, 3600, 1)


@pytest.mark.parametrize("code", [Code.RESOURCE_EXHAUSTED, Code.FAILED_PRECONDITION, Code.PERMISSION_DENIED])
def test_other_refusals_are_not_retried(connect, scripted, code):
    service = scripted(refusal(code, raw=b"\xff not a status"), tenant())
    with pytest.raises(Error, match=f"^{code.name}: not now$"):
        connect(service.address).get_tenant()


def test_a_silent_service_runs_into_the_deadline(connect, scripted):
    over = threading.Event()
    service = scripted(lambda _: over.wait() and tenant())
    with pytest.raises(Error) as failure:
        connect(service.address).get_tenant(timeout=0.2)
    over.set()
    assert (failure.value.code, failure.value.temporary) == (Code.DEADLINE_EXCEEDED, True)


def test_a_call_outlasts_a_restart_of_the_service(connect, serve):
    service = serve()
    client = connect(service.address)
    before = client.get_tenant()
    service.stop()
    with pytest.raises(Error) as failure:
        client.get_tenant(timeout=0.3)
    assert failure.value.temporary

    restart = threading.Timer(0.2, service.start)
    restart.start()
    assert client.get_tenant() == before
    restart.join()


def test_calls_take_turns_over_all_addresses(connect, scripted):
    replicas = [scripted(tenant()) for _ in range(3)]
    client = connect("ipv4:" + ",".join(replica.address for replica in replicas))
    assert eventually(lambda: client.get_tenant() and all(len(replica.requests) >= 2 for replica in replicas))


def test_answers_of_older_rules_are_discarded(connect, scripted):
    service = scripted(tenant(5), tenant(4), tenant(4), tenant(5))
    client = connect(service.address)
    assert [client.get_tenant().revision.generation for _ in range(2)] == [5, 5]
    assert len(service.requests) == 4


def test_a_batch_of_older_rules_is_discarded(connect, scripted):
    def batch(generation):
        answer = pb.TranslateObjectResponse(revision=pb.Revision(generation=generation))
        results = [pb.BatchResult(error=pb.ItemError(code=3)), pb.BatchResult(response=answer)]
        return pb.BatchTranslateObjectsResponse(results=results)

    client = connect(scripted(tenant(5), batch(4), batch(6)).address)
    client.get_tenant()
    assert client.translate_batch([Request(pod())] * 2)[1].revision.generation == 6


@pytest.mark.parametrize(
    "steps",  # Idle seconds, a generation, so many answers, whether they are probes, and whether the last is taken.
    [
        pytest.param([(0, 4, 31, True, True), (0, 3, 1, False, False)], id="a rollback"),
        pytest.param([(3600, 4, 1, False, False), (3600, 4, 1, True, False)], id="an idle client"),
        pytest.param([(0, 4, 600, False, False)], id="one connection"),
        pytest.param([(0, 4, 30, True, False), (60, 4, 31, True, True)], id="an outage"),
        pytest.param([(0, 4, 30, True, False), (0, 5, 1, True, True)] * 20, id="a slow rollout"),
        pytest.param([(0, 4, 1, True, False), (0, 3, 30, True, False), (0, 4, 1, False, True)], id="two older"),
    ],
)
def test_older_rules_are_accepted_only_after_a_search_for_newer(steps):
    generations, now = _generations.Generations(), 0
    generations.admit(Revision(digest="", generation=5), now)
    for idle, generation, answers, is_probe, accepted in steps:
        now += idle
        for nth in range(1, answers + 1):
            now += 0.5
            with nullcontext() if accepted and nth == answers else pytest.raises(Error, match=r"^STALE_RULES"):
                generations.admit(Revision(digest="", generation=generation), now, is_probe=is_probe)


def test_a_client_that_is_pinned_to_a_laggard_moves_on(connect, scripted):
    connections = {}

    def replica(context):  # As behind a cluster IP, a connection stays with one. Only the third has the new rules.
        return tenant(2 if connections.setdefault(context.peer(), len(connections)) == 2 else 1)

    client = connect(scripted(tenant(2), replica).address)
    assert [client.get_tenant().revision.generation for _ in range(5)] == [2] * 5
    assert len(connections) == 3


def test_a_rollback_is_followed(connect, scripted, monkeypatch):
    monkeypatch.setattr(_generations, "ROLLBACK_AFTER", 0.5)
    monkeypatch.setattr(_generations, "ROLLBACK_PROBES", 2)
    changes = []
    client = connect(scripted(tenant(2), tenant(1)).address, on_revision_change=changes.append)
    assert [client.get_tenant().revision.generation for _ in range(2)] == [2, 1]
    assert eventually(lambda: [revision.generation for revision in changes]) == [1]


def test_a_change_of_the_rules_is_told_once(connect, scripted):
    changes = []
    service = scripted(tenant(1, "a"), tenant(2, "a"), tenant(3, "b"), tenant(2, "a"), tenant(3, "b"))
    client = connect(service.address, on_revision_change=changes.append)
    for _ in range(4):
        client.get_tenant()
    assert changes == [Revision(digest="b", generation=3)]


def test_a_snapshot_has_the_fields_that_the_service_asks_for(connect, scripted):
    fields = pb.GetTenantResponse(snapshot=[pb.ObjectRef(kind="Pod", fields=["spec.containers.image"])])
    service = scripted(fields, pb.CheckSchedulingResponse())
    connect(service.address).check_scheduling(pod(), host=iter([pod()]))
    assert [each.json for each in service.requests[1].host] == [b'{"spec":{"containers":[{"image":"nginx"}]}}']


def test_items_that_a_batch_had_no_room_for_are_sent_again(connect, scripted):
    def with_room_for_two(_):
        return pb.BatchTranslateObjectsResponse(
            results=[
                pb.BatchResult(response=pb.TranslateObjectResponse(object=item.object))
                if index < 2 and item.HasField("object")
                else pb.BatchResult(error=pb.ItemError(reason="TOO_LARGE", field=f"requests[{index}]"))
                for index, item in enumerate(service.requests[-1].requests)
            ]
        )

    service = scripted(with_room_for_two)
    answers = connect(service.address).translate_batch(Request(None if n == 3 else pod(str(n))) for n in range(6))
    got = [each.field if isinstance(each, Error) else each.object["metadata"]["name"] for each in answers]
    assert got == ["0", "1", "2", "requests[3]", "4", "5"]


def test_only_what_a_need_names_is_sent(connect, scripted):
    fields = ["metadata.name", "data.@keys", "spec.items.kept", "status.phase", "status", "absent.field"]
    need = pb.ObjectRef(kind="Pod", label_selector="app in (web)", name_prefix="a", fields=fields)
    service = scripted(pb.TranslateObjectResponse(needs=[need]), pb.TranslateObjectResponse())
    more = {"data": {"key": "secret"}, "spec": {"items": [{"kept": 1, "dropped": 2}]}, "status": {"all": True}}
    pods = [
        make("v1", "Pod", name, labels={"app": app}, **more)
        for name, app in [("a1", "web"), ("a2", "db"), ("b1", "web")]
    ]
    connect(service.address).translate(None, getter=lambda _: pods)

    assert [each.json for each in service.requests[1].related] == [
        b'{"metadata":{"name":"a1"},"data":{"key":""},"spec":{"items":[{"kept":1}]},"status":{"all":true}}'
    ]
    assert list(service.requests[1].looked_up) == [need]


def test_needs_that_never_end_are_an_error(connect, scripted):
    service = scripted(pb.TranslateObjectResponse(needs=[pb.ObjectRef(kind="Namespace", name="shop")]))
    with pytest.raises(Error, match="still needs Namespace shop"):
        connect(service.address).translate(pod(), getter=lambda _: None)


def test_an_action_of_a_later_service_reads_as_unspecified(connect, scripted):
    assert (
        connect(scripted(pb.TranslateObjectResponse(action=99)).address).translate(pod()).action is Action.UNSPECIFIED
    )


def test_pods_tokens_never_leave_the_process(connect, scripted):
    copy = pod()
    copy["metadata"]["annotations"] = {"vcluster.loft.sh/token-abcdefgh": "s3cret", "note": "kept"}
    secret = {"kind": "Secret", "metadata": {"annotations": {"vtranslate/tokens-of": "web"}}, "data": {"a": "s3cret"}}
    service = scripted(
        pb.TranslateObjectResponse(), pb.TranslateObjectResponse(), tenant(), pb.CheckSchedulingResponse()
    )
    client = connect(service.address)
    client.translate(copy, current=copy, related=[copy])
    client.translate(None, current=secret)
    client.check_scheduling(pod(), host=[copy])

    assert b'{"vcluster.loft.sh/token-abcdefgh":"","note":"kept"}' in service.requests[0].current.json
    assert not any(b"s3cret" in request.SerializeToString() for request in service.requests)
    assert copy["metadata"]["annotations"]["vcluster.loft.sh/token-abcdefgh"] == "s3cret"


def test_each_call_carries_the_tenant_and_the_newest_token(connect, scripted, tmp_path):
    service, token = scripted(tenant()), tmp_path / "token"
    token.write_text("first\n")
    client = connect(service.address, token_file=token)
    client.get_tenant()
    token.write_bytes(b"\xef\xbb\xbfsecond\r\n")
    client.get_tenant()

    sent = [(each["x-tenant-namespace"], each["x-tenant-name"], each["authorization"]) for each in service.metadata]
    assert sent == [("team-a", "dev", "Bearer first"), ("team-a", "dev", "Bearer second")]


@pytest.mark.parametrize(
    ("address", "options", "message"),
    [
        ("127.0.0.1:1", {"tenant": "dev"}, "NAMESPACE/NAME"),
        ("127.0.0.1:1", {"tenant": "Team/dev"}, "NAMESPACE/NAME"),
        ("127.0.0.1:1", {"tenant": "team/dev\n"}, "NAMESPACE/NAME"),
        ("127.0.0.1:1", {"timeout": 0}, "positive"),
        ("127.0.0.1:1", {"cert_file": __file__}, "both cert_file and key_file"),
        ("https://127.0.0.1:1", {}, "HOST:PORT"),
        ("127.0.0.1:1", {"token_file": __file__}, "one token"),
        ("unix:/nowhere", {"token_file": __file__}, "in the clear"),
    ],
)
def test_a_bad_setting_is_refused_at_once(connect, address, options, message):
    with pytest.raises(ValueError, match=message):
        connect(address, **options)
