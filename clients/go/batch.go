package vtranslate

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// Batch is many requests in one call.
type Batch struct {
	// Requests are answered in order. One that has a Getter and needs more is finished in calls of its own.
	Requests []Request
	// Related adds to each request's.
	Related []runtime.Object
	// LookedUp adds to each request's.
	LookedUp []*ObjectRef
}

// BatchItem is the outcome of one request: exactly one field is set.
type BatchItem struct {
	Result *Result
	Err    error
}

// TranslateBatch is [Client.Translate] for many objects. One that the service refuses fails alone.
func (c *Client) TranslateBatch(ctx context.Context, batch Batch) ([]BatchItem, error) {
	related, err := c.encoder.many("Related", batch.Related, withoutManagedFields)
	if err != nil {
		return nil, err
	}
	message := &vtranslatev1.BatchTranslateObjectsRequest{Related: related, LookedUp: batch.LookedUp, Cluster: c.cluster}
	for i, request := range batch.Requests {
		item, err := c.translateRequest(request)
		if err != nil {
			return nil, fmt.Errorf("in Requests[%d]: %w", i, err)
		}
		message.Requests = append(message.Requests, item)
	}
	response, err := c.stub.BatchTranslateObjects(ctx, message)
	if err != nil {
		return nil, err
	}
	if len(response.GetResults()) != len(batch.Requests) {
		return nil, fmt.Errorf("sent %d requests and got %d results", len(batch.Requests), len(response.GetResults()))
	}

	items := make([]BatchItem, len(batch.Requests))
	for i, result := range response.GetResults() {
		switch request := batch.Requests[i]; {
		case result.GetResponse() == nil:
			items[i].Err = errorOfItem(result.GetError())
		case request.Getter != nil && len(result.GetResponse().GetNeeds()) > 0:
			request.Related = slices.Concat(request.Related, batch.Related)
			request.LookedUp = slices.Concat(request.LookedUp, batch.LookedUp)
			items[i].Result, items[i].Err = c.Translate(ctx, request)
		default:
			items[i].Result = &Result{result.GetResponse()}
		}
	}
	return items, nil
}
