package vcluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	nameKey    = "app.kubernetes.io/name"
	statusName = "vtranslate-plugin-blue"
	shopPods   = 3
	shop       = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app.kubernetes.io/name: shop}}
  template: {metadata: {labels: {app.kubernetes.io/name: shop}}, spec: {` + containers + `}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {selector: {matchLabels: {app.kubernetes.io/name: shop}}, maxUnavailable: 1}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec: {podSelector: {matchLabels: {app.kubernetes.io/name: shop}}}`
)

var (
	policies = settings{"sync.toHost.networkPolicies.enabled": true}
	amended  = []string{"pods", "services", "poddisruptionbudgets", "networkpolicies"}
	watched  = []schema.GroupVersionResource{
		corev1.SchemeGroupVersion.WithResource("pods"),
		corev1.SchemeGroupVersion.WithResource("services"),
		policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
		networkingv1.SchemeGroupVersion.WithResource("networkpolicies"),
		discoveryv1.SchemeGroupVersion.WithResource("endpointslices"),
	}
	// selectorPaths lead to a plain map of labels, by kind.
	selectorPaths = map[string][]string{
		"Service":             {"spec", "selector"},
		"PodDisruptionBudget": {"spec", "selector", "matchLabels"},
		"NetworkPolicy":       {"spec", "podSelector", "matchLabels"},
	}
)

// inAndOut takes a running tenant from stock vcluster to isolated labels and back.
func (w *world) inAndOut(t *testing.T) {
	w.service.SetRules(t, "")
	w.startStock(t, policies)
	harness.Check(t, w.host.CoreV1().ConfigMaps(tenant.Namespace).DeleteCollection(t.Context(), metav1.DeleteOptions{},
		metav1.ListOptions{FieldSelector: "metadata.name=" + statusName}))
	namespace := w.openShop(t, "moved")
	w.awaitQuiet(t, amended...)
	onHost, inTenant := w.host.Record(t, tenant.Namespace, watched...), w.virtual.Record(t, namespace, watched[:4]...)

	t.Run("observe", func(t *testing.T) { w.observe(t, namespace) })
	t.Run("move", func(t *testing.T) {
		w.service.SetRules(t, "defaults: {resources: [{kind: Service, refuse: [{name: hold, paths: [spec.selector], reason: hold on}]}]}")
		w.launch(t, policies)
		w.awaitEvent(t, namespace, "ReferenceNotPermitted", "hold on")
		w.vcluster.AwaitLog(t, "copies that do not follow the rules: 1")
		w.awaitStatus(t, "phase", "Labelling")
		w.awaitSpellings(t, namespace, "both, plain, plain, plain")

		w.vcluster.Stop()
		w.service.SetRules(t, "")
		w.startByTheManual(t, policies)
		w.awaitSettled(t)
		w.awaitSpellings(t, namespace, "isolated, isolated, isolated, isolated")
		w.host.AwaitBudget(t, tenant.Namespace, hostName(namespace, "web"), func(status policyv1.PodDisruptionBudgetStatus) error {
			return harness.Equal([]int32{status.CurrentHealthy, status.DisruptionsAllowed}, []int32{shopPods, 1})
		})

		w.expectRest(t, onHost, "a restart", func() { w.start(t, policies) })
		w.expectRest(t, onHost, "a change of leader", func() { w.followThenLead(t, policies) })

		w.service.SetRules(t, vclustersLabels)
		w.awaitSettled(t)
		w.awaitSpellings(t, namespace, "plain, plain, plain, plain")
	})
	t.Run("removal", func(t *testing.T) {
		w.startStock(t, policies)
		harness.Eventually(t, "the budget is vcluster's again", func() error {
			return harness.Equal(w.hostBudget(t, namespace).Spec.MaxUnavailable != nil, true)
		})
		w.awaitQuiet(t, amended...)
	})

	expectNoGap(t, onHost, namespace)
	expectNothingOfTheHosts(t, inTenant)
}

// offAndOn is for an operator who skips the manual: the plugin is rolled back, returns, and is then told to observe.
func (w *world) offAndOn(t *testing.T) {
	w.service.SetRules(t, "")
	w.start(t, policies)
	w.awaitSettled(t)
	namespace := w.openShop(t, "rolled-back")
	w.startStock(t, policies)
	w.awaitSpellings(t, namespace, "both, plain, plain, plain")
	w.awaitQuiet(t, "endpointslices")
	w.awaitEndpoints(t, namespace, "web", shopPods)
	onHost, inTenant := w.host.Record(t, tenant.Namespace, watched...), w.virtual.Record(t, namespace, watched[:4]...)

	w.start(t, policies)
	w.vcluster.AwaitLog(t, "The copies follow the rules")
	w.awaitSpellings(t, namespace, "isolated, isolated, isolated, isolated")

	observing := settings{"plugins.vtranslate.config.observe": true}
	maps.Copy(observing, policies)
	w.start(t, observing)
	w.vcluster.AwaitLog(t, "Not observing yet")
	w.awaitSummary(t, "still active")
	harness.Expect(t, "what the manual waits for", w.followManual(t, "## Remove the plugin", ""), "Settled ")
	w.awaitSpellings(t, namespace, "both, plain, plain, plain")
	w.drainOne(t, w.openShop(t, "opened-late"), shopPods)

	w.start(t, observing)
	w.awaitStatus(t, "phase", "Observing")
	w.awaitQuiet(t, amended...)
	expectNoGap(t, onHost, namespace)
	expectNothingOfTheHosts(t, inTenant)
}

// openShop returns the namespace once the shop has its endpoints.
func (w *world) openShop(t *testing.T, namespace string) string {
	t.Helper()
	w.virtual.Apply(t, w.newNamespace(t, namespace), shop)
	w.createService(t, namespace, "web", map[string]string{nameKey: "shop"})
	w.awaitReadyForTenant(t, namespace, shopPods)
	w.awaitEndpoints(t, namespace, "web", shopPods)
	return namespace
}

func expectNothingOfTheHosts(t *testing.T, inTenant *harness.History) {
	for _, change := range inTenant.Changes() {
		text, err := change.Object.MarshalJSON()
		harness.Check(t, err)
		if change.Type == watch.Deleted || strings.Contains(string(text), "vcluster.loft.sh/") {
			t.Fatalf("the tenant has seen this %s: %s", change.Type, text)
		}
	}
}

// expectNoGap replays all that the host has stored.
func expectNoGap(t *testing.T, history *harness.History, namespace string) {
	pods, selectors := map[string]labels.Set{}, map[string]labels.Set{}
	for _, change := range history.Changes() {
		object, kind := change.Object, change.Object.GetKind()
		if virtualNamespaceOf(change) != namespace {
			continue
		}
		harness.Expect(t, object.GetName()+" is going", change.Type == watch.Deleted || object.GetDeletionTimestamp() != nil, false)
		switch kind {
		case "Pod":
			pods[string(object.GetUID())] = object.GetLabels()
		case "EndpointSlice":
			var slice discoveryv1.EndpointSlice
			harness.Check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &slice))
			harness.Expect(t, "the ready endpoints", readyIn(slice), shopPods)
		default:
			selectors[kind], _, _ = unstructured.NestedStringMap(object.Object, selectorPaths[kind]...)
		}
		if least, found, _ := unstructured.NestedInt64(object.Object, "spec", "minAvailable"); found {
			harness.Expect(t, "minAvailable", least, shopPods-1)
		}
		for kind, selector := range selectors {
			for _, pod := range pods {
				if !selector.AsSelector().Matches(pod) {
					t.Fatalf("at version %s, the %s selects %v and misses %v", object.GetResourceVersion(), kind, selector, pod)
				}
			}
		}
	}
	harness.Expect(t, "the pods and the selectors that there have been", []int{len(pods), len(selectors)}, []int{shopPods, len(selectorPaths)})
}

func readyIn(slice discoveryv1.EndpointSlice) int {
	return len(slices.DeleteFunc(slice.Endpoints, func(endpoint discoveryv1.Endpoint) bool { return !*endpoint.Conditions.Ready }))
}

func (w *world) awaitEndpoints(t *testing.T, namespace, service string, count int) {
	t.Helper()
	harness.Eventually(t, "the Service has its endpoints", func() error {
		found, err := w.host.DiscoveryV1().EndpointSlices(tenant.Namespace).List(t.Context(),
			metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + hostName(namespace, service)})
		harness.Check(t, err)
		ready := 0
		for _, slice := range found.Items {
			ready += readyIn(slice)
		}
		return harness.Equal(ready, count)
	})
}

// awaitSpellings takes those of the name's key in the pods, the Service, the budget and the policy.
func (w *world) awaitSpellings(t *testing.T, namespace, wanted string) {
	t.Helper()
	harness.Eventually(t, "the keys are "+wanted, func() error {
		var all []string
		for _, resource := range watched[:4] {
			copies, err := w.host.Dynamic.Resource(resource).Namespace(tenant.Namespace).List(t.Context(),
				metav1.ListOptions{LabelSelector: "vcluster.loft.sh/namespace=" + namespace})
			harness.Check(t, err)
			seen := map[string]bool{}
			for _, object := range copies.Items {
				keys := object.GetLabels()
				if path, ok := selectorPaths[object.GetKind()]; ok {
					keys, _, _ = unstructured.NestedStringMap(object.Object, path...)
				}
				seen[spellingIn(keys)] = true
			}
			all = append(all, strings.Join(slices.Sorted(maps.Keys(seen)), "+"))
		}
		return harness.Equal(strings.Join(all, ", "), wanted)
	})
}

func spellingIn(keys map[string]string) string {
	_, isPlain := keys[nameKey]
	isIsolated := slices.ContainsFunc(slices.Collect(maps.Keys(keys)), func(key string) bool { return strings.HasPrefix(key, "vcluster.loft.sh/label-") })
	return map[[2]bool]string{{true, false}: "plain", {false, true}: "isolated", {true, true}: "both"}[[2]bool{isPlain, isIsolated}]
}

// awaitSettled waits until every copy follows the rules that the service now has.
func (w *world) awaitSettled(t *testing.T) {
	t.Helper()
	rules, err := w.service.Client(t, vtranslate.Config{Tenant: tenant}).GetTenant(t.Context())
	harness.Check(t, err)
	w.awaitStatus(t, "digest", rules.GetRevision().GetDigest(), "phase", "Settled")
}

// awaitStatus takes keys of the plugin's ConfigMap, each with its value.
func (w *world) awaitStatus(t *testing.T, pairs ...string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("the plugin's status has ", pairs), func() error {
		status, err := w.host.CoreV1().ConfigMaps(tenant.Namespace).Get(t.Context(), statusName, metav1.GetOptions{})
		for i := 0; err == nil && i < len(pairs); i += 2 {
			if status.Data[pairs[i]] != pairs[i+1] {
				err = fmt.Errorf("it has %v", status.Data)
			}
		}
		return err
	})
}

func (w *world) createService(t *testing.T, namespace, name string, selector map[string]string) {
	t.Helper()
	harness.Check(t, w.tryService(t, namespace, name, corev1.ServiceSpec{Selector: selector}))
}

// tryService comes through vcluster, which then creates the copy first.
func (w *world) tryService(t *testing.T, namespace, name string, spec corev1.ServiceSpec) error {
	spec.Ports = []corev1.ServicePort{{Port: 80}}
	_, err := w.vcluster.Proxy.CoreV1().Services(namespace).Create(t.Context(),
		&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	return err
}
