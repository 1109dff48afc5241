package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"testing"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

var (
	importNamespaces = flag.Int("import-namespaces", 100, "the namespaces that operators/many-namespaces imports into, before it doubles them")
	storageClasses   = storagev1.SchemeGroupVersion.WithResource("storageclasses")
	secretRequests   = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="secrets".*\} (\d+)$`)
)

// platform creates a host namespace for what one tenant is offered.
func (s scene) platform(t *testing.T) string {
	s.host.CreateNamespace(t, "platform-"+s.Name)
	return "platform-" + s.Name
}

func (s scene) mirrorSelector(t *testing.T) string {
	tenant, err := s.client.GetTenant(t.Context())
	harness.Check(t, err)
	return tenant.GetMirrorSelector()
}

// secretMirrors counts the Secrets of one name that are marked as mirrors, by their value.
func (s scene) secretMirrors(t *testing.T, name string) map[string]int {
	found, err := s.virtual.CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{LabelSelector: s.mirrorSelector(t), FieldSelector: "metadata.name=" + name})
	harness.Check(t, err)
	counts := map[string]int{}
	for _, mirror := range found.Items {
		counts[string(mirror.Data["key"])]++
	}
	return counts
}

func (s scene) awaitSecretMirrors(t *testing.T, name string, want map[string]int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("the mirrors are ", want), func() error { return harness.Equal(s.secretMirrors(t, name), want) })
}

func (s scene) namespaceCount(t *testing.T) int {
	found, err := s.virtual.CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})
	harness.Check(t, err)
	return len(found.Items)
}

func (s scene) importsASecret(t *testing.T) {
	platform, taken := s.platform(t), s.in(t, "imports-taken")
	offer := func(name, value string) { s.host.Apply(t, platform, secret(name, value)) }
	source := place{s.host, secrets, platform, "wildcard"}
	offer("wildcard", "first")
	offer("registry", "password")
	offer("not-offered", "private")
	taken.apply(t, secret("tls", "the tenant's"))
	own := place{s.virtual, secrets, taken.namespace, "tls"}
	ownBefore := own.await(t)
	everywhere := fmt.Sprintf(`{kind: Secret, from: %s/wildcard, to: "*/tls"}`, platform)
	s.setRules(t, fmt.Sprintf(`imports: [%s, {kind: Secret, from: %s/registry, to: %s/pull}]`, everywhere, platform, s.namespace))

	mirror, copied := s.sides(secrets, "tls")
	mirror.awaitField(t, encoded("first"), "data", "key")
	later := s.in(t, "imports-later")
	offered := s.namespaceCount(t) - 1
	s.awaitSecretMirrors(t, "tls", map[string]int{"first": offered})
	s.awaitSecretMirrors(t, "pull", map[string]int{"password": 1})
	s.awaitEventOn(t, own, "MirrorBlocked")
	all, err := s.virtual.CoreV1().Secrets(later.namespace).List(t.Context(), metav1.ListOptions{})
	harness.Check(t, err)
	harness.Expect(t, "the Secrets of a new namespace", len(all.Items), 1)
	harness.Expect(t, "an import that no pod uses is absent from the host", copied.absent(t), true)

	mounted := s.mountedSecret(t, "tls")
	mounted.awaitField(t, encoded("first"), "data", "key")
	offer("wildcard", "rotated")
	s.awaitSecretMirrors(t, "tls", map[string]int{"rotated": offered})
	mounted.awaitField(t, encoded("rotated"), "data", "key")

	sourceBefore := source.await(t)
	mirror.patch(t, `{"data": {"key": "`+encoded("the tenant's")+`"}}`)
	mirror.awaitField(t, encoded("rotated"), "data", "key")
	mirror.remove(t)
	mirror.awaitField(t, encoded("rotated"), "data", "key")
	harness.Expect(t, "the source", source.await(t), sourceBefore)

	source.remove(t)
	s.awaitSecretMirrors(t, "tls", map[string]int{})
	mounted.awaitGone(t)
	offer("wildcard", "back")
	s.awaitSecretMirrors(t, "tls", map[string]int{"back": offered})

	// One import loses its source and the other its rule, while no syncer runs.
	s.syncer.Kill()
	source.remove(t)
	s.setRules(t, "imports: ["+everywhere+"]")
	s.syncer.Restart(t)
	s.awaitSecretMirrors(t, "tls", map[string]int{})
	s.awaitSecretMirrors(t, "pull", map[string]int{})

	offer("wildcard", "last")
	s.awaitSecretMirrors(t, "tls", map[string]int{"last": offered})
	s.setRules(t, "")
	s.awaitSecretMirrors(t, "tls", map[string]int{})
	mounted.awaitGone(t)
	harness.Expect(t, "the tenant's own Secret", own.await(t), ownBefore)
	place{s.virtual, pods, s.namespace, "web"}.remove(t)
}

// replace does what `kubectl replace` does with a manifest that has only a name and these fields.
func (p place) replace(t *testing.T, fields map[string]any) {
	t.Helper()
	held, manifest := p.await(t), &unstructured.Unstructured{Object: fields}
	manifest.SetGroupVersionKind(held.GroupVersionKind())
	manifest.SetName(p.name)
	manifest.SetResourceVersion(held.GetResourceVersion())
	_, err := p.cluster.Dynamic.Resource(p.resource).Namespace(p.namespace).Update(t.Context(), manifest, metav1.UpdateOptions{})
	harness.Check(t, err)
}

func (s scene) undoesAReplacement(t *testing.T) {
	platform, hosts, tenants := s.platform(t), encoded("the host's"), encoded("the tenant's")
	s.setRules(t, fmt.Sprintf("imports: [{kind: Secret, from: %s/it, to: %s}, {kind: ConfigMap, from: %[1]s/it, to: %[2]s}]", platform, s.namespace))
	for kind, resource := range map[string]schema.GroupVersionResource{"Secret": secrets, "ConfigMap": configMaps} {
		s.host.Apply(t, platform, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: it}, data: {key: %s}}", kind, hosts))
		mirror, _ := s.sides(resource, "it")
		replace := func() { mirror.replace(t, map[string]any{"data": map[string]any{"key": tenants}}) }
		for range 2 {
			replace()
			mirror.awaitField(t, hosts, "data", "key")
		}

		mirror.patch(t, `{"metadata": {"annotations": {"vtranslate/own": "true"}}}`)
		replace()
		s.awaitEventOn(t, mirror, "MirrorBlocked")
		time.Sleep(quietSpell)
		harness.Expect(t, "a "+kind+" that the tenant has made its own", field(mirror.await(t), "data", "key"), any(tenants))
	}
}

