package harness

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Claiming returns the same cluster and user behind a proxy that reports another version of Kubernetes.
func (c *Cluster) Claiming(t testing.TB, gitVersion string) *Cluster {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(c.Config)
	Check(t, err)

	routes := http.NewServeMux()
	routes.Handle("/", proxy)
	routes.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(version.Info{GitVersion: gitVersion})
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return c.Through(t, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		*cluster = clientcmdapi.Cluster{Server: server.URL}
	})
}
