package vcluster

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// A syncer that fights writes many times a second.
const quietSpell = 2 * time.Second

// leftovers would keep the next part's vcluster busy. Controllers come before their pods.
var leftovers = []schema.GroupVersionResource{
	appsv1.SchemeGroupVersion.WithResource("deployments"),
	appsv1.SchemeGroupVersion.WithResource("replicasets"),
	appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
	networkingv1.SchemeGroupVersion.WithResource("networkpolicies"),
	corev1.SchemeGroupVersion.WithResource("services"),
	corev1.SchemeGroupVersion.WithResource("pods"),
}

// newNamespace makes a virtual namespace, whose workloads and their copies go when the part ends.
func (w *world) newNamespace(t *testing.T, name string) string {
	t.Helper()
	w.virtual.CreateNamespace(t, name)
	t.Cleanup(func() {
		empty(t, w.virtual, name, "")
		empty(t, w.host, tenant.Namespace, "vcluster.loft.sh/namespace="+name)
	})
	return name
}

func empty(t *testing.T, cluster *harness.Cluster, namespace, selector string) {
	ctx, atOnce := context.WithoutCancel(t.Context()), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
	for _, resource := range leftovers {
		harness.Check(t, cluster.Dynamic.Resource(resource).Namespace(namespace).DeleteCollection(ctx, atOnce, metav1.ListOptions{LabelSelector: selector}))
	}
}

// writesTo asks both API servers, which also count the writes that fail or change nothing.
func (w *world) writesTo(t *testing.T, resources ...string) int {
	t.Helper()
	return w.requests(t, "POST|PUT|PATCH|APPLY|DELETE", resources...)
}

func (w *world) requests(t *testing.T, verbs string, resources ...string) (total int) {
	t.Helper()
	counter := regexp.MustCompile(`(?m)^apiserver_request_total\{.*,resource="(?:` + strings.Join(resources, "|") + `)".*verb="(?:` + verbs + `)".*\} (\d+)$`)
	for _, cluster := range []*harness.Cluster{w.host, w.virtual} {
		metrics, err := cluster.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
		harness.Check(t, err)
		for _, series := range counter.FindAllSubmatch(metrics, -1) {
			count, err := strconv.Atoi(string(series[1]))
			harness.Check(t, err)
			total += count
		}
	}
	return total
}

// awaitQuiet waits for a spell without writes to these resources, and returns how many there have been.
func (w *world) awaitQuiet(t *testing.T, resources ...string) int {
	t.Helper()
	writes := w.writesTo(t, resources...)
	harness.Eventually(t, "writes have stopped", func() error {
		time.Sleep(quietSpell)
		before := writes
		writes = w.writesTo(t, resources...)
		return harness.Equal(writes, before)
	})
	return writes
}

// awaitSyncError waits for the Event in which vcluster tells a tenant why a write failed.
func (w *world) awaitSyncError(t *testing.T, namespace, text string) {
	t.Helper()
	w.awaitEvent(t, namespace, "SyncError", text)
}

func (w *world) awaitEvent(t *testing.T, namespace, reason, text string) {
	t.Helper()
	harness.Eventually(t, "an Event says "+text, func() error {
		events, err := w.virtual.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
		harness.Check(t, err)
		var messages []string
		for _, event := range events.Items {
			if strings.Contains(event.Message, text) {
				return nil
			}
			messages = append(messages, event.Message)
		}
		return fmt.Errorf("they say %q", messages)
	})
}

// virtualNamespaceOf is empty for what is no copy, such as the Services that vcluster makes and deletes for its nodes.
func virtualNamespaceOf(onHost harness.Change) string {
	return onHost.Object.GetLabels()["vcluster.loft.sh/namespace"]
}

// hostName holds for the tests' names, which are too short to be hashed.
func hostName(namespace, name string) string {
	return name + "-x-" + namespace + "-x-" + tenant.Name
}

func (w *world) copiesOf(t *testing.T, namespace string) []corev1.Pod {
	t.Helper()
	list, err := w.host.CoreV1().Pods(tenant.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "vcluster.loft.sh/namespace=" + namespace})
	harness.Check(t, err)
	return list.Items
}

// awaitRunning waits until a virtual namespace has just so many pods on the host, all running, and returns them.
func (w *world) awaitRunning(t *testing.T, namespace string, count int) (copies []corev1.Pod) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s has %d running pods", namespace, count), func() error {
		copies = w.copiesOf(t, namespace)
		for _, pod := range copies {
			if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("%s is not running: %v", pod.Name, pod.Status)
			}
		}
		return harness.Equal(len(copies), count)
	})
	return copies
}
