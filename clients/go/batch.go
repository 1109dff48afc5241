package vtranslate

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
// Those that one call has no room for are sent again.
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
	results, err := c.answerAll(ctx, message)
	if err != nil {
		return nil, err
	}

	items := make([]BatchItem, len(batch.Requests))
	for i, result := range results {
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

// answerAll ends, because the first item of a call is never put off.
func (c *Client) answerAll(ctx context.Context, message *vtranslatev1.BatchTranslateObjectsRequest) ([]*vtranslatev1.BatchResult, error) {
	response, err := c.stub.BatchTranslateObjects(ctx, message)
	if err != nil {
		return nil, err
	}
	requests, results := message.GetRequests(), response.GetResults()
	if len(results) != len(requests) {
		return nil, fmt.Errorf("sent %d requests and got %d results", len(requests), len(results))
	}
	for i, result := range results {
		if refusal := result.GetError(); i > 0 && refusal.GetReason() == "TOO_LARGE" && refusal.GetField() == fmt.Sprintf("requests[%d]", i) {
			message.Requests = requests[i:]
			rest, err := c.answerAll(ctx, message)
			for _, result := range rest {
				renumber(result.GetError(), i)
			}
			return append(results[:i], rest...), err
		}
	}
	return results, nil
}

// renumber makes a refusal name its item by the place in the batch of which the call was the tail.
func renumber(refusal *vtranslatev1.ItemError, offset int) {
	var index int
	if _, err := fmt.Sscanf(refusal.GetField(), "requests[%d]", &index); err == nil {
		sent, meant := fmt.Sprintf("requests[%d]", index), fmt.Sprintf("requests[%d]", index+offset)
		refusal.Field, refusal.Message = strings.Replace(refusal.GetField(), sent, meant, 1), strings.Replace(refusal.GetMessage(), sent, meant, 1)
	}
}