func (s scene) leavesAStatusToItsController(t *testing.T) {
	platform, offers := s.platform(t), s.customKind("Offer")
	s.host.Apply(t, "", offers.definition())
	s.host.Apply(t, platform, offers.object("gold"))
	original, mirror := place{s.host, offers.GroupVersionResource, platform, "gold"}, place{s.virtual, offers.GroupVersionResource, s.namespace, "gold"}
	s.setRules(t, fmt.Sprintf("imports: [{group: %s, kind: Offer, from: %s/gold, to: %s}]", offers.Group, platform, s.namespace))
	for _, said := range []string{"first", "second"} {
		original.patch(t, `{"status": {"by": "`+said+`"}}`, "status")
		mirror.awaitField(t, said, "status", "by")
	}

	// The test is the tenant's own controller of that kind.
	mirror.patch(t, `{"status": {"by": "the tenant"}}`, "status")
	original.patch(t, `{"spec": {"secretName": "changed"}}`)
	mirror.awaitField(t, "changed", "spec", "secretName")
	time.Sleep(quietSpell)
	harness.Expect(t, "the status", field(mirror.await(t), "status", "by"), any("the tenant"))
}

func (s scene) importsBySelector(t *testing.T) {
	class := func(name, offeredTo string) (mirror, original place) {
		name += "-" + s.Name
		s.host.Apply(t, "", fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s, labels: {offered: %s}}, provisioner: disks.example}",
			name, offeredTo))
		return place{s.virtual, storageClasses, "", name}, place{s.host, storageClasses, "", name}
	}
	fast, _ := class("fast", s.Name)
	private, _ := class("private", "nobody")
	plans := s.customKind("Plan")
	s.host.Apply(t, "", definition(plans.Group, plans.kind, "Cluster", "string"))
	s.host.Apply(t, "", plans.object("gold"))
	gold := place{s.virtual, plans.GroupVersionResource, "", "gold"}
	s.setRules(t, fmt.Sprintf("imports: [{group: storage.k8s.io, kind: StorageClass, selector: {matchLabels: {offered: %s}}}, {group: %s, kind: Plan, from: gold}]",
		s.Name, plans.Group))

	fast.awaitField(t, "disks.example", "provisioner")
	gold.await(t)
	slow, slowOnHost := class("slow", s.Name)
	slow.await(t)
	harness.Expect(t, "the class that is not offered is absent", private.absent(t), true)

	s.apply(t, claim("data", "storageClassName: "+fast.name))
	virtualClaim, hostClaim := s.sides(claims, "data")
	hostClaim.awaitField(t, fast.name, "spec", "storageClassName")
	virtualClaim.remove(t)

	slowOnHost.patch(t, `{"metadata": {"labels": {"offered": null}}}`)
	slow.awaitGone(t)

	// The next syncer is told of neither kind.
	s.syncer.Kill()
	s.setRules(t, "")
	s.syncer.Restart(t)
	fast.awaitGone(t)
	gold.awaitGone(t)
}

