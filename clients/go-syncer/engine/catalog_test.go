package engine

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
)

var widget = Kind{Group: "example.com", Kind: "Widget"}

// aggregated serves Widgets as an aggregated API does, which can be down while its group is listed.
func aggregated(t *testing.T, isDown *atomic.Bool) *Cluster {
	routes := http.NewServeMux()
	answer := func(path string, status int, body string) {
		routes.HandleFunc(path, func(reply http.ResponseWriter, _ *http.Request) {
			if isDown.Load() && len(path) > len("/apis") {
				http.Error(reply, "down", http.StatusServiceUnavailable)
				return
			}
			reply.Header().Set("Content-Type", "application/json")
			reply.WriteHeader(status)
			_, _ = fmt.Fprint(reply, body)
		})
	}
	answer("/apis", http.StatusOK, `{"groups": [{"name": "example.com", "versions": [{"groupVersion": "example.com/v1", "version": "v1"}]}]}`)
	answer("/apis/example.com/v1", http.StatusOK, `{"groupVersion": "example.com/v1", "resources": [
		{"name": "widgets", "kind": "Widget", "verbs": ["get"]}, {"name": "widgets/status", "kind": "Widget"}]}`)
	answer("/apis/example.com/v1/widgets/gone", http.StatusNotFound,
		`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404, "details": {"name": "gone"}}`)
	answer("/apis/example.com/v1/widgets/status-of-the-path", http.StatusNotFound,
		`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404, "details": {}}`)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	cluster, err := NewCluster(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

// A kind that is not served has no objects, and their mirrors would be deleted.
func TestASilentGroupIsNotTakenForOneThatIsNotServed(t *testing.T) {
	var isDown atomic.Bool
	cluster := aggregated(t, &isDown)
	for i, step := range []struct {
		isDown bool
		plural string
	}{{true, ""}, {false, "widgets"}, {true, "widgets"}} {
		isDown.Store(step.isDown)
		if _, err := cluster.discover(); err != nil {
			t.Fatal(err)
		}
		served, err := cluster.catalog.Load().find(widget, "v1")
		if served.plural != step.plural || meta.IsNoMatchError(err) || (err == nil) != (step.plural != "") {
			t.Errorf("step %d: got %v, %v", i, served, err)
		}
	}
	if _, err := cluster.catalog.Load().find(Kind{Group: "other.example", Kind: "Widget"}, ""); !meta.IsNoMatchError(err) {
		t.Errorf("another group: %v", err)
	}
}

func TestOnlyAnObjectsOwnNotFoundMeansThatItIsGone(t *testing.T) {
	cluster := aggregated(t, new(atomic.Bool))
	if _, err := cluster.discover(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{"gone": nil, "status-of-the-path": errVanished, "text-of-the-path": errVanished} {
		if _, err := cluster.get(t.Context(), Key{Kind: widget, Name: name}.ref("v1"), ""); !errors.Is(err, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
