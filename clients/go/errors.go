package vtranslate

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// ReasonStaleRules is the one reason that the client gives itself: until the deadline, every answer was of an
// older generation of the rules than one seen before.
const ReasonStaleRules = "STALE_RULES"

// Error is a failed call, or a failed item of a batch. Get at it with [errors.As].
type Error struct {
	// Code is the gRPC status.
	Code codes.Code
	// Reason is a stable name to branch on, such as "NOT_OURS". It is empty if the service was not reached.
	Reason string
	// Field is the path of the offending field, if there is one, such as "object.spec.volumes[0].name".
	Field string
	// Message is for people.
	Message string
	// RetryAfter is how long the service asked the caller to wait, or zero.
	RetryAfter time.Duration

	cause error
}

func (e *Error) Error() string {
	return fmt.Sprintf("vtranslate: %s: %s", cmp.Or(e.Reason, e.Code.String()), e.Message)
}

// Unwrap returns the context's error if that is what ended the call.
func (e *Error) Unwrap() error {
	return e.cause
}

// GRPCStatus lets [status.Code] see the code.
func (e *Error) GRPCStatus() *status.Status {
	return status.New(e.Code, e.Message)
}

// IsRefusal reports whether the service declined this very request, so that asking again will not help
// until the objects or the rules change.
func IsRefusal(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.retryable() {
		return false
	}
	return failure.Code == codes.InvalidArgument || failure.Code == codes.FailedPrecondition || failure.Code == codes.ResourceExhausted
}

// IsRejection reports whether an API server declined a write for what it says, and not for a passing reason.
func IsRejection(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func (e *Error) retryable() bool {
	// Without RetryInfo, RESOURCE_EXHAUSTED means too large.
	return e.Code == codes.Unavailable || e.Code == codes.ResourceExhausted && e.RetryAfter > 0
}

func errorOf(err error) *Error {
	if err == nil {
		return nil
	}
	reported := status.Convert(err)
	failure := &Error{Code: reported.Code(), Message: reported.Message()}
	for _, detail := range reported.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			failure.Reason = detail.GetReason()
			failure.Field = cmp.Or(failure.Field, detail.GetMetadata()["field"])
		case *errdetails.BadRequest:
			if violations := detail.GetFieldViolations(); len(violations) > 0 {
				failure.Field = violations[0].GetField()
			}
		case *errdetails.RetryInfo:
			failure.RetryAfter = max(detail.GetRetryDelay().AsDuration(), time.Millisecond)
		}
	}
	return failure
}

func errorOfItem(item *vtranslatev1.ItemError) *Error {
	return &Error{Code: codes.Code(max(item.GetCode(), 0)), Reason: item.GetReason(), Field: item.GetField(), Message: item.GetMessage()}
}
