"""Leader election, health and metrics."""

import asyncio
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from support import free_ports

from vtranslate.syncer import LeaseLostError, Status, Stoppage, _lease
from vtranslate.syncer._lease import _LEASE, Election
from vtranslate.syncer.monitoring import serving


@pytest.fixture
def lease(virtual, monkeypatch):
    monkeypatch.setattr(_lease, "_RETRY_PERIOD", 0.5)
    yield lambda: virtual.get(_LEASE)["spec"]
    virtual.delete(_LEASE)


def stand(virtual):
    """A candidate's task, and whether it works now."""
    works = asyncio.Event()

    async def work():
        works.set()
        try:
            await asyncio.Future()
        finally:
            works.clear()

    return asyncio.create_task(Election(virtual).while_leading(work)), works


def test_a_standby_takes_over_when_the_leader_ends_and_stops_when_it_loses_the_lease(virtual, lease):
    async def run():
        leader, leader_works = stand(virtual)
        await leader_works.wait()
        standby, standby_works = stand(virtual)
        first = lease()
        while lease()["renewTime"] == first["renewTime"]:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        assert not standby_works.is_set()

        leader.cancel()
        await asyncio.wait([leader])
        assert lease()["holderIdentity"] != first["holderIdentity"]
        await standby_works.wait()
        assert lease()["leaseTransitions"] == 1

        virtual.patch(_LEASE, {"spec": {"holderIdentity": "another"}})
        with pytest.raises(LeaseLostError):
            await standby
        assert not standby_works.is_set()
        assert lease()["holderIdentity"] == "another"

    asyncio.run(asyncio.wait_for(run(), 120))


def test_a_lease_lasts_as_long_as_its_holder_has_said(virtual, lease):
    spec = {"holderIdentity": "another", "leaseDurationSeconds": 3600, "renewTime": "2020-01-01T00:00:00.000000Z"}
    virtual.create(_LEASE, {"metadata": {"name": _LEASE.name}, "spec": spec})
    candidate = Election(virtual)
    assert not candidate._hold()
    candidate._seen_at -= 3000
    assert not candidate._hold()
    candidate._seen_at -= 600
    assert candidate._hold()
    assert lease()["leaseDurationSeconds"] == 15


def test_metrics_and_health_follow_the_status():
    address, statuses = f"127.0.0.1:{free_ports(1)[0]}", [Status()]

    def get(path):
        try:
            with build_opener(ProxyHandler({})).open(f"http://{address}{path}") as response:
                return response.read().decode()
        except HTTPError as refusal:
            return refusal.code

    with serving(address, lambda: statuses[-1]):
        assert [get(path) for path in ("/livez", "/readyz", "/")] == ["200 OK\n", 503, 404]
        stoppages = frozenset(Stoppage("Herd.example.com", "forbidden", f"in {side}") for side in ("one", "the other"))
        statuses.append(Status(ready=True, backlog=3, watches=4, syncs={("Pod", "ok"): 2}, stoppages=stoppages))
        assert get("/readyz") == "200 OK\n"
        assert [line for line in get("/metrics").splitlines() if line.startswith("vtranslate")] == [
            'vtranslate_syncer_syncs_total{kind="Pod",result="ok"} 2.0',
            "vtranslate_syncer_backlog 3.0",
            "vtranslate_syncer_watches 4.0",
            "vtranslate_syncer_leading 0.0",
            'vtranslate_syncer_kind_stopped{cause="forbidden",kind="Herd.example.com"} 1.0',
        ]
    with pytest.raises(ValueError, match="HOST:PORT"), serving("9090", Status):
        pass
