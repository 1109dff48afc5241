package vtranslate_test

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const patience = 2 * time.Minute

var testTenant = vtranslate.Tenant{Namespace: "vc-team-a", Name: "team-a"}

type (
	request  = vtranslatev1.TranslateObjectRequest
	response = vtranslatev1.TranslateObjectResponse
	script   func(ctx context.Context, call int64, request *request) (*response, error)
)

// scripted is a server on a socket for what the real service cannot be made to do on cue.
type scripted struct {
	vtranslatev1.UnimplementedTranslatorServiceServer
	address string
	calls   atomic.Int64
	script  script
}

func (s *scripted) TranslateObject(ctx context.Context, request *request) (*response, error) {
	return s.script(ctx, s.calls.Add(1), request)
}

// BatchTranslateObjects has room for two items.
func (s *scripted) BatchTranslateObjects(_ context.Context, batch *vtranslatev1.BatchTranslateObjectsRequest) (*vtranslatev1.BatchTranslateObjectsResponse, error) {
	s.calls.Add(1)
	answer := &vtranslatev1.BatchTranslateObjectsResponse{}
	for i, item := range batch.GetRequests() {
		result := &vtranslatev1.BatchResult{Outcome: &vtranslatev1.BatchResult_Response{Response: &response{Object: item.GetObject()}}}
		if i >= 2 || item.GetObject() == nil {
			result.Outcome = &vtranslatev1.BatchResult_Error{Error: &vtranslatev1.ItemError{Reason: "TOO_LARGE", Field: fmt.Sprintf("requests[%d]", i)}}
		}
		answer.Results = append(answer.Results, result)
	}
	return answer, nil
}

func (s *scripted) GetTenant(ctx context.Context, _ *vtranslatev1.GetTenantRequest) (*vtranslatev1.GetTenantResponse, error) {
	answer, err := s.script(ctx, s.calls.Load(), &request{})
	return &vtranslatev1.GetTenantResponse{Revision: answer.GetRevision()}, err
}

func serveScript(t *testing.T, script script) *scripted {
	t.Helper()
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	service := &scripted{address: listener.Addr().String(), script: script}
	server := grpc.NewServer()
	vtranslatev1.RegisterTranslatorServiceServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return service
}

func answerAll(context.Context, int64, *request) (*response, error) {
	return &response{}, nil
}

func connect(t *testing.T, config vtranslate.Config) *vtranslate.Client {
	t.Helper()
	config.Tenant = testTenant
	if config.Timeout == 0 {
		config.Timeout = patience
	}
	client := must(vtranslate.New(config))
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func object(text string) *unstructured.Unstructured {
	parsed := &unstructured.Unstructured{}
	check(parsed.UnmarshalJSON([]byte(text)))
	return parsed
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
