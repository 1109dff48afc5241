package vtranslate

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// BudgetRequest is a virtual PodDisruptionBudget and what its sums are made of.
type BudgetRequest struct {
	// PDB is the virtual PodDisruptionBudget.
	PDB runtime.Object
	// Related are virtual Pods, their controllers or Scales, and other budgets, or lists of them.
	Related []runtime.Object
	// LookedUp promises that Related holds all that matches these.
	LookedUp []*ObjectRef
	// Getter reads the virtual cluster. With it, the client looks up whatever the answer needs.
	Getter Getter
	// ExpectedPods is for a caller that knows the scale and sends no controllers.
	ExpectedPods *int32
}

// ComputeBudget returns the counts that the disruption controller would report, and the host's budget,
// which [Decode] reads. To get the writes as well, use [Client.Translate].
func (c *Client) ComputeBudget(ctx context.Context, request BudgetRequest) (*vtranslatev1.ComputePdbBudgetResponse, error) {
	pdb, pdbErr := c.encoder.one("PDB", Virtual, request.PDB)
	related, relatedErr := c.encoder.many("Related", request.Related, withoutManagedFields)
	if err := errors.Join(pdbErr, relatedErr); err != nil {
		return nil, err
	}
	message := &vtranslatev1.ComputePdbBudgetRequest{
		Pdb:          pdb,
		Related:      related,
		LookedUp:     slices.Clone(request.LookedUp),
		ExpectedPods: request.ExpectedPods,
		Cluster:      c.cluster,
	}
	return resolve(ctx, c.encoder, request.Getter, lookups{&message.Related, &message.LookedUp},
		func() (*vtranslatev1.ComputePdbBudgetResponse, error) { return c.stub.ComputePdbBudget(ctx, message) })
}
