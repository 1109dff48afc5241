"""Keeps a virtual cluster and its host in step.

It only reads its flags. Which kinds to watch, what to write and in which order is the service's business.
"""

import argparse
import logging
import re
import signal
from contextlib import ExitStack
from dataclasses import replace
from ipaddress import ip_address

from vtranslate import Client, Cluster, ObjectRef
from vtranslate.kube import Kube
from vtranslate.syncer import LeaseLostError, Syncer

SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def duration(text: str) -> float:
    """The seconds of a text such as `1h30m`."""
    parts = re.findall(r"([\d.]+)(ms|s|m|h)", text)
    if "".join(map("".join, parts)) != text:
        raise ValueError(text)
    return sum(float(count) * SECONDS[unit] for count, unit in parts)


def flags() -> argparse.ArgumentParser:
    """Those of the Go syncer."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    flag = parser.add_argument
    flag("--virtual-kubeconfig", required=True, metavar="FILE")
    flag("--host-kubeconfig", metavar="FILE", help="default: this pod's service account")
    flag("--server", default="localhost:50051", metavar="ADDRESS", help="where vtranslate listens")
    flag("--tenant", required=True, metavar="NAMESPACE/NAME")
    flag("--dns-ip", required=True, type=ip_address, metavar="IP", help="of the tenant's DNS Service on the host")
    flag("--kubernetes-ip", required=True, type=ip_address, metavar="IP", help="of its API Service on the host")
    flag("--tls", action="store_true", help="use TLS; the other --tls flags imply it")
    flag("--tls-ca", "--ca-file", metavar="FILE", help="the authorities that sign the service's certificate")
    flag("--tls-cert", metavar="FILE", help="a client certificate")
    flag("--tls-key", metavar="FILE", help="its key")
    flag("--token-file", metavar="FILE", help="a ServiceAccount token for the service")
    flag("--plaintext-token", action="store_true", help="send the token without TLS, for a mesh that encrypts")
    flag("--workers", type=int, default=8, help="how many objects to sync at once (default: 8)")
    flag("--sweep-period", type=duration, default="10m", help="go through all objects at least so often")
    flag("--leader-elect", action="store_true", help="sync only while holding a Lease in the virtual cluster")
    flag("--metrics-listen", metavar="ADDRESS", help="serve /metrics, /livez and /readyz")
    return parser


def owner(host: Kube, tenant: str) -> ObjectRef | None:
    """As in vcluster, the host Service with the tenant's name owns all copies, if there is one."""
    namespace, _, name = tenant.partition("/")
    service = host.get(ObjectRef("v1", "Service", namespace, name))
    return replace(ObjectRef.of(service), uid=service["metadata"]["uid"]) if service else None


def start(args: argparse.Namespace, stack: ExitStack) -> Syncer:
    """Connects to both clusters and the service."""
    virtual = Kube.from_kubeconfig(args.virtual_kubeconfig)
    host = Kube.from_kubeconfig(args.host_kubeconfig) if args.host_kubeconfig else Kube.in_cluster()
    addresses = {"dns_ip": str(args.dns_ip), "kubernetes_ip": str(args.kubernetes_ip)}
    client = Client(
        args.server,
        tenant=args.tenant,
        cluster=Cluster(**addresses, host_version=host.version(), owner=owner(host, args.tenant)),
        tls=args.tls,
        ca_file=args.tls_ca,
        cert_file=args.tls_cert,
        key_file=args.tls_key,
        token_file=args.token_file,
        plaintext_token=args.plaintext_token,
    )
    settings = {"workers": args.workers, "leader_elect": args.leader_elect, "sweep_period": args.sweep_period}
    syncer = Syncer(stack.enter_context(client), virtual=virtual, host=host, **settings)
    if args.metrics_listen:
        from vtranslate.syncer.monitoring import serving  # Only this needs the extra `metrics`.

        stack.enter_context(serving(args.metrics_listen, syncer.status))
    return syncer


def main() -> None:
    """Syncs until it is stopped."""
    parser = flags()
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    with ExitStack() as stack:
        try:
            syncer = start(args, stack)
        except Exception as failure:
            parser.exit(1, f"cannot start: {getattr(failure, 'reason', failure)}\n")
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: syncer.stop())
        try:
            syncer.run()
        except LeaseLostError as failure:
            parser.exit(1, f"{failure}\n")


if __name__ == "__main__":
    main()
