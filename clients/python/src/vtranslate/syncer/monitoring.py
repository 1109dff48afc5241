"""Serves a syncer's metrics and health. It needs the extra `metrics`."""

import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import GC_COLLECTOR, PLATFORM_COLLECTOR, PROCESS_COLLECTOR, CollectorRegistry, make_wsgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.registry import Collector

from ._status import Status

__all__ = ["SyncerCollector", "serving"]


class SyncerCollector(Collector):
    """The Go syncer's metrics, under the same names, for a registry of your own."""

    def __init__(self, status: Callable[[], Status]) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        """Reads the syncer's status."""
        status = self._status()
        about = "Syncs of an object that had changed, by result: ok, refused or failed."
        syncs = CounterMetricFamily("vtranslate_syncer_syncs", about, labels=["kind", "result"])
        for labels, count in status.syncs.items():
            syncs.add_metric(labels, count)
        yield syncs
        for name, about, value in (
            ("backlog", "Objects that wait for a worker.", status.backlog),
            ("watches", "Watches of the two API servers.", status.watches),
            ("leading", "1 in the replica that syncs, and 0 in a standby.", status.leading),
        ):
            yield GaugeMetricFamily(f"vtranslate_syncer_{name}", about, value)
        about = "1 for each kind that cannot be watched, by cause: forbidden, not-served or unreachable."
        stopped = GaugeMetricFamily("vtranslate_syncer_kind_stopped", about, labels=["kind", "cause"])
        for kind, cause in {(it.kind, it.cause) for it in status.stoppages}:
            stopped.add_metric([kind, cause], 1)
        yield stopped


@contextmanager
def serving(address: str, status: Callable[[], Status]) -> Iterator[None]:
    """Answers `/metrics`, `/livez` and `/readyz` at `HOST:PORT`, or at `:PORT` on all interfaces."""
    host, colon, port = address.rpartition(":")
    if not (colon and port.isdecimal()):
        raise ValueError(f"the address {address!r} must be HOST:PORT or :PORT")
    registry = CollectorRegistry()
    for collector in (SyncerCollector(status), PROCESS_COLLECTOR, PLATFORM_COLLECTOR, GC_COLLECTOR):
        registry.register(collector)
    metrics = make_wsgi_app(registry)

    def route(request: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
        if request["PATH_INFO"] == "/metrics":
            page: Iterable[bytes] = metrics(request, respond)
            return page
        passes = {"/livez": status().live, "/readyz": status().ready}.get(request["PATH_INFO"])
        answer = {True: "200 OK", False: "503 Service Unavailable", None: "404 Not Found"}[passes]
        respond(answer, [("Content-Type", "text/plain")])
        return [f"{answer}\n".encode()]

    class Server(ThreadingWSGIServer):
        # A pod may be probed at either kind of address.
        address_family = socket.AF_INET6 if (":" in host if host else socket.has_dualstack_ipv6()) else socket.AF_INET

    with make_server(host.strip("[]"), int(port), route, Server, _QuietHandler) as server:
        threading.Thread(target=server.serve_forever, name="monitoring", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass
