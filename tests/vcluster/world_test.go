package vcluster

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
	"github.com/vtranslate/vtranslate/tests/e2e/harness/vcluster"
)

var (
	tenant      = vtranslate.Tenant{Namespace: "team-a", Name: "blue"}
	sharedNodes = []string{"node-1", "node-2", "node-3"}

	hostParts    = []string{"scheduler", "controllers=statefulset,disruption,serviceaccount,endpointslice"}
	virtualParts = []string{"controllers=deployment,replicaset,statefulset,serviceaccount,garbagecollector,root-ca-cert-publisher"}
)

// world is a host, the service, and one virtual cluster whose vcluster each part starts as it needs.
type world struct {
	// virtual is the API server itself, which answers while vcluster is down. Tenants come through vcluster.Proxy.
	host, virtual *harness.Cluster
	kubelet       *harness.Kubelet
	service       *harness.Service
	vcluster      *vcluster.VCluster
	plugin        string
	// The plugin calls the service at tapAddress, whose certificate is in tapAuthority. sent has all that it said.
	tapAddress, tapAuthority string
	sent                     transcript
}

func newWorld(t *testing.T) *world {
	binary, w := vcluster.Build(t), &world{plugin: vcluster.BuildPlugin(t)}
	clusters := harness.StartClusters(t, hostParts, virtualParts)
	w.host, w.virtual, w.kubelet = clusters[0], clusters[1], clusters[0].RunKubelet(t)
	w.kubelet.GiveAddresses()
	w.service = harness.StartService(t, "")
	w.tapAddress, w.tapAuthority = tap(t, w.service.Address, &w.sent)
	w.vcluster = vcluster.New(t, vcluster.Options{Binary: binary, Host: w.host, Virtual: w.virtual, Tenant: tenant})

	for _, node := range sharedNodes {
		w.host.AddNode(t, node, map[string]string{corev1.LabelTopologyZone: "zone-of-" + node})
	}
	w.host.AddNode(t, "dedicated", map[string]string{"dedicated": tenant.Namespace, "pool": "blue"},
		corev1.Taint{Key: "dedicated", Value: tenant.Namespace, Effect: corev1.TaintEffectNoSchedule})
	return w
}

// settings are values for vcluster.yaml, by their dotted paths.
type settings map[string]any

func (s settings) file(t *testing.T) string {
	values := map[string]any{}
	for path, value := range s {
		harness.Check(t, unstructured.SetNestedField(values, value, strings.Split(path, ".")...))
	}
	text, err := json.Marshal(values)
	harness.Check(t, err)
	return string(text)
}

// start runs vcluster with the plugin until the part ends, or starts it again. The flags are for `vtranslate plugin values`.
func (w *world) start(t *testing.T, more settings, flags ...string) {
	t.Helper()
	w.vcluster.Start(t, w.withPlugin(t, more, flags...))
}

// startStock is start without the plugin.
func (w *world) startStock(t *testing.T, more settings) {
	t.Helper()
	w.vcluster.Start(t, vcluster.Release{Values: []string{vcluster.SyncBudgets, more.file(t)}})
}

// launch is start for a vcluster that may never be ready.
func (w *world) launch(t *testing.T, more settings, flags ...string) {
	t.Helper()
	w.vcluster.Launch(t, w.withPlugin(t, more, flags...))
}

func (w *world) withPlugin(t *testing.T, more settings, flags ...string) vcluster.Release {
	release := w.vcluster.WithPlugin(t, w.plugin, w.service, append(flags, "--address", w.tapAddress, "--ca", w.tapAuthority)...)
	release.Values = append(release.Values, more.file(t))
	return release
}
