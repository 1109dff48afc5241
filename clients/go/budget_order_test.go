package vtranslate

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestBudgetCovers(t *testing.T) {
	pod := &metav1.ObjectMeta{Namespace: "shop", Labels: map[string]string{"app": "web"}}
	for name, test := range map[string]struct {
		namespace string
		selector  any
		want      bool
	}{
		"a match":           {"shop", content{"matchLabels": content{"app": "web"}}, true},
		"other labels":      {"shop", content{"matchLabels": content{"app": "db"}}, false},
		"an empty selector": {"shop", content{}, true},
		"no selector":       {"shop", nil, false},
		"an invalid one":    {"shop", content{"matchExpressions": []any{content{"key": "app", "operator": "Near"}}}, false},
		"another namespace": {"other", content{}, false},
	} {
		budget := &unstructured.Unstructured{Object: content{"spec": content{"selector": test.selector}}}
		budget.SetNamespace(test.namespace)
		if got := BudgetCovers(budget, pod); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
