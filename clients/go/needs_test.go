package vtranslate_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

func giving(err error, objects ...runtime.Object) vtranslate.Getter {
	return vtranslate.GetterFunc(func(context.Context, *vtranslate.ObjectRef) ([]runtime.Object, error) { return objects, err })
}

func budgetWith(limit string) *unstructured.Unstructured {
	return object(`{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web", "namespace": "shop"},
		"spec": {"selector": {"matchLabels": {"app": "web"}}, ` + limit + `}}`)
}

func TestOnlyWhatANeedNamesIsSent(t *testing.T) {
	need := &vtranslate.ObjectRef{Kind: "Pod", LabelSelector: "app in (web)", NamePrefix: "a", Fields: []string{
		"metadata.name", "data.@keys", "spec.items.kept", "status.phase", "status", "status.more", "absent.field",
	}}
	server := serveScript(t, func(_ context.Context, call int64, request *request) (*response, error) {
		if call == 1 {
			return &response{Needs: []*vtranslate.ObjectRef{need}}, nil
		}
		if len(request.GetRelated()) != 1 || request.GetLookedUp()[0].GetLabelSelector() != need.GetLabelSelector() {
			return nil, fmt.Errorf("got %v", request)
		}
		return &response{Object: request.GetRelated()[0]}, nil
	})
	pod := func(name, app string) runtime.Object {
		return object(fmt.Sprintf(`{"kind": "Pod", "metadata": {"name": %q, "labels": {"app": %q}}, "data": {"key": "secret"},
			"spec": {"items": [{"kept": 1, "dropped": 2}]}, "status": {"all": true}}`, name, app))
	}
	getter := giving(nil, pod("a1", "web"), pod("a2", "db"), pod("b1", "web"))
	result := must(connect(t, vtranslate.Config{Address: server.address}).Translate(t.Context(), vtranslate.Request{Getter: getter}))
	const want = `{"data":{"key":""},"metadata":{"name":"a1"},"spec":{"items":[{"kept":1}]},"status":{"all":true}}`
	if sent := string(result.GetObject().GetJson()); sent != want {
		t.Errorf("sent %s", sent)
	}
}

func TestABudgetThatCannotBeCountedBlocks(t *testing.T) {
	client := connect(t, vtranslate.Config{Address: address})
	huge := object(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"}}`)
	huge.SetLabels(map[string]string{"app": "web", "padding": strings.Repeat("x", 4<<20)})
	for reason, getter := range map[string]vtranslate.Getter{
		"TOO_LARGE":    giving(nil, huge),
		"is forbidden": giving(apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "", errors.New("no"))),
		"no matches":   giving(&meta.NoKindMatchError{}),
	} {
		result := must(client.Translate(t.Context(), vtranslate.Request{Object: budgetWith(`"maxUnavailable": 1`), Getter: getter}))
		minAvailable, _, _ := unstructured.NestedInt64(must(result.Unstructured()).Object, "spec", "minAvailable")
		finding := result.GetFindings()[0]
		if minAvailable != 1<<31-1 || finding.GetCode() != vtranslate.FindingBudgetUncomputable || !strings.Contains(finding.GetMessage(), reason) {
			t.Errorf("%s: minAvailable %d, %v", reason, minAvailable, finding)
		}
	}
}

func TestOtherFailedLookUpsAreErrors(t *testing.T) {
	client := connect(t, vtranslate.Config{Address: address})
	pod := object(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": [{"name": "web"}]}}`)
	for source, failure := range map[runtime.Object]error{
		budgetWith(`"maxUnavailable": 1`): apierrors.NewServiceUnavailable("for a moment"),
		pod:                               apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")),
	} {
		if _, err := client.Translate(t.Context(), vtranslate.Request{Object: source, Getter: giving(failure)}); !errors.Is(err, failure) {
			t.Errorf("got %v, want %v", err, failure)
		}
	}
}

func TestABudgetFallsOnlyOnceItsSurplusPodsAreGoing(t *testing.T) {
	client := connect(t, vtranslate.Config{Address: address})
	copyOf := func(budget *unstructured.Unstructured) *unstructured.Unstructured {
		return must(must(client.Translate(t.Context(), vtranslate.Request{Object: budget, Getter: giving(nil)})).Unstructured())
	}
	virtual := budgetWith(`"minAvailable": 0`)
	update := vtranslate.BudgetUpdate{Virtual: virtual, Wanted: copyOf(virtual), Current: copyOf(budgetWith(`"minAvailable": 5`))}
	pod := object(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop", "labels": {"app": "web"}}}`)
	update.HostPods = func(context.Context, labels.Selector) ([]unstructured.Unstructured, error) {
		hostPod := pod.DeepCopy()
		selected, _, err := unstructured.NestedStringMap(update.Wanted.Object, "spec", "selector", "matchLabels")
		hostPod.SetLabels(selected)
		return []unstructured.Unstructured{*hostPod}, err
	}
	for _, test := range []struct {
		virtualPod runtime.Object
		want       error
	}{{pod, nil}, {nil, vtranslate.ErrSurplusPods}} {
		update.Getter = vtranslate.GetterFunc(func(_ context.Context, ref *vtranslate.ObjectRef) ([]runtime.Object, error) {
			if ref.GetKind() != "Pod" {
				return nil, nil
			}
			return []runtime.Object{test.virtualPod}, nil
		})
		if err := client.CheckBudgetOrder(t.Context(), update); !errors.Is(err, test.want) {
			t.Errorf("got %v, want %v", err, test.want)
		}
	}
}

func TestATokenSecretGoesWithoutItsTokensInBothDirections(t *testing.T) {
	server := serveScript(t, func(_ context.Context, _ int64, request *request) (*response, error) {
		if strings.Contains(request.String(), "s3cret") {
			return nil, errors.New("got the token")
		}
		return &response{}, nil
	})
	secret := object(`{"kind": "Secret", "metadata": {"annotations": {"vtranslate/tokens-of": "web"}}, "data": {"a": "s3cret"}}`)
	for _, request := range []vtranslate.Request{{Current: secret}, {Object: secret, Direction: vtranslate.ToVirtual}} {
		if _, err := connect(t, vtranslate.Config{Address: server.address}).Translate(t.Context(), request); err != nil {
			t.Error(err)
		}
	}
}
