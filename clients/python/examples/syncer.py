"""Syncs a virtual cluster's Pods, Services and PodDisruptionBudgets, and what they reference, with its host.

It has no rewrite logic: it finds what has changed, and `Client.sync` does what the service says. It lists both
clusters every second, which is easy to follow; a syncer for large clusters would watch them instead.
"""

import argparse
import logging
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from kubernetes.dynamic.exceptions import DynamicApiError

from vtranslate import Action, Client, Cluster, Error, Object, ObjectRef, Step
from vtranslate.kube import Kube

POD, SERVICE, BUDGET = ObjectRef("v1", "Pod"), ObjectRef("v1", "Service"), ObjectRef("policy/v1", "PodDisruptionBudget")
SECRET, CONFIG_MAP, NODE = ObjectRef("v1", "Secret"), ObjectRef("v1", "ConfigMap"), ObjectRef("v1", "Node")
PAUSE_SECONDS = 1
FULL_PASS_SECONDS = 60  # For what a copy depends on besides its source, such as its Namespace's labels.

Versions = dict[str, str]  # An object's resourceVersion on each side that has it.
log = logging.getLogger("syncer")


class Syncer:
    """One tenant's syncer. It remembers nothing that a restart would miss."""

    def __init__(self, client: Client, virtual: Kube, host: Kube, host_namespace: str) -> None:
        self.client, self.virtual, self.host, self.host_namespace = client, virtual, host, host_namespace
        self.epoch = ("", 0.0)
        self.settled: dict[ObjectRef, Versions] = {}
        self.referenced: set[ObjectRef] = set()
        self.unguarded_namespaces: set[str] = set()

    def sync_all(self) -> None:
        """One pass over both clusters."""
        tenant = self.client.get_tenant()
        epoch = (tenant.revision.digest, time.monotonic() // FULL_PASS_SECONDS)
        if epoch != self.epoch:
            self.epoch, self.settled, self.referenced = epoch, {}, set()

        # Pods are listed before budgets are counted, so a budget is raised before the pods that it must cover exist.
        pods = self.survey(POD, tenant.label_selector)
        budgets = self.survey(BUDGET, tenant.label_selector)
        self.unguarded_namespaces = {ref.namespace for ref in budgets if not self.sync(ref)}
        for ref, versions in (self.survey(SERVICE, tenant.label_selector) | pods).items():
            self.sync_if_changed(ref, versions)
        for kind in (SECRET, CONFIG_MAP, NODE):
            for ref, versions in self.survey(kind, tenant.label_selector).items():
                if ref in self.referenced or ("virtual" if kind is NODE else "host") in versions:  # Or was, once.
                    self.sync_if_changed(ref, versions)

    def survey(self, kind: ObjectRef, label_selector: str) -> dict[ObjectRef, Versions]:
        """Every object of a kind that either side has, by its virtual name. Orphans on the host are among them."""
        found: dict[ObjectRef, Versions] = defaultdict(dict)
        for obj in self.virtual.find(kind):
            found[ObjectRef.of(obj)]["virtual"] = obj["metadata"]["resourceVersion"]
        for obj in self.host.find(replace(kind, namespace=self.host_namespace), "" if kind is NODE else label_selector):
            if ref := ObjectRef.of(obj) if kind is NODE else ObjectRef.source_of(obj):
                found[ref]["host"] = obj["metadata"]["resourceVersion"]
        return found

    def sync_if_changed(self, ref: ObjectRef, versions: Versions) -> None:
        """Skips an object that is as it was when it last settled."""
        if self.settled.get(ref) != versions and self.sync(ref):
            self.settled[ref] = versions

    def sync(self, ref: ObjectRef) -> bool:
        """Syncs one object, and tells whether that went well. If not, the next pass tries again."""
        try:
            outcome = self.client.sync(ref, virtual=self.virtual, host=self.host, before_writes=self.may_write)
        except Exception as failure:
            if isinstance(failure, Error) and failure.temporary:
                raise  # The service is away, so the rest of the pass would fail too.
            log.warning("%s: %s", ref, describe(failure))
            return False
        self.referenced |= outcome.references
        if outcome.changed:
            log.info("%s: synced", ref)
            for finding in outcome.findings:
                log.warning("%s: %s: %s", ref, finding.code, finding.message)
        return ref.kind == BUDGET.kind or not outcome.held  # A budget that waits to be lowered still guards.

    def may_write(self, step: Step) -> bool:
        """Keeps the order of budgets and pods. In any other, a drain at the wrong moment takes every replica."""
        virtual, host, answer = step.virtual, step.host, step.answer
        if virtual is None or answer.object is None:
            return True
        if virtual["kind"] == POD.kind and answer.action is Action.CREATE:
            return virtual["metadata"]["namespace"] not in self.unguarded_namespaces
        if virtual["kind"] == BUDGET.kind and host and min_available(answer.object) < min_available(host):
            budget = self.client.compute_budget(virtual, getter=self.virtual.look_up)
            still_wanted = budget.host_min_available == min_available(answer.object)
            return still_wanted and not self.has_surplus(answer.object, budget.expected_pods)
        return True

    def has_surplus(self, host_budget: Object, expected_pods: int) -> bool:
        """Whether pods that a scale-down removes have yet to begin terminating on the host."""
        if (selector := host_budget["spec"].get("selector")) is None:
            return False
        pods = list(filter(is_staying, self.host.find(replace(POD, namespace=self.host_namespace), selector)))
        sources = (self.virtual.get(ref) for ref in map(ObjectRef.source_of, pods) if ref)
        # Only ready pods count against the scale, or a stuck rollout's extra pod would hold the budget for ever.
        return sum(map(is_ready, pods)) > expected_pods or not all(map(is_staying, sources))


def is_staying(pod: Object | None) -> bool:
    """Whether a pod exists and is not terminating."""
    return pod is not None and "deletionTimestamp" not in pod["metadata"]


def is_ready(pod: Object) -> bool:
    """Whether a budget counts a pod as healthy."""
    return any((it["type"], it["status"]) == ("Ready", "True") for it in pod["status"].get("conditions", ()))


def min_available(host_budget: Object) -> int:
    """The bound of a host budget. One that vcluster made may have a percentage, or none."""
    bound = host_budget["spec"].get("minAvailable")
    return bound if isinstance(bound, int) else 0


def describe(failure: Exception) -> str:
    """One line for the log."""
    return failure.summary() if isinstance(failure, DynamicApiError) else str(failure)


def main() -> None:
    """Syncs until it is stopped. While the service or a cluster is away it waits, and deletes nothing."""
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
        facts = Cluster(dns_ip=args.dns_ip, kubernetes_ip=args.kubernetes_ip, host_version=host.version())
        client = Client(
            args.server, tenant=args.tenant, cluster=facts, ca_file=args.ca_file, token_file=args.token_file
        )
    except Exception as failure:
        parser.exit(1, f"cannot start: {describe(failure)}\n")
    syncer = Syncer(client, virtual, host, host_namespace=args.tenant.partition("/")[0])
    while True:
        try:
            syncer.sync_all()
        except Exception as failure:
            log.warning("will try again: %s", describe(failure))
        time.sleep(PAUSE_SECONDS)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
