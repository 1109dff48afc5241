import asyncio
import inspect
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from subprocess import PIPE

import pytest
from support import CLUSTER, ROOT, ScriptedService, create, eventually, free_ports, make, node

from vtranslate import AsyncClient, Client, ObjectRef
from vtranslate.kube import AsyncKube, Kube


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        report.outcome = "failed"  # A skipped test proves nothing.
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return (yield from pytest_runtest_makereport())


class Service:
    """The real `vtranslate serve`, on loopback."""

    def __init__(self, *flags):
        self.port, metrics_port = free_ports(2)
        self.address = f"127.0.0.1:{self.port}"
        binary = os.environ.get("VTRANSLATE_BIN", ROOT / "target/debug/vtranslate")
        self.command = [binary, "serve", "--listen", self.address, "--metrics-listen", f"127.0.0.1:{metrics_port}"]
        self.command += flags
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command)
        eventually(self.listening)

    def listening(self):
        assert self.process.poll() is None, "the service has exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def service():
    running = Service()
    yield running
    running.stop()


@pytest.fixture
def serve(tmp_path):
    """Starts a service of the test's own."""
    with ExitStack() as stack:

        def start(*flags, rules=None):
            if rules:
                (tmp_path / "rules.yaml").write_text(rules)
                flags += ("--rules", tmp_path / "rules.yaml")
            running = Service(*flags)
            stack.callback(running.stop)
            return running

        yield start


@pytest.fixture
def scripted():
    """Starts a stand-in for the service, for what the real one cannot be made to do on cue."""
    with ExitStack() as stack:
        yield lambda *replies, **options: stack.enter_context(ScriptedService(replies, **options))


class OnLoop:
    """Gives an AsyncClient the blocking one's face, so that each test runs on both."""

    def __init__(self, *args, **kwargs):
        async def construct():
            return AsyncClient(*args, **kwargs)

        self.loop = asyncio.new_event_loop()
        try:
            self.client = self.loop.run_until_complete(construct())
        except Exception:
            self.loop.close()
            raise

    def __getattr__(self, name):
        method = getattr(self.client, name)
        assert inspect.iscoroutinefunction(method)

        def call(*args, **kwargs):
            kwargs = {key: AsyncKube(value) if isinstance(value, Kube) else value for key, value in kwargs.items()}
            return self.loop.run_until_complete(method(*args, **kwargs))

        return call

    def close(self):
        self.loop.run_until_complete(self.client.close())
        self.loop.close()


@pytest.fixture(params=[Client, OnLoop], ids=["blocking", "asyncio"])
def connect(request):
    with ExitStack() as stack:

        def open_client(address, **options):
            client = request.param(address, **{"tenant": "team-a/dev", "cluster": CLUSTER, "timeout": 60} | options)
            stack.callback(client.close)
            return client

        yield open_client


@pytest.fixture
def client(connect, service):
    return connect(service.address)


@pytest.fixture(scope="session")
def kubeconfigs(tmp_path_factory):
    """Of two real control planes. Neither has a kubelet."""
    parts = {
        "virtual": ["controllers=deployment,replicaset,serviceaccount,root-ca-certificate-publisher-controller"],
        "host": ["scheduler", "controllers=disruption"],
    }
    ports = iter(free_ports(6))
    with ExitStack() as stack:
        planes = {}
        for side, extra in parts.items():
            home = tmp_path_factory.mktemp(side)
            stack.callback(shutil.rmtree, home / "etcd", ignore_errors=True)
            command = [ROOT / "scripts/control-plane", home, *(str(next(ports)) for _ in range(3)), *extra]
            planes[side] = home, stack.enter_context(subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True))
        for _, process in planes.values():
            assert process.stdout.readline() == "ready\n", "no control plane; `make test-python` installs its programs"
        yield {side: home / "kubeconfig" for side, (home, _) in planes.items()}


@pytest.fixture(scope="session")
def virtual(kubeconfigs):
    return Kube.from_kubeconfig(kubeconfigs["virtual"])


@pytest.fixture(scope="session")
def host(kubeconfigs):
    kube = Kube.from_kubeconfig(kubeconfigs["host"])
    create(kube, make("v1", "Namespace", "team-a", namespace=None))
    create(kube, make("v1", "ServiceAccount", "vc-workload-dev", namespace="team-a"))
    create(kube, node("node-1"))
    return kube


@pytest.fixture
def namespace(virtual):
    """A fresh virtual namespace."""
    name = f"ns-{os.urandom(4).hex()}"
    create(virtual, make("v1", "Namespace", name, namespace=None))
    eventually(lambda: virtual.get(ObjectRef("v1", "ServiceAccount", name, "default")))
    eventually(lambda: virtual.get(ObjectRef("v1", "ConfigMap", name, "kube-root-ca.crt")))
    return name
