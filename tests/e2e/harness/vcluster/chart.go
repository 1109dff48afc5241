package vcluster

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// installChart returns vcluster's configuration, which the chart checks against its schema and completes with the defaults.
func (v *VCluster) installChart(t testing.TB, values []string) string {
	t.Helper()
	tenant := v.options.Tenant
	arguments := []string{"template", tenant.Name, v.chart, "--namespace", tenant.Namespace}
	// The harness's values come last, so that no others can undo them.
	for i, file := range append(slices.Clip(values), v.loopback) {
		arguments = append(arguments, "--values", v.write(t, fmt.Sprintf("values-%d.yaml", i), file))
	}
	var encoded string
	for _, object := range harness.Parse(t, string(harness.Output(t, "helm", arguments...))) {
		if kind := object.GetKind(); kind == "StatefulSet" || kind == "Deployment" {
			continue
		}
		manifest, err := object.MarshalJSON()
		harness.Check(t, err)
		v.options.Host.Apply(t, tenant.Namespace, string(manifest))
		if object.GetKind() == "Secret" && object.GetName() == "vc-config-"+tenant.Name {
			encoded, _, _ = unstructured.NestedString(object.Object, "data", "config.yaml")
		}
	}
	config, err := base64.StdEncoding.DecodeString(encoded)
	harness.Check(t, err)
	return string(config)
}

// onLoopback returns the values that point vcluster at the virtual control plane, and at an etcd for its table of
// names, which it starts. It also returns where vcluster's proxy is going to be.
func onLoopback(t testing.TB, virtual *harness.Cluster) (values string, proxy *harness.Cluster) {
	t.Helper()
	// One certificate is every authority, etcd's certificate and its client's.
	certificate, key := harness.SelfSigned(t)
	ports := harness.FreePorts(t, 3)
	proxyPort, etcd, peer := ports[0], "https://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
	harness.Start(t, "etcd", "--name", "names", "--data-dir", t.TempDir(), "--initial-cluster", "names="+peer,
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--cert-file", certificate, "--key-file", key,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer)

	// vcluster takes it that one authority has signed for both the API server and the proxy.
	authority, err := os.ReadFile(certificate)
	harness.Check(t, err)
	direct := virtual.Through(t, func(server *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		server.CertificateAuthorityData = append(server.CertificateAuthorityData, authority...)
	})
	proxy = direct.Through(t, func(server *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		server.Server = "https://127.0.0.1:" + proxyPort
	})

	return fmt.Sprintf(`
telemetry: {enabled: false}
serviceCIDR: 10.96.0.0/16
controlPlane:
  proxy: {bindAddress: 127.0.0.1, port: %[1]s}
  coredns: {enabled: false}
  distro:
    k8s: {enabled: true, apiServer: {enabled: false}, controllerManager: {enabled: false}}
  backingStore:
    etcd:
      external: {enabled: true, endpoint: %[2]q, tls: {caFile: %[3]q, certFile: %[3]q, keyFile: %[4]q}}
experimental:
  virtualClusterKubeConfig:
    kubeConfig: %[5]q
    serverCACert: %[3]q
    serverCAKey: %[4]q
    clientCACert: %[3]q
    clientCAKey: %[4]q
    requestHeaderCACert: %[3]q
`, proxyPort, etcd, certificate, key, direct.Kubeconfig), proxy
}
