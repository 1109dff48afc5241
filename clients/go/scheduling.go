package vtranslate

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// SchedulingRequest is a workload, and the host to try it on.
type SchedulingRequest struct {
	// Object is a Pod, or a workload with a pod template.
	Object runtime.Object
	// Related are its virtual Namespace, PodDisruptionBudgets and PersistentVolumeClaims, or lists of them.
	Related []runtime.Object
	// Host are the host's objects of [Snapshot.Kinds], or lists of them. They are sent as [Snapshot.Trim] leaves them.
	Host []runtime.Object
	// Untranslated places Object as it stands, as a host object.
	Untranslated bool
}

// CheckScheduling predicts where the host's scheduler can put a workload, and grades how it is spread.
func (c *Client) CheckScheduling(ctx context.Context, request SchedulingRequest) (*vtranslatev1.CheckSchedulingResponse, error) {
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	object, objectErr := c.encoder.one("Object", Virtual, request.Object)
	related, relatedErr := c.encoder.many("Related", request.Related, withoutManagedFields)
	host, hostErr := c.encoder.many("Host", request.Host, snapshot.trim)
	if err := errors.Join(objectErr, relatedErr, hostErr); err != nil {
		return nil, err
	}
	return c.stub.CheckScheduling(ctx, &vtranslatev1.CheckSchedulingRequest{
		Object:       object,
		Related:      related,
		Host:         host,
		Untranslated: request.Untranslated,
	})
}
