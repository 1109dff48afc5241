package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	denyAll = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}, policyTypes: [Ingress, Egress]}}`
	ingress = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web},
  spec: {defaultBackend: {service: {name: web, port: {number: 80}}}, tls: [{secretName: ingress-tls}]}}`
)

var (
	networkPolicies = networkingv1.SchemeGroupVersion.WithResource("networkpolicies")
	ingresses       = networkingv1.SchemeGroupVersion.WithResource("ingresses")
	endpoints       = corev1.SchemeGroupVersion.WithResource("endpoints")
	endpointSlices  = discoveryv1.SchemeGroupVersion.WithResource("endpointslices")
	gateways        = schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: "gateways"}
	httpRoutes      = gateways.GroupVersion().WithResource("httproutes")
)

func (s scene) syncsNetworking(t *testing.T) {
	elsewhere := s.in(t, "networking-elsewhere")
	elsewhere.apply(t, pod("web"))
	s.apply(t, pod("web"), denyAll)
	virtualPolicy, hostPolicy := s.sides(networkPolicies, "web")
	hostPolicy.await(t)
	policy, err := s.host.NetworkingV1().NetworkPolicies(s.Namespace).Get(t.Context(), hostPolicy.name, metav1.GetOptions{})
	harness.Check(t, err)
	selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
	harness.Check(t, err)
	for _, within := range []scene{s, elsewhere} {
		_, copied := within.sides(pods, "web")
		harness.Expect(t, "the policy selects "+copied.name, selector.Matches(labels.Set(copied.await(t).GetLabels())), within == s)
	}
	harness.Expect(t, "what the policy lets through", []int{len(policy.Spec.PolicyTypes), len(policy.Spec.Ingress), len(policy.Spec.Egress)}, []int{2, 0, 0})
	virtualPolicy.remove(t)
	hostPolicy.awaitGone(t)

	s.apply(t, service("web", "", 80), secret("ingress-tls", "certificate"), ingress)
	virtualIngress, hostIngress := s.sides(ingresses, "web")
	_, hostService := s.sides(services, "web")
	_, hostSecret := s.sides(secrets, "ingress-tls")
	hostIngress.awaitField(t, hostService.name, "spec", "defaultBackend", "service", "name")
	hostSecret.awaitField(t, encoded("certificate"), "data", "key")
	hostIngress.patch(t, `{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}`, "status")
	virtualIngress.awaitField(t, []any{map[string]any{"ip": "192.0.2.1"}}, "status", "loadBalancer", "ingress")

	const byHand = "{apiVersion: v1, kind: Endpoints, metadata: {name: %s}, subsets: [{addresses: [{ip: %s}], ports: [{port: 80}]}]}"
	s.apply(t, fmt.Sprintf(byHand, "web", "192.0.2.9"), "{apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {ports: [{port: 80}]}}",
		`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: more, labels: {kubernetes.io/service-name: outside}},
  addressType: IPv4, endpoints: [{addresses: [192.0.2.4]}]}`)
	virtualEndpoints, hostEndpoints := s.sides(endpoints, "outside")
	for _, address := range []string{"192.0.2.2", "192.0.2.3"} {
		s.apply(t, fmt.Sprintf(byHand, "outside", address))
		hostEndpoints.awaitField(t, field(virtualEndpoints.await(t), "subsets"), "subsets")
	}
	_, hostSlice := s.sides(endpointSlices, "more")
	hostSlice.awaitField(t, hostEndpoints.name, "metadata", "labels", "kubernetes.io/service-name")
	_, selected := s.sides(endpoints, "web")
	harness.Expect(t, "the Endpoints of a Service with a selector are absent", selected.absent(t), true)
	virtualEndpoints.remove(t)
	hostEndpoints.awaitGone(t)
}

// The host has got the Gateway API since the syncers started, and no rule names it.
func (s scene) syncsRoutes(t *testing.T) {
	s.apply(t, service("web", "", 80), `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: door}
spec: {gatewayClassName: shared, listeners: [{name: http, port: 80, protocol: HTTP}]}`, `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec: {parentRefs: [{name: door}], rules: [{backendRefs: [{name: web, port: 80}]}]}`)
	virtual, host := s.sides(httpRoutes, "web")
	_, gateway := s.sides(gateways, "door")
	_, backend := s.sides(services, "web")
	first := func(value any, path ...string) map[string]any {
		list, _, _ := unstructured.NestedSlice(value.(map[string]any), path...)
		harness.Expect(t, fmt.Sprint("the items at ", path), len(list), 1)
		return list[0].(map[string]any)
	}
	route := host.await(t).Object
	gateway.await(t)
	harness.Expect(t, "the parent", first(route, "spec", "parentRefs")["name"], any(gateway.name))
	harness.Expect(t, "the backend", first(first(route, "spec", "rules"), "backendRefs")["name"], any(backend.name))

	host.patch(t, `{"status": {"parents": [{"controllerName": "example.com/gateways", "parentRef": {"name": "`+gateway.name+`"}, "conditions": [
  {"type": "Accepted", "status": "True", "reason": "Accepted", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}]}}`, "status")
	harness.Eventually(t, "the status is back", func() error { return harness.Equal(field(virtual.await(t), "status") != nil, true) })
	harness.Expect(t, "the parent in the status", first(virtual.await(t).Object, "status", "parents")["parentRef"].(map[string]any)["name"], "door")
	virtual.remove(t)
	host.awaitGone(t)
}
