package e2e

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	hostsKey        = "lb.example/id"
	hostsAnnotation = `{"metadata": {"annotations": {"lb.example/id": "lb-42"}}}`
	// A syncer that fights writes many times a second.
	quietSpell = 2 * time.Second
)

func service(name, annotations string, port int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, annotations: {%s}}, spec: {selector: {app: web}, ports: [{port: %d}]}}`,
		name, annotations, port)
}

func (w *world) annotations(t *testing.T) {
	heading("2. A host controller annotates a tenant's Service, and then the tenant edits it.")
	const namespace = "storefront"
	w.copyingLosesAnnotations(t)

	for _, tn := range w.tenants {
		virtual, host := w.sidesOf(tn, services, namespace, "web")
		tn.virtual.CreateNamespace(t, namespace)
		tn.virtual.Apply(t, namespace, service("web", "owner: ann, draft: v1", 80))
		uid := host.await(t).GetUID()
		virtual.awaitField(t, field(host.await(t), "spec", "clusterIP"), "spec", "clusterIP")
		host.patch(t, hostsAnnotation)

		tn.virtual.Apply(t, namespace, service("web", "owner: bob", 8080))
		host.awaitField(t, "bob", "metadata", "annotations", "owner")
		host.awaitField(t, nil, "metadata", "annotations", "draft")
		host.awaitField(t, field(virtual.await(t), "spec", "ports"), "spec", "ports")
		harness.Expect(t, "the host's annotation", host.await(t).GetAnnotations()[hostsKey], "lb-42")
		harness.Expect(t, "the copy's uid", host.await(t).GetUID(), uid)
		harness.Expect(t, "the host's annotation in the tenant", virtual.await(t).GetAnnotations()[hostsKey], "")

		settled := w.awaitQuiet(t, tn)
		host.patch(t, `{"metadata": {"annotations": {"lb.example/state": "active"}}}`)
		time.Sleep(quietSpell)
		harness.Expect(t, "writes, with the host's one more", requestCount(t, serviceWriteCounter, w.host, tn.virtual), settled+1)
		with("%s: the edits arrive, %s stays, and the syncer then writes nothing", tn.Name, hostsKey)
	}
}

// copyingLosesAnnotations does what a syncer does that knows no owner of fields.
func (w *world) copyingLosesAnnotations(t *testing.T) {
	host := place{w.host, services, "copied-service", "web"}
	w.host.CreateNamespace(t, host.namespace)
	w.host.Apply(t, host.namespace, service("web", "owner: ann", 80))
	host.patch(t, hostsAnnotation)

	copied := host.await(t)
	harness.Expect(t, "the host's annotation before the edit", copied.GetAnnotations()[hostsKey], "lb-42")
	copied.SetAnnotations(harness.Parse(t, service("web", "owner: bob", 80))[0].GetAnnotations())
	copied, err := w.host.Dynamic.Resource(services).Namespace(host.namespace).Update(t.Context(), copied, metav1.UpdateOptions{})
	harness.Check(t, err)
	harness.Expect(t, "the host's annotation after it", copied.GetAnnotations()[hostsKey], "")
	without("copying the tenant's annotations wipes %s", hostsKey)
}

// awaitQuiet waits until no Service is written on either side, and returns the number of writes so far.
func (w *world) awaitQuiet(t *testing.T, tn *tenant) (writes int) {
	t.Helper()
	harness.Eventually(t, "writes have stopped", func() error {
		writes = requestCount(t, serviceWriteCounter, w.host, tn.virtual)
		time.Sleep(quietSpell)
		return harness.Equal(requestCount(t, serviceWriteCounter, w.host, tn.virtual), writes)
	})
	return writes
}

var serviceWriteCounter = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="services".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\d+)$`)

var budgetReads = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="poddisruptionbudgets".*verb="GET".*\} (\d+)$`)

// requestCount asks the API servers, which also count writes that change nothing.
func requestCount(t *testing.T, counter *regexp.Regexp, clusters ...*harness.Cluster) (total int) {
	t.Helper()
	for _, cluster := range clusters {
		metrics, err := cluster.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
		harness.Check(t, err)
		total += sumOf(t, counter, string(metrics))
	}
	return total
}
