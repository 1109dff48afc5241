// Package vcluster tests the plugin under vcluster's own code, between real control planes.
package vcluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

var (
	tenant      = vtranslate.Tenant{Namespace: "vc-team-a", Name: "team-a"}
	sharedNodes = []string{"node-1", "node-2", "node-3"}
)

// TestPlugin is one test, because control planes are slow to start. Each part can be run alone with -run.
func TestPlugin(t *testing.T) {
	w := newWorld(t)
	t.Run("before-and-after", w.beforeAndAfter)
	t.Run("budgets", w.budgets)
	t.Run("uncomputable", w.uncomputable)
	t.Run("placement", w.placement)
	t.Run("outage", w.outage)
	t.Run("fail-open", w.failOpen)
	t.Run("isolated-labels", w.isolatedLabels)
}

type world struct {
	host, virtual *harness.Cluster
	kubelet       *harness.Kubelet
	service       *harness.Service
	// The plugin calls the service at tapAddress, and sent has all that it said.
	tapAddress string
	sent       transcript
	// plugins is laid out as vcluster's chart does it.
	plugins string
}

func newWorld(t *testing.T) *world {
	w := &world{plugins: t.TempDir()}
	harness.Check(t, os.Mkdir(filepath.Join(w.plugins, "vtranslate"), 0o700))
	harness.Check(t, os.Rename(harness.Build(t, "clients/vcluster-plugin"), filepath.Join(w.plugins, "vtranslate", "plugin")))

	clusters := harness.StartClusters(t, harness.HostParts, harness.VirtualParts)
	w.host, w.virtual, w.kubelet = clusters[0], clusters[1], clusters[0].RunKubelet(t)
	w.service, w.tapAddress = harness.StartService(t, manualsRules(t)), "127.0.0.1:"+harness.FreePorts(t, 1)[0]
	harness.Check(t, forward(t.Context(), w.tapAddress, w.service.Address, &w.sent))

	// The rest stands in for vcluster's chart and its syncers of Nodes and Services.
	w.host.AddTenant(t, tenant)
	w.host.Apply(t, tenant.Namespace,
		"{apiVersion: v1, kind: Service, metadata: {name: "+hostName("kube-system", "kube-dns")+"}, spec: {ports: [{port: 53}]}}")
	for _, cluster := range clusters {
		for _, node := range sharedNodes {
			cluster.AddNode(t, node, map[string]string{corev1.LabelTopologyZone: "zone-of-" + node})
		}
		cluster.AddNode(t, "dedicated", map[string]string{"dedicated": tenant.Namespace, "pool": "blue"},
			corev1.Taint{Key: "dedicated", Value: tenant.Namespace, Effect: corev1.TaintEffectNoSchedule})
	}
	return w
}

// manualsBlock returns the YAML block of the plugin's manual that begins with a comment.
func manualsBlock(t *testing.T, comment string) string {
	t.Helper()
	manual, err := os.ReadFile(harness.Path("docs/vcluster-plugin.md"))
	harness.Check(t, err)
	_, rest, found := strings.Cut(string(manual), "```yaml\n# "+comment+"\n")
	harness.Expect(t, "the manual has a block for "+comment, found, true)
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func manualsRules(t *testing.T) string {
	return strings.TrimPrefix(manualsBlock(t, "rules.yaml"), "version: 1\n")
}

// settings are values for vcluster.yaml, by their dotted paths.
type settings map[string]any

// launch starts vcluster with the manual's vcluster.yaml and more settings, and with the plugins of a folder.
func (w *world) launch(t *testing.T, plugins string, more settings) *harness.Process {
	var values map[string]any
	harness.Check(t, yaml.Unmarshal([]byte(manualsBlock(t, "vcluster.yaml")), &values))
	harness.Check(t, unstructured.SetNestedField(values, map[string]any{"address": w.tapAddress}, "plugins", "vtranslate", "config"))
	for path, value := range more {
		harness.Check(t, unstructured.SetNestedField(values, value, strings.Split(path, ".")...))
	}
	vclusterYAML, yamlErr := yaml.Marshal(values)
	self, selfErr := os.Executable()
	harness.Check(t, errors.Join(yamlErr, selfErr))
	// The plugin's socket goes into TMPDIR, whose path must be short.
	return harness.Start(t, "env", "PLUGIN_FOLDER="+plugins, "TMPDIR="+w.plugins, self, syncerCommand,
		string(vclusterYAML), w.host.Kubeconfig, w.virtual.Kubeconfig, "127.0.0.1:"+harness.FreePorts(t, 1)[0])
}

// start runs vcluster with the plugin until the part ends.
func (w *world) start(t *testing.T, more settings) *harness.Process {
	vcluster := w.launch(t, w.plugins, more)
	awaitLog(t, vcluster, syncerLeads)
	return vcluster
}

func awaitLog(t *testing.T, vcluster *harness.Process, text string) {
	t.Helper()
	harness.Eventually(t, "vcluster has logged "+text, func() error {
		log := vcluster.Log()
		if !strings.Contains(log, text) && strings.Contains(log, syncerEnded) {
			t.Fatal("vcluster has ended")
		}
		return harness.Equal(strings.Contains(log, text), true)
	})
}

// awaitSyncError waits for the Event in which vcluster tells a tenant why a write failed.
func (w *world) awaitSyncError(t *testing.T, namespace, text string) {
	t.Helper()
	w.awaitEvent(t, namespace, "SyncError", text)
}

func (w *world) awaitEvent(t *testing.T, namespace, reason, text string) {
	t.Helper()
	harness.Eventually(t, "an Event says "+text, func() error {
		events, err := w.virtual.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
		harness.Check(t, err)
		var messages []string
		for _, event := range events.Items {
			if strings.Contains(event.Message, text) {
				return nil
			}
			messages = append(messages, event.Message)
		}
		return fmt.Errorf("they say %q", messages)
	})
}

// hostName holds for the tests' names, which are too short to be hashed.
func hostName(namespace, name string) string {
	return name + "-x-" + namespace + "-x-" + tenant.Name
}

func (w *world) copiesOf(t *testing.T, namespace string) []corev1.Pod {
	t.Helper()
	list, err := w.host.CoreV1().Pods(tenant.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "vcluster.loft.sh/namespace=" + namespace})
	harness.Check(t, err)
	return list.Items
}

// awaitRunning waits until a virtual namespace has just so many pods on the host, all running, and returns them.
func (w *world) awaitRunning(t *testing.T, namespace string, count int) (copies []corev1.Pod) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s has %d running pods", namespace, count), func() error {
		copies = w.copiesOf(t, namespace)
		for _, pod := range copies {
			if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("%s is not running: %v", pod.Name, pod.Status)
			}
		}
		return harness.Equal(len(copies), count)
	})
	return copies
}
