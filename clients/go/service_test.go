package vtranslate_test

import (
	"context"
	"math"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func TestUnknownFieldsAndLargeIntegersComeBack(t *testing.T) {
	result := must(connect(t, vtranslate.Config{Address: address}).Translate(t.Context(), vtranslate.Request{
		Object: object(`{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"novelty": 9223372036854775807}}`),
	}))
	if got, _, err := unstructured.NestedInt64(must(result.Unstructured()).Object, "spec", "novelty"); got != math.MaxInt64 {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestTypedObjectsGoBothWays(t *testing.T) {
	typed := &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"},
	}
	check(must(connect(t, vtranslate.Config{Address: address}).Translate(t.Context(), vtranslate.Request{Object: typed})).Into(typed))
	if namespace, name, ok := vtranslate.VirtualName(typed); typed.Namespace != "vc-team-a" || namespace != "shop" || name != "settings" || !ok {
		t.Errorf("got %v", typed)
	}
}

func TestABatchItemLooksUpOnlyWhatTheBatchLacks(t *testing.T) {
	var asked []string
	getter := vtranslate.GetterFunc(func(_ context.Context, ref *vtranslate.ObjectRef) ([]runtime.Object, error) {
		asked = append(asked, ref.GetKind())
		return nil, nil
	})
	pod := object(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"}, "spec": {"containers": [{"name": "web"}]}}`)
	client := connect(t, vtranslate.Config{Address: address, Cluster: &vtranslatev1.Cluster{DnsIp: "10.96.0.10", KubernetesIp: "10.96.0.1"}})

	items := must(client.TranslateBatch(t.Context(), vtranslate.Batch{
		Requests: []vtranslate.Request{{Object: pod, Getter: getter}, {Object: pod}},
		Related:  []runtime.Object{object(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}`)},
	}))

	if len(asked) != 1 || asked[0] != "Service" {
		t.Errorf("looked up %v", asked)
	}
	if items[0].Result.GetAction() != vtranslatev1.Action_ACTION_CREATE || items[1].Result.GetAction() != vtranslatev1.Action_ACTION_PREVIEW {
		t.Errorf("got %v", items)
	}
}

func TestALegalConfigMapOfAnyTextFits(t *testing.T) {
	client := connect(t, vtranslate.Config{Address: address})
	for _, unit := range []string{"<", ">", "&", "\u2028", "é", `"`, `\u003c`, `\<`} {
		text := strings.Repeat(unit, (1<<20-4)/len(unit))
		large := object(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "large"}}`)
		large.Object["data"] = map[string]any{"text": text}
		result, err := client.Translate(t.Context(), vtranslate.Request{Object: large})
		if err != nil {
			t.Fatalf("%q: %v", unit, err)
		}
		if got, _, _ := unstructured.NestedString(must(result.Unstructured()).Object, "data", "text"); got != text {
			t.Errorf("%q has changed", unit)
		}
	}
}

func TestARateLimitOnlyDelaysCalls(t *testing.T) {
	limited, stop := serve("--namespace-rate", "5")
	defer stop()
	client := connect(t, vtranslate.Config{Address: limited})
	for range 15 {
		if _, err := client.GetTenant(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}
