package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// callTimeout leaves a hook, which has 10 seconds, the time to answer for itself when the service does not.
const callTimeout = 4 * time.Second

// Without addresses a new pod is only previewed. They end up in fields that stay vcluster's, so any will do.
var anyCluster = &vtranslatev1.Cluster{DnsIp: "192.0.2.1", KubernetesIp: "192.0.2.2"}

var errIsolatedLabels = errors.New("vcluster writes the labels, so selectors with isolated keys would match nothing: " +
	"set `labels: {isolate: []}` for this tenant in the service's rules")

// service is vtranslate, under rules that suit the plugin.
type service struct {
	*vtranslate.Client
	checkedDigest atomic.Value
}

func newService(options options, tenant vtranslate.Tenant) (*service, error) {
	client, err := vtranslate.New(vtranslate.Config{
		Address:        options.Address,
		Tenant:         tenant,
		Cluster:        anyCluster,
		TLS:            options.TLS,
		TokenFile:      options.TokenFile,
		PlaintextToken: options.PlaintextToken,
		Timeout:        callTimeout,
	})
	return &service{Client: client}, err
}

// checkRules returns errIsolatedLabels unless the service leaves labels as vcluster does.
func (s *service) checkRules(ctx context.Context) error {
	tenant, err := s.GetTenant(ctx)
	if err != nil {
		return err
	}
	if isolated, _, _ := unstructured.NestedStringSlice(tenant.GetRules().AsMap(), "labels", "isolate"); len(isolated) > 0 {
		return fmt.Errorf("labels.isolate is %v, but %w", isolated, errIsolatedLabels)
	}
	s.checkedDigest.Store(tenant.GetRevision().GetDigest())
	return nil
}

// checkRevision is checkRules for the rules that gave an answer.
func (s *service) checkRevision(ctx context.Context, answer *vtranslate.Answer) error {
	digest := answer.GetRevision().GetDigest()
	if digest == s.checkedDigest.Load() {
		return nil
	}
	if err := s.checkRules(ctx); err != nil || digest == s.checkedDigest.Load() {
		return err
	}
	return errors.New("the service's rules are changing")
}

type finder = func(context.Context, *vtranslate.LookUp) (*vtranslate.LookUp, error)

// newCopy returns what the host would get for a virtual object that has no copy yet, and the whole answer.
func (s *service) newCopy(ctx context.Context, virtual *unstructured.Unstructured, find finder) (*unstructured.Unstructured, *vtranslate.Answer, error) {
	answer, err := s.askForCopy(ctx, virtual, find)
	if err != nil {
		return nil, nil, err
	}
	copied := &unstructured.Unstructured{}
	return copied, answer, vtranslate.Decode(answer.GetHostObject(), copied)
}

func (s *service) askForCopy(ctx context.Context, virtual *unstructured.Unstructured, find finder) (*vtranslate.Answer, error) {
	json, err := virtual.MarshalJSON()
	if err != nil {
		return nil, err
	}
	x := vtranslate.Exchange{
		Client:      s.Client,
		Subject:     &vtranslate.ObjectRef{ApiVersion: virtual.GetAPIVersion(), Kind: virtual.GetKind(), Namespace: virtual.GetNamespace(), Name: virtual.GetName()},
		Sides:       vtranslate.Sides{vtranslate.Virtual: vtranslate.NewDocument(vtranslate.Virtual, string(json), vtranslate.Unread{})},
		WithObjects: true,
		Find:        find,
	}
	if err := x.Ask(ctx); err != nil {
		return nil, err
	}
	result := x.Answer
	if err := cmp.Or(x.Refusal(), s.checkRevision(ctx, result)); err != nil {
		return nil, err
	}
	for _, finding := range result.GetFindings() {
		if finding.GetSeverity() == vtranslatev1.Severity_SEVERITY_WARNING && virtual.GetKind() == podKind.Kind {
			slog.Info(finding.GetMessage(), "pod", nameOf(virtual), "code", finding.GetCode(), "path", finding.GetPath())
		}
	}
	switch action := result.GetAction(); action {
	case vtranslatev1.Action_ACTION_CREATE:
		return result, nil
	case vtranslatev1.Action_ACTION_WAIT:
		return nil, errors.New("the service waits for a virtual scheduler: make the rules' pods.virtualScheduler agree with vcluster.yaml")
	default:
		return nil, fmt.Errorf("the service gives this %s no copy (%s)", virtual.GetKind(), action)
	}
}

// isAway is true only when no answer came. A refusal, a rate limit and bad credentials all have a reason.
func isAway(err error) bool {
	failure, ok := errors.AsType[*vtranslate.Error](err)
	return ok && failure.Reason == "" && (failure.Code == codes.Unavailable || failure.Code == codes.DeadlineExceeded)
}
