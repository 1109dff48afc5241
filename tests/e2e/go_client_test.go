package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// byHand is a scene whose objects are synced only when the test says so.
type byHand struct {
	scene
	vtranslate.Syncer
}

// goClient covers the client's Syncer where its timing matters. It borrows the virtual cluster of the Python
// syncer, which is stopped, for a third tenant.
func (w *world) goClient(t *testing.T) {
	w.tenants[1].syncer.Kill()
	tn := &tenant{Tenant: vtranslate.Tenant{Namespace: "vc-team-c", Name: "team-c"}, virtual: w.tenants[1].virtual}
	api := w.host.AddTenant(t, tn.Tenant)
	tn.client = w.service.Client(t, vtranslate.Config{Tenant: tn.Tenant, Cluster: &vtranslatev1.Cluster{DnsIp: dnsIP, KubernetesIp: api.Spec.ClusterIP}})

	for _, test := range []struct {
		name string
		run  func(byHand, *testing.T)
	}{
		{"older-cluster", byHand.aWriteThatChangesNothingEndsTheLoop},
		{"stale-cache", byHand.aCacheIsNoReasonToDelete},
		{"interrupted-create", byHand.anInterruptedCreateIsFinished},
		{"secret-in-the-way", byHand.aTenantsSecretIsNotTakenForTokens},
		{"interrupted-service", byHand.anInterruptedAddressChangeIsFinished},
		{"hooks-and-sweeps", byHand.hooksAndSweepsWork},
		{"mirrors", byHand.aMirrorIsSyncedByHand},
		{"upgrade", byHand.twoReleasesAnswerInTurn},
		{"one-page", byHand.theOnePageSyncerWorks},
	} {
		t.Run(test.name, func(t *testing.T) {
			syncer := vtranslate.Syncer{Client: tn.client, Clusters: vtranslate.Clusters{Virtual: tn.virtual.API, Host: w.host.API}}
			test.run(byHand{w.newScene(t, tn, test.name), syncer}, t)
		})
	}
}

func (h byHand) sync(t *testing.T, kind, name string) error {
	_, err := h.Sync(t.Context(), &vtranslate.ObjectRef{ApiVersion: "v1", Kind: kind, Namespace: h.namespace, Name: name})
	return err
}

func (h byHand) runPod(t *testing.T) (virtual, host place) {
	h.apply(t, pod("web"))
	virtual, host = h.sides(pods, "web")
	harness.Check(t, h.sync(t, "Pod", "web"))
	host.awaitField(t, "Running", "status", "phase")
	harness.Check(t, h.sync(t, "Pod", "web"))
	harness.Expect(t, "the virtual phase", field(virtual.await(t), "status", "phase"), "Running")
	return virtual, host
}

// newerHost reports a status field that the virtual API server does not know.
type newerHost struct{ vtranslate.Resource }

func (n newerHost) Get(ctx context.Context, name string, options metav1.GetOptions, subresources ...string) (*unstructured.Unstructured, error) {
	object, err := n.Resource.Get(ctx, name, options, subresources...)
	if err != nil {
		return nil, err
	}
	return object, unstructured.SetNestedField(object.Object, "new", "status", "fromTheFuture")
}

func (h byHand) aWriteThatChangesNothingEndsTheLoop(t *testing.T) {
	h.runPod(t)
	h.Clusters.Host.Resource = func(resource schema.GroupVersionResource, namespace string) vtranslate.Resource {
		return newerHost{h.host.API.Resource(resource, namespace)}
	}
	answersWithWrites := 0
	h.BeforeWrites = func(context.Context, vtranslate.Step) error {
		answersWithWrites++
		return nil
	}
	harness.Check(t, h.sync(t, "Pod", "web"))
	harness.Expect(t, "answers with writes", answersWithWrites, 1)
}

func (h byHand) aCacheIsNoReasonToDelete(t *testing.T) {
	virtual, host := h.runPod(t)
	holding := func(objects ...runtime.Object) vtranslate.Getter {
		return vtranslate.GetterFunc(func(ctx context.Context, ref *vtranslate.ObjectRef) ([]runtime.Object, error) {
			if ref.GetKind() != "Pod" {
				return h.virtual.API.Get(ctx, ref)
			}
			return objects, nil
		})
	}
	predecessor := virtual.await(t)
	predecessor.SetUID("of-an-earlier-pod")
	versions := func() []string {
		return []string{virtual.await(t).GetResourceVersion(), host.await(t).GetResourceVersion()}
	}
	before := versions()

	for name, caches := range map[string][2]vtranslate.Getter{
		"that lacks the virtual pod": {holding(), holding(host.await(t))},
		"that lacks the copy":        {holding(virtual.await(t)), holding()},
		"that has an earlier pod":    {holding(predecessor), holding(host.await(t))},
	} {
		h.VirtualCache, h.HostCache = caches[0], caches[1]
		harness.Check(t, h.sync(t, "Pod", "web"))
		harness.Expect(t, "versions after a cache "+name, versions(), before)
	}
}

