package harness

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

var (
	// HostParts are a scheduler, and the controllers that StatefulSets, budgets and evictions need.
	HostParts = []string{"scheduler", "controllers=statefulset,disruption,serviceaccount,pvc-protection"}
	// VirtualParts have, as in vcluster, no scheduler and no volume binder.
	VirtualParts = []string{"controllers=deployment,replicaset,statefulset,serviceaccount,garbagecollector,podgc,root-ca-cert-publisher,pvc-protection,pv-protection"}
)

// Cluster is a control plane, and an administrator's clients for it.
type Cluster struct {
	kubernetes.Interface
	// Dir holds the logs, the certificates and the kubeconfig.
	Dir        string
	Kubeconfig string
	Config     *rest.Config
	Dynamic    dynamic.Interface
	// API is the cluster as the Go client takes it.
	API      vtranslate.API
	mapper   *restmapper.DeferredDiscoveryRESTMapper
	etcdPort string
}

// StartClusters starts one control plane for each list of scripts/control-plane's parts, all at once.
func StartClusters(t testing.TB, parts ...[]string) []*Cluster {
	t.Helper()
	ports := FreePorts(t, 3*len(parts))
	var waits []func() *Cluster
	for i := range parts {
		waits = append(waits, launchCluster(t, slices.Concat(ports[3*i:3*i+3], parts[i])))
	}
	var clusters []*Cluster
	for _, wait := range waits {
		clusters = append(clusters, wait())
	}
	return clusters
}

func launchCluster(t testing.TB, arguments []string) (wait func() *Cluster) {
	t.Helper()
	dir := t.TempDir()
	script := exec.Command(Path("scripts/control-plane"), append([]string{dir}, arguments...)...)
	var complaints bytes.Buffer
	script.Stderr = &complaints
	lifeline, inErr := script.StdinPipe()
	output, outErr := script.StdoutPipe()
	Check(t, errors.Join(inErr, outErr, script.Start()))
	stop := func() {
		_ = lifeline.Close()
		_ = script.Wait()
	}
	t.Cleanup(stop)

	return func() *Cluster {
		if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
			stop()
			t.Fatalf("no control plane; `make test-e2e` installs its programs\n%s", &complaints)
		}
		cluster := connect(t, dir)
		cluster.etcdPort = arguments[1]
		return cluster
	}
}

func connect(t testing.TB, dir string) *Cluster {
	t.Helper()
	c := &Cluster{Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	var err error
	c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	Check(t, err)
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	c.Config.Wrap(vtranslate.CompactJSON)
	c.Interface, c.Dynamic = kubernetes.NewForConfigOrDie(c.Config), dynamic.NewForConfigOrDie(c.Config)
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Discovery()))
	c.API = vtranslate.API{Mapper: c.mapper, Resource: func(resource schema.GroupVersionResource, namespace string) vtranslate.Resource {
		return c.Dynamic.Resource(resource).Namespace(namespace)
	}}
	return c
}

// Apply does a server-side apply of YAML documents. Those of a namespaced kind go into the namespace.
func (c *Cluster) Apply(t testing.TB, namespace, documents string) {
	t.Helper()
	for _, object := range Parse(t, documents) {
		kind := object.GroupVersionKind()
		var resource dynamic.ResourceInterface
		Eventually(t, "the cluster serves "+kind.Kind, func() error {
			mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
			switch {
			case err != nil:
				c.mapper.Reset()
			case mapping.Scope.Name() == "root":
				resource = c.Dynamic.Resource(mapping.Resource)
			default:
				resource = c.Dynamic.Resource(mapping.Resource).Namespace(namespace)
			}
			return err
		})
		_, err := resource.Apply(t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "test"})
		Check(t, err)
	}
}

// CreateNamespace returns once pods can be created there, which needs the serviceaccount controller.
func (c *Cluster) CreateNamespace(t testing.TB, name string) {
	t.Helper()
	c.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
	Eventually(t, name+" has its ServiceAccount", func() error {
		_, err := c.CoreV1().ServiceAccounts(name).Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
}

// Parse reads YAML documents.
func Parse(t testing.TB, documents string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(documents))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Check(t, err)
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}
