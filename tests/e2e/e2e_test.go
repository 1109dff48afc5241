// Package e2e runs the service and both syncers between real control planes.
package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const dnsIP = "10.96.0.10"

var sharedNodes = []string{"node-1", "node-2", "node-3"}

// TestEndToEnd is one test, because control planes are slow to start. Each part can be run alone with -run.
func TestEndToEnd(t *testing.T) {
	w := newWorld(t)
	t.Run("operators", w.operators)
	t.Run("story", func(t *testing.T) {
		t.Run("anti-affinity", w.antiAffinity)
		t.Run("annotations", w.annotations)
		t.Run("budgets", w.budgets)
		t.Run("spread", w.spread)
		t.Run("dedicated-nodes", w.dedicatedNodes)
		t.Run("crashes", w.crashes)
	})
	t.Run("both-syncers", w.bothSyncers)
	t.Run("each-syncer", w.eachSyncer)
	t.Run("standby", func(t *testing.T) { w.newScene(t, w.tenants[0], "standby").aStandbyWaitsForTheLease(t) })
	t.Run("manifest", func(t *testing.T) { w.newScene(t, w.tenants[0], "manifest").theManifestRunsTheSyncer(t) })
	t.Run("go-client", w.goClient)
}

// world is one host, the service, and two tenants.
type world struct {
	host    *harness.Cluster
	kubelet *harness.Kubelet
	service *harness.Service
	// tenants are served by the Go syncer and the Python one, in that order.
	tenants []*tenant
	// metricsURL is the service's.
	metricsURL string
	// changingRules guards the tenants' rules, and the service's file of them.
	changingRules sync.Mutex
}

type tenant struct {
	vtranslate.Tenant
	virtual       *harness.Cluster
	syncer        *harness.Process
	syncerCommand []string
	client        *vtranslate.Client
	// statusURL serves the Go syncer's metrics and health. It is empty for the Python syncer.
	statusURL string
	// rules are the flow-style fields of its entry in the rules file, and roles what its syncer may do on the host.
	rules string
	roles []*unstructured.Unstructured
}

func newWorld(t *testing.T) *world {
	say("Starting a host with three nodes, two virtual clusters, the service and two syncers.")
	goSyncer := harness.Build(t, "clients/go-syncer")
	pythonSyncer := []string{
		cmp.Or(os.Getenv("VTRANSLATE_PYTHON"), harness.Path(".tools/venv/bin/python")),
		harness.Path("clients/python/examples/syncer.py"),
	}
	clusters := harness.StartClusters(t, harness.HostParts, harness.VirtualParts, harness.VirtualParts)
	w := &world{host: clusters[0], kubelet: clusters[0].RunKubelet(t), service: harness.StartService(t, "")}
	for _, node := range sharedNodes {
		w.host.AddNode(t, node, map[string]string{corev1.LabelTopologyZone: "zone-of-" + node})
	}
	w.metricsURL = w.service.ExposeMetrics(t)
	status := "127.0.0.1:" + harness.FreePorts(t, 1)[0]
	w.addTenant(t, "team-a", clusters[1], []string{goSyncer, "--metrics-listen", status})
	w.tenants[0].statusURL = "http://" + status
	w.addTenant(t, "team-b", clusters[2], pythonSyncer)
	say("team-a has the Go syncer, and team-b the Python one.")
	return w
}

func (w *world) addTenant(t *testing.T, name string, virtual *harness.Cluster, syncer []string) {
	id := vtranslate.Tenant{Namespace: "vc-" + name, Name: name}
	api := w.host.AddTenant(t, id)
	syncer = append(syncer,
		"--virtual-kubeconfig", virtual.Kubeconfig, "--host-kubeconfig", w.syncerKubeconfig(t, id), "--server", w.service.Address,
		"--tenant", id.String(), "--dns-ip", dnsIP, "--kubernetes-ip", api.Spec.ClusterIP)
	tn := &tenant{Tenant: id, virtual: virtual, client: w.service.Client(t, vtranslate.Config{Tenant: id}), syncerCommand: syncer}
	w.grantRoles(t, tn, "")
	tn.syncer = harness.Start(t, syncer...)
	w.tenants = append(w.tenants, tn)
}

// syncerKubeconfig has no rights on the host but those of grantRoles.
func (w *world) syncerKubeconfig(t *testing.T, id vtranslate.Tenant) string {
	w.host.Apply(t, id.Namespace, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: syncer}}")
	token, err := w.host.CoreV1().ServiceAccounts(id.Namespace).CreateToken(t.Context(), "syncer", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	harness.Check(t, err)

	config, err := clientcmd.LoadFromFile(w.host.Kubeconfig)
	harness.Check(t, err)
	for _, user := range config.AuthInfos {
		user.Token = token.Status.Token
	}
	path := filepath.Join(w.host.Dir, id.Name+".kubeconfig")
	harness.Check(t, clientcmd.WriteToFile(*config, path))
	return path
}

// say tells the story, which `make demo` shows.
func say(format string, values ...any) {
	fmt.Printf(format+"\n", values...)
}

func heading(title string) { say("\n%s", title) }

func without(format string, values ...any) { say("   without  "+format, values...) }

func with(format string, values ...any) { say("   with     "+format, values...) }
