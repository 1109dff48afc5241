"""Syncs a virtual cluster's Pods, Services, budgets and claims, and what they use, with its host.

It only says which kinds to watch. What to write, and in which order, is the service's business.
"""

import argparse
import logging
from contextlib import suppress
from dataclasses import replace

from vtranslate import Client, Cluster, Object, ObjectRef
from vtranslate.kube import Kube
from vtranslate.syncer import Kind, Syncer


def is_forced(obj: Object) -> bool:
    """Whether the tenant wants an object on the host although no pod uses it."""
    return ("vcluster.loft.sh/force-sync", "true") in obj["metadata"].get("annotations", {}).items()


KINDS = [
    Kind("policy/v1", "PodDisruptionBudget"),
    Kind("v1", "Service"),
    Kind("v1", "PersistentVolumeClaim"),
    Kind("v1", "Pod"),
    # A tenant's Secrets stay off the host, and the host's Nodes from the tenant, until something uses them.
    Kind("v1", "Secret", when=is_forced),
    Kind("v1", "ConfigMap", when=is_forced),
    Kind("v1", "Node", when=lambda _: False, cluster_scoped=True, mirrored=True),
]


def owner(host: Kube, tenant: str) -> ObjectRef | None:
    """As in vcluster, the host Service with the tenant's name owns all copies, if there is one."""
    namespace, _, name = tenant.partition("/")
    service = host.get(ObjectRef("v1", "Service", namespace, name))
    return replace(ObjectRef.of(service), uid=service["metadata"]["uid"]) if service else None


def main() -> None:
    """Syncs until it is stopped."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--virtual-kubeconfig", required=True, metavar="FILE")
    parser.add_argument("--host-kubeconfig", required=True, metavar="FILE")
    parser.add_argument("--server", required=True, metavar="ADDRESS", help="where vtranslate listens")
    parser.add_argument("--tenant", required=True, metavar="NAMESPACE/NAME")
    parser.add_argument("--dns-ip", required=True, metavar="IP", help="of the tenant's DNS Service on the host")
    parser.add_argument("--kubernetes-ip", required=True, metavar="IP", help="of the tenant's API Service on the host")
    parser.add_argument("--ca-file", metavar="FILE", help="use TLS, and trust these certificates")
    parser.add_argument("--token-file", metavar="FILE", help="a ServiceAccount token for the service")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")

    try:
        virtual, host = Kube.from_kubeconfig(args.virtual_kubeconfig), Kube.from_kubeconfig(args.host_kubeconfig)
        facts = Cluster(
            dns_ip=args.dns_ip,
            kubernetes_ip=args.kubernetes_ip,
            host_version=host.version(),
            owner=owner(host, args.tenant),
        )
        client = Client(
            args.server, tenant=args.tenant, cluster=facts, ca_file=args.ca_file, token_file=args.token_file
        )
    except Exception as failure:
        parser.exit(1, f"cannot start: {getattr(failure, 'reason', failure)}\n")
    with client:
        Syncer(client, virtual=virtual, host=host, kinds=KINDS).run()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
