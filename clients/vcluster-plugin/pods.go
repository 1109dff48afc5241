package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

func (p *plugin) createPod(ctx context.Context, host *unstructured.Unstructured) (specFields, error) {
	virtual, err := p.virtual.sourceOf(ctx, podResource, host)
	if err != nil {
		return nil, err
	}
	readAt := time.Now()
	copied, answer, err := p.service.newCopy(ctx, virtual, p.lookUpForPod)
	if p.failOpen && isAway(err) {
		slog.Warn("The service is away, so a pod passes without the placement rules", "pod", nameOf(virtual), "error", err)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	fields, err := p.vcluster.placement(host, copied)
	if err != nil {
		return nil, err
	}
	if err := p.budgets.raiseFor(ctx, answer, readAt); err != nil && (!p.failOpen || !isAway(err)) {
		return nil, err
	}
	return fields, nil
}

// placement returns the answer's say on where a new pod runs, with what vcluster.yaml enforces on top.
func (v vcluster) placement(host, answer *unstructured.Unstructured) (specFields, error) {
	// vcluster deletes a virtual pod whose copy lacks its node.
	if node := specField[string](host, "nodeName"); node != specField[string](answer, "nodeName") {
		return nil, fmt.Errorf("spec.nodeName is %q, but this tenant's pods must pass the host's scheduler: "+
			"remove it, and ask for the node with node affinity", node)
	}
	fields := takeOver(answer, "affinity", "topologySpreadConstraints", "preemptionPolicy")
	fields["tolerations"] = union(tolerationsOf(answer), v.enforcedAmong(tolerationsOf(host)))

	selector := map[string]any{}
	maps.Copy(selector, specField[map[string]any](answer, "nodeSelector"))
	for key, value := range v.nodeSelector {
		if specField[string](host, "nodeSelector", key) == value {
			selector[key] = value
		}
	}
	fields["nodeSelector"] = selector

	// The class stays vcluster's, and admission refuses any policy but that class's own.
	if specField[string](host, "priorityClassName") != specField[string](answer, "priorityClassName") {
		fields["preemptionPolicy"] = nil
	}
	if dns := maps.Clone(specField[map[string]any](host, "dnsConfig")); dns != nil {
		dns["options"] = specField[any](answer, "dnsConfig", "options")
		fields["dnsConfig"] = dns
	}
	return fields, nil
}

// updatePod keeps vcluster from putting back the tolerations that the rules took from a new pod.
func (p *plugin) updatePod(ctx context.Context, host *unstructured.Unstructured) (specFields, error) {
	live, err := p.host.read(ctx, podResource, nameOf(host))
	if err != nil {
		return nil, fmt.Errorf("reading the host pod: %w", err)
	}
	held := tolerationsOf(live)
	additions := slices.DeleteFunc(slices.Clone(tolerationsOf(host)), func(toleration any) bool { return contains(held, toleration) })
	allowed, err := p.allowedAmong(ctx, live, additions)
	if err != nil {
		// The rest of the update, such as a new image or a readiness gate, need not wait.
		slog.Warn("Adding no tolerations", "pod", virtualNameOf(live), "error", err)
	}
	return specFields{"tolerations": union(held, allowed)}, nil
}

// allowedAmong asks what a new pod with these tolerations would be given.
func (p *plugin) allowedAmong(ctx context.Context, host *unstructured.Unstructured, tolerations []any) ([]any, error) {
	if len(tolerations) == 0 {
		return nil, nil
	}
	pod, err := p.virtual.sourceOf(ctx, podResource, host)
	if err != nil {
		return nil, err
	}
	// A pod that has started is never given a new copy.
	delete(pod.Object, "status")
	if err := unstructured.SetNestedSlice(pod.Object, tolerations, "spec", "tolerations"); err != nil {
		return nil, err
	}
	answer, _, err := p.service.newCopy(ctx, pod, p.lookUpForPod)
	if err != nil {
		return nil, err
	}
	return union(tolerationsOf(answer), p.vcluster.enforcedAmong(tolerations)), nil
}

// lookUpForPod finds no Services, Secrets or ConfigMaps: they decide only environment variables, which stay vcluster's.
func (p *plugin) lookUpForPod(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
	switch question.GetObjects().GetKind() {
	case "Service", "Secret", "ConfigMap":
		return vtranslate.Find(question, nil), nil
	case budgetKind.Kind:
		return p.budgets.find(ctx, question)
	default:
		return vtranslate.Clusters{Virtual: p.virtual.API, Host: p.host.API}.Servers().Find(ctx, question)
	}
}

func (v vcluster) enforcedAmong(tolerations []any) []any {
	return slices.DeleteFunc(slices.Clone(tolerations), func(toleration any) bool { return !contains(v.tolerations, toleration) })
}

func tolerationsOf(pod *unstructured.Unstructured) []any {
	return specField[[]any](pod, "tolerations")
}

// union returns the first list, and then what only the second has.
func union(first, second []any) []any {
	all := slices.Clone(first)
	for _, item := range second {
		if !contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

func contains(list []any, wanted any) bool {
	return slices.ContainsFunc(list, func(item any) bool { return reflect.DeepEqual(item, wanted) })
}
