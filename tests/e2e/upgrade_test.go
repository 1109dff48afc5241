package e2e

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const hostsMark = "host.example/mark"

// admitting does what the host's webhooks might: a new object gets keys, and a pod a gate and another registry.
type admitting struct{ vtranslate.Resource }

func (a admitting) Create(ctx context.Context, object *unstructured.Unstructured, options metav1.CreateOptions, subresources ...string) (*unstructured.Unstructured, error) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{hostsMark: "label"}))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{hostsMark: "annotation"}))
	if spec, ok := object.Object["spec"].(map[string]any); ok {
		gates, _ := spec["schedulingGates"].([]any)
		spec["schedulingGates"] = append(gates, map[string]any{"name": hostsMark})
		spec["containers"].([]any)[0].(map[string]any)["image"] = "mirror.example/app:1"
	}
	return a.Resource.Create(ctx, object, options, subresources...)
}

func (h byHand) twoReleasesAnswerInTurn(t *testing.T) {
	cluster := &vtranslatev1.Cluster{DnsIp: dnsIP, KubernetesIp: dnsIP}
	released := harness.StartReleasedService(t, "").Client(t, vtranslate.Config{Tenant: h.Tenant, Cluster: cluster})
	h.Clusters.Host.Resource = func(resource schema.GroupVersionResource, namespace string) vtranslate.Resource {
		return admitting{h.host.API.Resource(resource, namespace)}
	}

	// Each release makes one pod and one Secret, and then both take turns at them.
	for maker, name := range []string{"of-the-release", "of-today"} {
		history := h.host.Record(t, h.Namespace, pods, secrets)
		h.apply(t, pod(name, "schedulingGates: [{name: tenant.example/gate}]"), secret(name, "first"))
		virtualPod, hostPod := h.sides(pods, name)
		virtualSecret, hostSecret := h.sides(secrets, name)
		var created *unstructured.Unstructured
		for turn := range 6 {
			edit := fmt.Sprint("turn-", turn)
			virtualPod.patch(t, `{"metadata": {"labels": {"edit": "`+edit+`"}, "annotations": {"edit": "`+edit+`"}}}`)
			virtualSecret.patch(t, `{"data": {"key": "`+encoded(edit)+`"}}`)
			if (maker+turn)%2 == 0 {
				_, tokens := h.sides(secrets, vtranslate.TokenSecretName(name))
				h.translateAndApply(t, released, virtualPod, hostPod)
				h.translateAndApply(t, released, virtualSecret, hostSecret)
				if !tokens.absent(t) {
					h.translateAndApply(t, released, place{h.virtual, secrets, h.namespace, vtranslate.TokenSecretName(name)}, tokens)
				}
			} else {
				harness.Check(t, h.sync(t, "Pod", name))
				harness.Check(t, h.sync(t, "Secret", name))
			}
			harness.Expect(t, "the pod's edit", hostPod.await(t).GetAnnotations()["edit"], edit)
			harness.Expect(t, "the Secret's edit", field(hostSecret.await(t), "data", "key"), any(encoded(edit)))
			created = cmp.Or(created, hostPod.await(t))
		}

		last := hostSecret.await(t).GetResourceVersion()
		harness.Eventually(t, "the history is whole", func() error {
			changes := history.Changes()
			return harness.Equal(len(changes) > 0 && changes[len(changes)-1].Object.GetResourceVersion() == last, true)
		})
		harness.Expect(t, "deletions", named(history, watch.Deleted), nil)
		for _, change := range history.Changes() {
			if object := change.Object; object.GetName() == hostPod.name {
				harness.Expect(t, "the host's keys",
					[]string{object.GetLabels()[hostsMark], object.GetAnnotations()[hostsMark]}, []string{"label", "annotation"})
				if object.GetKind() == "Pod" {
					harness.Expect(t, "the pod's spec, with its image and gates", field(object, "spec"), field(created, "spec"))
					harness.Expect(t, "the pod's tokens", tokenAnnotations(object), tokenAnnotations(created))
				}
			}
		}
		harness.Expect(t, "tokens in annotations", len(tokenAnnotations(created)), 1-maker)
	}
}

// translateAndApply is how a syncer of the last release syncs, whose service has no SyncObject.
func (h byHand) translateAndApply(t *testing.T, client *vtranslate.Client, virtual, host place) {
	read := func(side place) *unstructured.Unstructured {
		if side.absent(t) {
			return nil
		}
		return side.await(t)
	}
	for _, direction := range []vtranslatev1.Direction{vtranslate.ToHost, vtranslate.ToVirtual} {
		harness.Eventually(t, virtual.name+" has settled", func() error {
			object, current := read(virtual), read(host)
			if direction == vtranslate.ToVirtual {
				if object, current = current, object; current == nil {
					return nil
				}
			}
			result, err := client.Translate(t.Context(), vtranslate.Request{Object: object, Current: current, Direction: direction, Getter: h.virtual.API})
			harness.Check(t, err)
			changed, err := h.Clusters.Apply(t.Context(), result)
			return cmp.Or(err, harness.Equal(changed, false))
		})
	}
}

func tokenAnnotations(pod *unstructured.Unstructured) (tokens []string) {
	for key, value := range pod.GetAnnotations() {
		if strings.HasPrefix(key, "vcluster.loft.sh/token-") {
			tokens = append(tokens, value)
		}
	}
	return tokens
}
