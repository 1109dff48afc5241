package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	crashReplicas = 20
	crashServices = 6
)

func (w *world) crashes(t *testing.T) {
	heading("6. The service and a syncer are killed in mid-sync.")
	for _, victim := range w.tenants {
		w.crash(t, victim)
	}
}

func (w *world) crash(t *testing.T, victim *tenant) {
	namespace := "crash-of-" + victim.Name
	histories := map[*tenant]*harness.History{}
	for _, tn := range w.tenants {
		histories[tn] = w.host.Record(t, tn.Namespace, pods, services, budgets)
		tn.virtual.CreateNamespace(t, namespace)
		tn.virtual.Apply(t, namespace, service("doomed", "", 80))
		_, doomed := w.sidesOf(tn, services, namespace, "doomed")
		doomed.await(t)
	}
	addServices := func(from, to int) {
		for i := from; i < to; i++ {
			for _, tn := range w.tenants {
				tn.virtual.Apply(t, namespace, service(fmt.Sprint("web-", i), "", 80))
			}
		}
	}

	for _, tn := range w.tenants {
		tn.virtual.Apply(t, namespace, deployment(crashReplicas-1))
	}
	harness.Eventually(t, "the first pod is copied", func() error { return harness.Equal(len(w.copiesOf(t, victim, namespace)) > 0, true) })
	addServices(0, crashServices/2)
	victim.syncer.Kill()
	w.service.Kill()
	say("   killed   the service and %s's syncer, with %d of its %d pods copied", victim.Name, len(w.copiesOf(t, victim, namespace)), crashReplicas)

	// The tenants carry on.
	addServices(crashServices/2, crashServices)
	for _, tn := range w.tenants {
		tn.virtual.Apply(t, namespace, deployment(crashReplicas))
		place{tn.virtual, services, namespace, "doomed"}.remove(t)
	}
	victim.syncer.Restart(t)
	time.Sleep(quietSpell)
	for _, tn := range w.tenants {
		harness.Expect(t, "deletions while the service is away", named(histories[tn], watch.Deleted), nil)
	}

	w.service.Restart(t)
	for _, tn := range w.tenants {
		_, doomed := w.sidesOf(tn, services, namespace, "doomed")
		doomed.awaitGone(t)
		awaitReady(t, tn.virtual, namespace, crashReplicas)
		w.awaitOneCopyEach(t, tn, pods, namespace, "status", "phase")
		w.awaitOneCopyEach(t, tn, services, namespace, "spec", "clusterIP")

		harness.Eventually(t, "only the orphan was ever deleted", func() error {
			return harness.Equal(named(histories[tn], watch.Deleted), []string{"Service " + doomed.name})
		})
		created := named(histories[tn], watch.Added)
		harness.Expect(t, "each object was created once", slices.Compact(slices.Clone(created)), created)
		say("   after    %s: %d pods and %d Services, one copy each; none lost, and the orphan swept", tn.Name, crashReplicas, crashServices)
	}
}

// awaitOneCopyEach waits until both sides have the same objects, by virtual uid, with the same value in a field.
func (w *world) awaitOneCopyEach(t *testing.T, tn *tenant, resource schema.GroupVersionResource, namespace string, path ...string) {
	t.Helper()
	harness.Eventually(t, "the "+resource.Resource+" agree", func() error {
		virtual, err := tn.virtual.Dynamic.Resource(resource).Namespace(namespace).List(t.Context(), metav1.ListOptions{})
		harness.Check(t, err)
		host, err := w.host.Dynamic.Resource(resource).Namespace(tn.Namespace).List(t.Context(), metav1.ListOptions{})
		harness.Check(t, err)
		want, got := map[string][]any{}, map[string][]any{}
		for _, object := range virtual.Items {
			want[string(object.GetUID())] = []any{field(&object, path...)}
		}
		for _, object := range host.Items {
			if of, _, _ := vtranslate.VirtualName(&object); of == namespace {
				uid := object.GetAnnotations()["vcluster.loft.sh/object-uid"]
				got[uid] = append(got[uid], field(&object, path...))
			}
		}
		return harness.Equal(got, want)
	})
}

// named lists the objects that had a kind of change, sorted, once for each time.
func named(history *harness.History, wanted watch.EventType) (names []string) {
	for _, change := range history.Changes() {
		if change.Type == wanted {
			names = append(names, change.Object.GetKind()+" "+change.Object.GetName())
		}
	}
	slices.Sort(names)
	return names
}
