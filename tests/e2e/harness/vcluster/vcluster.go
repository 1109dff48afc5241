// Package vcluster runs the whole, unmodified `vcluster start` as a process between two of the harness's control planes.
//
// It imports nothing of vcluster's. The program and its chart come from the Go module that loadtest/stock pins. It
// needs Linux, helm, etcd and openssl. vcluster listens on loopback alone, and sends no telemetry. Its plugin port,
// 10099, is fixed, so a machine fits one.
package vcluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const startedLine = "Successfully started vCluster controllers"

// Options say what to run, and where.
type Options struct {
	// Binary is the program, such as [Build] returns.
	Binary string
	// Both control planes need the serviceaccount controller. On the host, vcluster has only the roles of its chart.
	Host, Virtual *harness.Cluster
	Tenant        vtranslate.Tenant
}

// Release is what may differ from one start to the next, as between two revisions of a Helm release.
type Release struct {
	// Values are YAML files for the chart, of which the later wins.
	Values []string
	// Plugin is the path of the plugin's binary, or empty.
	Plugin string
	// HostVersion is what the host claims to be, such as v1.35.0, if not what it is.
	HostVersion string
}

// VCluster is one virtual cluster, whose state outlasts its process.
type VCluster struct {
	// Process is the one that was started last.
	*harness.Process
	// Proxy is the virtual cluster as a tenant reaches it: through vcluster.
	Proxy *harness.Cluster

	options    Options
	dir, chart string
	loopback   string
	isRunning  bool
}

// Build returns the path of vcluster's binary. The first build takes many minutes.
func Build(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(string(harness.Output(t, harness.Path("scripts/stock-vcluster"))))
}

// New makes all that vcluster keeps from one start to the next, for the rest of the test.
func New(t testing.TB, options Options) *VCluster {
	t.Helper()
	v := &VCluster{options: options, dir: t.TempDir()}
	v.chart = filepath.Join(harness.ModuleDir(t, "loadtest/stock", "github.com/loft-sh/vcluster"), "chart")
	v.loopback, v.Proxy = onLoopback(t, options.Virtual)
	options.Host.CreateNamespace(t, options.Tenant.Namespace)
	return v
}

// Start is [VCluster.Launch], and returns once pods can be synced.
func (v *VCluster) Start(t testing.TB, release Release) {
	t.Helper()
	v.Launch(t, release)
	v.AwaitLog(t, startedLine)

	// Pods wait for this Service's copy, which the proxy makes first.
	_, err := v.Proxy.CoreV1().Services(metav1.NamespaceSystem).Get(t.Context(), "kube-dns", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = v.Proxy.CoreV1().Services(metav1.NamespaceSystem).Create(t.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "kube-dns"},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 53, Protocol: corev1.ProtocolUDP}}},
		}, metav1.CreateOptions{})
	}
	harness.Check(t, err)
}

// Launch stops vcluster if it runs, installs the chart on the host, less its workload, and runs vcluster until the
// given test ends.
func (v *VCluster) Launch(t testing.TB, release Release) {
	t.Helper()
	v.Stop()
	tenant, plugins := v.options.Tenant, t.TempDir()
	config := v.write(t, "config.yaml", v.installChart(t, release.Values))
	token := v.options.Host.Token(t, tenant.Namespace, v.account())
	host := v.options.Host.Through(t, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = token })
	if release.HostVersion != "" {
		host = host.Claiming(t, release.HostVersion)
	}
	if release.Plugin != "" {
		v.installPlugin(t, release.Plugin, plugins)
	}
	// The plugin's socket goes into TMPDIR.
	v.Process = harness.Start(t, "env", "-i", "HOME="+v.dir, "TMPDIR="+v.dir, "KUBECONFIG="+host.Kubeconfig,
		"NAMESPACE="+tenant.Namespace, "VCLUSTER_NAME="+tenant.Name, "POD_NAME="+tenant.Name+"-0", "PLUGIN_FOLDER="+plugins,
		v.options.Binary, "start", "--config", config)
	v.isRunning = true
	t.Cleanup(v.Stop)
}

// Stop kills vcluster and its plugin, as the end of their container would.
func (v *VCluster) Stop() {
	if v.isRunning {
		plugins := v.PluginPIDs()
		v.Kill()
		for _, pid := range plugins {
			if plugin, err := os.FindProcess(pid); err == nil {
				_ = plugin.Kill()
			}
		}
		v.isRunning = false
	}
}

// AwaitLog fails at once if vcluster ends without having printed the text.
func (v *VCluster) AwaitLog(t testing.TB, text string) {
	t.Helper()
	harness.Eventually(t, "vcluster has logged "+text, func() error {
		hasExited, found := v.HasExited(), strings.Contains(v.Log(), text)
		if hasExited && !found {
			t.Fatalf("vcluster has exited before it logged %q", text)
		}
		return harness.Equal(found, true)
	})
}

// account is the ServiceAccount that the chart makes for vcluster.
func (v *VCluster) account() string {
	return "vc-" + v.options.Tenant.Name
}

func (v *VCluster) write(t testing.TB, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(v.dir, name)
	harness.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
