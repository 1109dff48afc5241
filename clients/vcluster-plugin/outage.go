package main

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// isAway is true only when no answer came. A refusal, a rate limit and bad credentials all have a reason.
func isAway(err error) bool {
	failure, ok := errors.AsType[*vtranslate.Error](err)
	return ok && failure.Reason == "" && (failure.Code == codes.Unavailable || failure.Code == codes.DeadlineExceeded)
}

// arePodsOnly reports whether the rules leave all labels and annotations to vcluster, and all kinds but pods and budgets.
func arePodsOnly(rules *structpb.Struct) bool {
	settings := rules.AsMap()
	for _, path := range [][]string{
		{"labels", "isolate"}, {"labels", "fromHost"}, {"annotations", "exclude"}, {"annotations", "fromHost"}, {"presets"}, {"resources"},
	} {
		if list, _, _ := unstructured.NestedSlice(settings, path...); len(list) > 0 {
			return false
		}
	}
	return true
}

func (p *plugin) mayCreateUnasked(ctx context.Context, kind *kind) bool {
	if kind == pods {
		return p.failsOpen()
	}
	return kind != budgets && p.status.isPodsOnly(ctx)
}

// mayUpdateUnasked does not judge new tolerations, which are left out.
func (p *plugin) mayUpdateUnasked(ctx context.Context, current *object, intended changes) bool {
	if current.kind != pods {
		return p.mayCreateUnasked(ctx, current.kind)
	}
	for at := range intended {
		if at.parent == "metadata" && !p.status.isPodsOnly(ctx) ||
			at.parent == "spec" && at != tolerationsPart && current.record().Get("guarded").Bool() {
			return false
		}
	}
	return true
}
