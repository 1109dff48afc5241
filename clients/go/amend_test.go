package vtranslate_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func TestAnAmendmentMakesItsLookUpsOrSaysWhyNot(t *testing.T) {
	budget := func(metadata string) *vtranslatev1.Object {
		return &vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: []byte(`{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
			"metadata": {` + metadata + `}, "spec": {"selector": {}, "maxUnavailable": 1}}`)}}
	}
	client := connect(t, vtranslate.Config{Address: address})
	amend := func(failure error) (isUncomputable bool, err error) {
		answer, err := client.AmendCopy(t.Context(), &vtranslatev1.AmendCopyRequest{
			VirtualObject: budget(`"name": "web", "namespace": "shop"`),
			Proposed:      budget(`"name": "copy", "annotations": {"vcluster.loft.sh/object-name": "web", "vcluster.loft.sh/object-namespace": "shop"}`),
		}, func(_ context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
			return vtranslate.Find(question, nil), failure
		})
		return slices.ContainsFunc(answer.GetFindings(), func(finding *vtranslatev1.Finding) bool {
			return finding.GetCode() == vtranslate.FindingBudgetUncomputable
		}), err
	}

	if must(amend(nil)) {
		t.Error("the look-ups were not sent")
	}
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "", errors.New("no role"))
	if !must(amend(forbidden)) {
		t.Error("the budget does not say that its pods cannot be counted")
	}
	passing := errors.New("a timeout")
	if _, err := amend(passing); !errors.Is(err, passing) {
		t.Errorf("after a passing failure: %v", err)
	}
}
