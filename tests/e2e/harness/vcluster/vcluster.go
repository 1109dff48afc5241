// Package vcluster runs the whole, unmodified `vcluster start` as a process between two of the harness's control planes.
//
// It imports nothing of vcluster's. The program and its chart come from the Go module that loadtest/stock pins.
package vcluster

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	module      = "github.com/loft-sh/vcluster"
	pinnedIn    = "loadtest/stock"
	startedLine = "Successfully started vCluster controllers"
)

// Options say what to run, and where.
type Options struct {
	// Binary is the program, such as [Build] returns.
	Binary string
	// Both control planes need the serviceaccount controller. vcluster is an administrator of both.
	Host, Virtual *harness.Cluster
	Tenant        vtranslate.Tenant
	// Values are more values for the chart, as YAML.
	Values string
	// PluginFolder holds NAME/plugin for each plugin, if there are any.
	PluginFolder string
}

// Build compiles vcluster, and returns the binary's path. With a cold build cache that takes many minutes.
func Build(t testing.TB) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "vcluster")
	run(t, "go", "-C", harness.Path(pinnedIn), "build", "-o", binary, module+"/cmd/vcluster")
	return binary
}

// Start installs the chart on the host, less its workload, and runs vcluster until the test ends. It returns once
// pods can be synced. It needs helm, etcd and openssl.
//
// vcluster listens on loopback alone, and sends no telemetry. Its plugin port, 10099, is fixed, so a machine fits one.
func Start(t testing.TB, options Options) *harness.Process {
	t.Helper()
	dir, tenant := t.TempDir(), options.Tenant
	config := write(t, dir, "config.yaml", installChart(t, dir, options))
	process := harness.Start(t, "env", "-i", "HOME="+dir, "KUBECONFIG="+options.Host.Kubeconfig,
		"NAMESPACE="+tenant.Namespace, "VCLUSTER_NAME="+tenant.Name, "POD_NAME="+tenant.Name+"-0",
		"PLUGIN_FOLDER="+cmp.Or(options.PluginFolder, filepath.Join(dir, "no-plugins")),
		options.Binary, "start", "--config", config)
	harness.Eventually(t, "vcluster has started its controllers", func() error {
		if process.HasExited() {
			t.Fatal("vcluster has exited")
		}
		return harness.Equal(strings.Contains(process.Log(), startedLine), true)
	})

	// Pods wait for this Service's copy. Its address is below the range that either side allocates from.
	options.Virtual.Apply(t, metav1.NamespaceSystem,
		`{apiVersion: v1, kind: Service, metadata: {name: kube-dns}, spec: {clusterIP: 10.96.0.10, ports: [{port: 53, protocol: UDP}]}}`)
	harness.Eventually(t, "the host has the DNS Service", func() error {
		_, err := options.Host.CoreV1().Services(tenant.Namespace).Get(t.Context(), "kube-dns-x-kube-system-x-"+tenant.Name, metav1.GetOptions{})
		return err
	})
	return process
}

// installChart returns vcluster's configuration, which the chart completes with the defaults.
func installChart(t testing.TB, dir string, options Options) (config []byte) {
	t.Helper()
	var source struct{ Dir string }
	harness.Check(t, json.Unmarshal(run(t, "go", "-C", harness.Path(pinnedIn), "mod", "download", "-json", module), &source))
	tenant := options.Tenant
	// The harness's values come last, so that no others can undo them.
	manifests := run(t, "helm", "template", tenant.Name, filepath.Join(source.Dir, "chart"), "--namespace", tenant.Namespace,
		"--values", write(t, dir, "values.yaml", []byte(options.Values)),
		"--values", write(t, dir, "loopback.yaml", loopbackValues(t, dir, options.Virtual)))

	options.Host.CreateNamespace(t, tenant.Namespace)
	for _, object := range harness.Parse(t, string(manifests)) {
		if kind := object.GetKind(); kind == "StatefulSet" || kind == "Deployment" {
			continue
		}
		manifest, err := object.MarshalJSON()
		harness.Check(t, err)
		options.Host.Apply(t, tenant.Namespace, string(manifest))
		if object.GetKind() == "Secret" && object.GetName() == "vc-config-"+tenant.Name {
			encoded, _, _ := unstructured.NestedString(object.Object, "data", "config.yaml")
			config, err = base64.StdEncoding.DecodeString(encoded)
			harness.Check(t, err)
		}
	}
	return config
}

// loopbackValues point vcluster at the virtual control plane, and at an etcd for its table of names, which it starts.
func loopbackValues(t testing.TB, dir string, virtual *harness.Cluster) []byte {
	t.Helper()
	// One self-signed certificate is every authority, etcd's certificate and its client's.
	certificate, key := filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	run(t, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=vcluster",
		"-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key)

	ports := harness.FreePorts(t, 3)
	proxyPort, etcd, peer := ports[0], "https://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
	harness.Start(t, "etcd", "--name", "names", "--data-dir", filepath.Join(dir, "etcd"), "--initial-cluster", "names="+peer,
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--cert-file", certificate, "--key-file", key,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer)

	return fmt.Appendf(nil, `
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
`, proxyPort, etcd, certificate, key, virtual.Kubeconfig)
}

func write(t testing.TB, dir, name string, content []byte) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	harness.Check(t, os.WriteFile(path, content, 0o600))
	return path
}

func run(t testing.TB, program string, arguments ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &complaints)
	}
	return output
}