var errCrash = errors.New("the syncer has crashed")

// crashingAt lets writes to a resource through until the nth, which fails.
func crashingAt(api vtranslate.API, resource schema.GroupVersionResource, nth int) vtranslate.API {
	return vtranslate.API{Mapper: api.Mapper, Resource: func(asked schema.GroupVersionResource, namespace string) vtranslate.Resource {
		if asked != resource {
			return api.Resource(asked, namespace)
		}
		return crashing{api.Resource(asked, namespace), &nth}
	}}
}

type crashing struct {
	vtranslate.Resource
	countdown *int
}

func (c crashing) Create(ctx context.Context, object *unstructured.Unstructured, options metav1.CreateOptions, subresources ...string) (*unstructured.Unstructured, error) {
	if *c.countdown--; *c.countdown <= 0 {
		return nil, errCrash
	}
	return c.Resource.Create(ctx, object, options, subresources...)
}

func (c crashing) Patch(ctx context.Context, name string, patchType types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (*unstructured.Unstructured, error) {
	if *c.countdown--; *c.countdown <= 0 {
		return nil, errCrash
	}
	return c.Resource.Patch(ctx, name, patchType, data, options, subresources...)
}

func (h byHand) anInterruptedCreateIsFinished(t *testing.T) {
	_, tokenSecret := h.sides(secrets, "web-sa-token")
	h.apply(t, pod("web"))
	h.Clusters.Host = crashingAt(h.host.API, pods, 1)
	harness.Expect(t, "the sync crashed", errors.Is(h.sync(t, "Pod", "web"), errCrash), true)
	harness.Expect(t, "the token Secret is absent", tokenSecret.absent(t), false)

	place{h.virtual, pods, h.namespace, "web"}.remove(t)
	h.Clusters.Host = h.host.API
	virtual, _ := h.runPod(t)
	stored, err := h.host.CoreV1().Secrets(h.Namespace).Get(t.Context(), tokenSecret.name, metav1.GetOptions{})
	harness.Check(t, err)
	harness.Expect(t, "tokens", len(stored.Data), 1)
	for _, token := range stored.Data {
		harness.Check(t, h.checkToken(t, string(token), virtual))
	}
}

func (h byHand) aTenantsSecretIsNotTakenForTokens(t *testing.T) {
	h.apply(t, secret("web-sa-token", "the tenant's"), pod("web"))
	harness.Check(t, h.sync(t, "Secret", "web-sa-token"))
	_, host := h.sides(secrets, "web-sa-token")
	before := host.await(t)

	if err := h.sync(t, "Pod", "web"); err == nil || !strings.Contains(err.Error(), "rename that Secret or the pod") {
		t.Fatalf("got %v", err)
	}
	harness.Expect(t, "the tenant's Secret", host.await(t), before)
}

func (h byHand) anInterruptedAddressChangeIsFinished(t *testing.T) {
	for nth, name := range []string{"first", "second", "third"} {
		// A cluster allocates the low addresses only when asked, so the host's differs. The syncer's own field manager
		// asks, or the address would count as the tenant's choice, and the host would be asked for it too.
		manifest := fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {clusterIP: 10.96.0.%d, ports: [{port: 80}]}}`, name, 20+nth)
		_, err := h.virtual.Dynamic.Resource(services).Namespace(h.namespace).
			Create(t.Context(), harness.Parse(t, manifest)[0], metav1.CreateOptions{FieldManager: vtranslate.FieldManager})
		harness.Check(t, err)
		virtual, host := h.sides(services, name)
		before := virtual.await(t)

		h.Clusters.Virtual = crashingAt(h.virtual.API, services, nth+1)
		harness.Expect(t, "the sync crashed at the "+name+" patch", errors.Is(h.sync(t, "Service", name), errCrash), true)
		h.Clusters.Virtual = h.virtual.API
		harness.Check(t, h.sync(t, "Service", name))

		after := virtual.await(t)
		harness.Expect(t, "the uid", after.GetUID(), before.GetUID())
		harness.Expect(t, "the annotations", after.GetAnnotations(), before.GetAnnotations())
		harness.Expect(t, "the spec", field(after, "spec"), field(host.await(t), "spec"))
	}
}

// A program written for the first release sweeps a token Secret by its virtual name, and keeps budgets in a hook.
func (h byHand) hooksAndSweepsWork(t *testing.T) {
	var steps []string
	h.BeforeWrites = func(_ context.Context, step vtranslate.Step) error {
		if step.Virtual == nil || step.Direction != vtranslate.ToHost {
			return nil
		}
		wanted, err := step.Result.Unstructured()
		steps = append(steps, fmt.Sprint(step.Virtual.GetKind(), " ", step.Result.GetAction(), " ", wanted.GetName()))
		return err
	}
	virtual, host := h.runPod(t)
	harness.Expect(t, "the last step to the host", steps[len(steps)-1], "Pod ACTION_CREATE "+host.name)

	_, tokens := h.sides(secrets, "web-sa-token")
	_, name, _ := vtranslate.VirtualName(tokens.await(t))
	harness.Check(t, h.sync(t, "Secret", name))
	harness.Expect(t, "a running pod's tokens are absent", tokens.absent(t), false)
	virtual.remove(t)
	host.remove(t)
	harness.Check(t, h.sync(t, "Secret", name))
	harness.Expect(t, "the tokens of a pod that is gone are absent", tokens.absent(t), true)
}

func (h byHand) aMirrorIsSyncedByHand(t *testing.T) {
	platform := h.platform(t)
	h.host.Apply(t, platform, secret("offered", "value"))
	h.service.SetRules(t, fmt.Sprintf("defaults: {imports: [{kind: Secret, from: %s/offered, to: %s/imported}]}", platform, h.namespace))
	defer h.service.SetRules(t, "")
	// A cache of the host has only the tenant's copies.
	h.HostCache = vtranslate.GetterFunc(func(context.Context, *vtranslate.ObjectRef) ([]runtime.Object, error) { return nil, nil })

	outcome, err := h.SyncUnused(t.Context(), &vtranslate.ObjectRef{ApiVersion: "v1", Kind: "Namespace", Name: h.namespace})
	harness.Check(t, err)
	harness.Expect(t, "the namespace's mirrors", len(outcome.Mirrors), 1)
	_, err = h.SyncUnused(t.Context(), outcome.Mirrors[0])
	harness.Check(t, err)
	mirror, copied := h.sides(secrets, "imported")
	harness.Expect(t, "the mirror's value", field(mirror.await(t), "data", "key"), any(encoded("value")))
	harness.Expect(t, "the mirror is absent from the host", copied.absent(t), true)

	place{h.host, secrets, platform, "offered"}.remove(t)
	_, err = h.SyncUnused(t.Context(), outcome.Mirrors[0])
	harness.Check(t, err)
	harness.Expect(t, "the mirror is absent", mirror.absent(t), true)
}

// It gets a virtual cluster of its own, since it would sync all that the other scenarios have left behind.
func (h byHand) theOnePageSyncerWorks(t *testing.T) {
	h.tenant = &tenant{Tenant: vtranslate.Tenant{Namespace: "vc-team-d", Name: "team-d"}, virtual: harness.StartClusters(t, harness.VirtualParts)[0]}
	api := h.host.AddTenant(t, h.Tenant)
	h.virtual.CreateNamespace(t, h.namespace)
	history := h.host.Record(t, h.Namespace, pods, budgets)
	harness.Start(t, harness.Build(t, "clients/go-syncer/examples/onepage"),
		h.virtual.Kubeconfig, h.host.Kubeconfig, h.service.Address, h.String(), dnsIP, api.Spec.ClusterIP)

	h.apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}`, oneAtATime)
	virtual, host := h.sides(configMaps, "settings")
	_, budget := h.sides(budgets, "web")
	for _, replicas := range []int{3, 2} {
		h.apply(t, deployment(replicas, "volumes: [{name: a, configMap: {name: settings}}]"))
		awaitReady(t, h.virtual, h.namespace, replicas)
		budget.awaitField(t, int64(replicas-1), "spec", "minAvailable")
	}
	harness.Expect(t, "the most pods that a drain could ever have taken", history.MostUnprotected(h.namespace), 1)
	virtual.patch(t, `{"data": {"colour": "blue"}}`)
	host.awaitField(t, "blue", "data", "colour")
	virtual.remove(t)
	host.awaitGone(t)
}