// work is what an import costs.
type work struct{ calls, virtualRequests, hostRequests int }

func (s scene) importsInLinearWork(t *testing.T) {
	platform := s.platform(t)
	source := place{s.host, secrets, platform, "shared"}
	s.setRules(t, fmt.Sprintf(`imports: [{kind: Secret, from: %s/shared, to: "*/shared"}]`, platform))
	// The test watches, so that its own requests do not count.
	history := s.virtual.Record(t, "", secrets)
	atRest := func() (last work) {
		harness.Eventually(t, "the syncer rests", func() error {
			before := s.callCount(t)
			time.Sleep(quietSpell / 2)
			last = work{s.callCount(t), requestCount(t, secretRequests, s.virtual), requestCount(t, secretRequests, s.host)}
			return harness.Equal(last.calls, before)
		})
		return last
	}
	changes := func() (count int) {
		for _, change := range history.Changes() {
			if change.Object.GetName() == source.name {
				count++
			}
		}
		return count
	}

	var costs []work
	for _, size := range []int{*importNamespaces, 2 * *importNamespaces} {
		for i := s.namespaceCount(t); i < size; i++ {
			s.virtual.Apply(t, "", fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: many-%d}}", i))
		}
		harness.Expect(t, "namespaces", s.namespaceCount(t), size)
		step := func(change func()) {
			want := changes() + size
			change()
			harness.Eventually(t, "every mirror has changed once", func() error { return harness.Equal(changes(), want) })
		}
		offer := func(value string) { step(func() { s.host.Apply(t, platform, secret(source.name, value)) }) }
		// This shows that the syncer has the rule and every namespace.
		offer("first")
		before, began := atRest(), time.Now()
		offer("rotated")
		step(func() { source.remove(t) })
		offer("back")
		took, after := time.Since(began), atRest()
		cost := work{after.calls - before.calls, after.virtualRequests - before.virtualRequests, after.hostRequests - before.hostRequests}
		t.Logf("rotating, deleting and creating one Secret in %d namespaces took %+v in %v", size, cost, took)
		// Each of the three changes may take a call, one to confirm, and one for the write's echo.
		harness.Expect(t, fmt.Sprintf("%+v is at most 9 calls and 9 requests to each side for each namespace", cost),
			max(cost.calls, cost.virtualRequests, cost.hostRequests) <= 9*size, true)
		costs = append(costs, cost)
		step(func() { source.remove(t) })
	}
	harness.Expect(t, fmt.Sprintf("%+v has grown by at most 2.5 times", costs),
		2*costs[1].calls <= 5*costs[0].calls && 2*costs[1].virtualRequests <= 5*costs[0].virtualRequests, true)
}
