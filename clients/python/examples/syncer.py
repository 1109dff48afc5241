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
from datetime import datetime, timezone

from kubernetes.dynamic.exceptions import DynamicApiError

from vtranslate import Action, Client, Cluster, Error, Finding, Object, ObjectRef, Severity, Step, budget_covers
from vtranslate.kube import Kube

POD, SERVICE, BUDGET = ObjectRef("v1", "Pod"), ObjectRef("v1", "Service"), ObjectRef("policy/v1", "PodDisruptionBudget")
SECRET, CONFIG_MAP, NODE = ObjectRef("v1", "Secret"), ObjectRef("v1", "ConfigMap"), ObjectRef("v1", "Node")
SCALABLE = [ObjectRef("apps/v1", kind) for kind in ("Deployment", "ReplicaSet", "StatefulSet")]
SCALABLE += [ObjectRef("v1", "ReplicationController")]
PAUSE_SECONDS = 1
FULL_PASS_SECONDS = 60  # For what a copy depends on besides its source, such as its Namespace's labels.

Versions = dict[str, object]  # An object's resourceVersion on each side that has it, and what else it depends on.
log = logging.getLogger("syncer")


class Syncer:
    """One tenant's syncer. It remembers nothing that a restart would miss."""

    def __init__(self, client: Client, virtual: Kube, host: Kube, host_namespace: str) -> None:
        self.client, self.virtual, self.host, self.host_namespace = client, virtual, host, host_namespace
        self.epoch = ("", 0.0)
        self.settled: dict[ObjectRef, Versions] = {}
        self.referenced: set[ObjectRef] = set()
        self.stale_budgets: list[Object] = []
        self.told: dict[ObjectRef, set[tuple[str, str]]] = {}

    def sync_all(self) -> None:
        """One pass over both clusters."""
        tenant = self.client.get_tenant()
        epoch = (tenant.revision.digest, time.monotonic() // FULL_PASS_SECONDS)
        if epoch != self.epoch:
            self.epoch, self.settled, self.referenced = epoch, {}, set()

        # Pods are listed before budgets are counted, so a budget is raised before the pods that it must cover exist.
        virtual_pods = self.virtual.find(POD)
        pods = self.survey(POD, virtual_pods, tenant.label_selector)
        self.sync_budgets(virtual_pods, tenant.label_selector)
        for ref, versions in (self.survey(SERVICE, self.virtual.find(SERVICE), tenant.label_selector) | pods).items():
            self.sync_if_changed(ref, versions)
        token_secrets = {(ref.namespace, f"{ref.name}-sa-token") for ref in map(ObjectRef.of, virtual_pods)}
        for kind in (SECRET, CONFIG_MAP, NODE):
            for ref, versions in self.survey(kind, self.virtual.find(kind), tenant.label_selector).items():
                if ref in self.referenced or ("virtual" if kind is NODE else "host") in versions:  # Or was, once.
                    self.sync_if_changed(ref, versions | {"has a pod": (ref.namespace, ref.name) in token_secrets})

    def sync_budgets(self, pods: list[Object], label_selector: str) -> None:
        """Syncs the budgets that have changed, or whose pods or controllers have."""
        budgets = {ObjectRef.of(budget): budget for budget in self.virtual.find(BUDGET)}
        controllers = {it["metadata"]["uid"]: it for kind in SCALABLE if budgets for it in self.virtual.find(kind)}
        self.stale_budgets = []
        for ref, versions in self.survey(BUDGET, list(budgets.values()), label_selector).items():
            covered = [pod for pod in pods if ref in budgets and budget_covers(budgets[ref], pod)]
            versions["pods"] = {(pod["metadata"]["uid"], is_staying(pod), *owners(pod, controllers)) for pod in covered}
            if not self.sync_if_changed(ref, versions) and ref in budgets:
                self.stale_budgets.append(budgets[ref])

    def survey(self, kind: ObjectRef, virtual: list[Object], label_selector: str) -> dict[ObjectRef, Versions]:
        """Every object of a kind that either side has, by its virtual name. Orphans on the host are among them."""
        found: dict[ObjectRef, Versions] = defaultdict(dict)
        for obj in virtual:
            found[ObjectRef.of(obj)]["virtual"] = obj["metadata"]["resourceVersion"]
        for obj in self.host.find(replace(kind, namespace=self.host_namespace), "" if kind is NODE else label_selector):
            if ref := ObjectRef.of(obj) if kind is NODE else ObjectRef.source_of(obj):
                found[ref]["host"] = obj["metadata"]["resourceVersion"]
        return found

    def sync_if_changed(self, ref: ObjectRef, versions: Versions) -> bool:
        """Syncs an object unless it is as when it last settled. Tells whether that went without a failure."""
        if self.settled.get(ref) == versions:
            return True
        self.settled.pop(ref, None)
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
        if not outcome.held:
            self.settled[ref] = versions
        self.report(ref, outcome.findings)
        return True

    def report(self, ref: ObjectRef, findings: list[Finding]) -> None:
        """Tells the tenant of each finding once, as an Event on the virtual object."""
        told = self.told.pop(ref, set())
        if findings:
            self.told[ref] = {(finding.code, finding.path) for finding in findings}
        for finding in findings:
            if (finding.code, finding.path) in told:
                continue
            told.add((finding.code, finding.path))
            log.warning("%s: %s: %s", ref, finding.code, finding.message)
            try:
                if obj := self.virtual.get(ref):
                    self.virtual.create(ObjectRef("v1", "Event", ref.namespace or "default"), event(obj, finding))
            except Exception as failure:
                self.told[ref].discard((finding.code, finding.path))
                log.warning("%s: no Event: %s", ref, describe(failure))

    def may_write(self, step: Step) -> bool:
        """Keeps the order of budgets and pods. In any other, a drain at the wrong moment takes every replica."""
        virtual, host, answer = step.virtual, step.host, step.answer
        if virtual is None or answer.object is None:
            return True
        if virtual["kind"] == POD.kind and answer.action is Action.CREATE:
            return not any(budget_covers(budget, virtual) for budget in self.stale_budgets)
        if virtual["kind"] == BUDGET.kind and host and min_available(answer.object) < min_available(host):
            return not self.has_surplus(virtual, answer.object)
        return True

    def has_surplus(self, budget: Object, wanted: Object) -> bool:
        """Whether pods that a scale-down removes have yet to begin terminating on the host."""
        if (selector := wanted["spec"].get("selector")) is None:
            return False
        pods = list(filter(is_staying, self.host.find(replace(POD, namespace=self.host_namespace), selector)))
        covered = self.virtual.find(replace(POD, namespace=budget["metadata"]["namespace"]), budget["spec"]["selector"])
        listed = {ObjectRef.of(pod): pod for pod in covered}
        if not all(
            is_staying(listed.get(ref) or self.virtual.get(ref)) for ref in map(ObjectRef.source_of, pods) if ref
        ):
            return True
        if isinstance(budget["spec"].get("minAvailable"), int):  # It follows no scale, and need not be countable.
            return False
        counts = self.client.compute_budget(budget, getter=self.virtual.look_up)
        # Only ready pods count against the scale, or a stuck rollout's extra pod would hold the budget for ever.
        return counts.host_min_available != min_available(wanted) or sum(map(is_ready, pods)) > counts.expected_pods


def owners(obj: Object, controllers: dict[str, Object], depth: int = 2) -> list[tuple[str, int | None]]:
    """The uid and generation of an object's owners, and of theirs."""
    found: list[tuple[str, int | None]] = []
    for reference in obj["metadata"].get("ownerReferences", ()) if depth else ():
        owner = controllers.get(reference["uid"], {"metadata": {}})
        found += [(reference["uid"], owner["metadata"].get("generation")), *owners(owner, controllers, depth - 1)]
    return found


def event(obj: Object, finding: Finding) -> Object:
    """A finding as an Event, with a reason such as ReservedTaint."""
    about = {key: obj["metadata"].get(key, "") for key in ("namespace", "name", "uid")}
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": f"{finding.code}-"},
        "involvedObject": about | {"apiVersion": obj["apiVersion"], "kind": obj["kind"]},
        "type": "Warning" if finding.severity is Severity.WARNING else "Normal",
        "reason": finding.code.title().replace("-", ""),
        "message": ": ".join(filter(None, (finding.path, finding.message))),
        "source": {"component": "vtranslate-syncer"},
        "lastTimestamp": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }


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
