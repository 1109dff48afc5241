"""What lies between a watch and a request: the store, and the results of look-ups."""

import pytest
from support import make

from vtranslate import ObjectRef, Side
from vtranslate._messages import LookUp, Summary
from vtranslate._objects import version_of
from vtranslate._questions import Question, found_among, updated
from vtranslate.syncer._store import Store

WEB = ("shop", "web")


def at(version, uid="1", labels=None):
    obj = make("v1", "Pod", "web", labels=labels or {"ours": "yes"})
    obj["metadata"] |= {"resourceVersion": str(version), "uid": uid, "managedFields": []}
    return obj


def listing(version, *items):
    return {"metadata": {"resourceVersion": str(version)}, "items": list(items)}


@pytest.mark.parametrize(
    ("steps", "versions"),
    [
        pytest.param([("write", at(7)), ("MODIFIED", at(6)), ("MODIFIED", at(7))], ["7"], id="a late watch"),
        pytest.param([("DELETED", at(8)), ("write", at(7))], [None], id="a late write"),
        pytest.param([("write", at(9, "2")), ("DELETED", at(8))], ["9"], id="made again"),
        pytest.param([("gone", at(4)), ("MODIFIED", at(6)), ("DELETED", at(7))], [None], id="confirmed gone"),
        pytest.param([("gone", at(4)), ("LIST", listing(9, at(8, "2")))], [None, "8"], id="replaced unseen"),
        pytest.param([("write", at(9)), ("LIST", listing(8)), ("LIST", listing(10))], ["9", None], id="an older list"),
        pytest.param([("write", at(7, labels={"ours": "no"}))], [], id="beyond the watch"),
    ],
)
def test_a_store_never_goes_back(steps, versions):
    seen = []
    scope, unread = ObjectRef("v1", "Pod", label_selector="ours=yes"), {"metadata": {"managedFields": None}}
    store = Store(Side.HOST, scope, unread, lambda *change: seen.append(change[-1] and version_of(change[-1])))
    store.take("LIST", listing(5, at(4)))
    assert "managedFields" not in store.objects[WEB]["metadata"]
    for change, obj in steps:
        {"write": store.lay_over, "gone": store.forget}.get(change, lambda obj, it=change: store.take(it, obj))(obj)
    assert seen == ["4", *versions]
    assert list(store.within("shop")) == list(store.objects.values())


@pytest.mark.parametrize(("summary", "counts"), [(Summary.DISTINCT, []), (Summary.COUNTED, [1, 2])])
def test_equal_objects_are_sent_once(summary, counts):
    need = ObjectRef("v1", "Pod", "shop", fields=("metadata.deletionTimestamp.@exists",))
    look_up = LookUp(side=Side.VIRTUAL, objects=need, summary=summary, fresh=False)
    pods = [make("v1", "Pod", name) for name in "abc"] + [make("v1", "Pod", "d", "elsewhere")]
    for second, obj in enumerate(pods[1:]):
        obj["metadata"]["deletionTimestamp"] = f"2026-01-01T00:00:0{second}Z"
    found = found_among(look_up, pods)

    (sent,) = Question(found={look_up: found}).request(need).look_ups
    assert [each.json for each in sent.found] == [b'{"metadata":{}}', b'{"metadata":{"deletionTimestamp":"yes"}}']
    assert list(sent.counts) == counts
    assert updated(look_up, found, ("shop", "a"), pods[0] | {"status": {}}) is found
    fewer = updated(look_up, found, ("shop", "b"), None)
    assert (Question(found={look_up: fewer}).gist == Question(found={look_up: found}).gist) == (not counts)
