package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// operators has the scenarios of custom kinds and of mirrors. Each tenant has its own rules, so the two syncers go side by side.
func (w *world) operators(t *testing.T) {
	for _, file := range []string{"gateways", "httproutes"} {
		w.host.Apply(t, "", harness.ModuleFile(t, "sigs.k8s.io/gateway-api", "config/crd/standard/gateway.networking.k8s.io_"+file+".yaml"))
	}
	w.host.Apply(t, "", definition(keyrings.Group, "Keyring", "Namespaced", "string"))
	for _, test := range []struct {
		name string
		run  func(scene, *testing.T)
		// alone is for one that counts what the service or the host does.
		alone bool
		setUp func(testing.TB)
	}{
		{name: "made-on-host", run: scene.mirrorsWhatTheHostMakes},
		{name: "naming", run: scene.namingIsNoWayToRead},
		{name: "waiting", run: scene.waitingIsNoWayToRead},
		{name: "host-events", run: scene.bringsBackEvents},
		{name: "volumes", run: scene.mirrorsABoundVolume},
		{name: "networking", run: scene.syncsNetworking},
		{name: "routes", run: scene.syncsRoutes},
		{name: "imports", run: scene.importsASecret},
		{name: "replace", run: scene.undoesAReplacement},
		{name: "controllers", run: scene.leavesAStatusToItsController},
		{name: "imports-by-selector", run: scene.importsBySelector},
		{name: "definitions", run: scene.installsDefinitions},
		{name: "versions", run: scene.takesAVersionThatBothServe},
		{name: "permissions", run: scene.aMissingPermissionStopsOneKind},
		{name: "new-kinds", run: scene.followsAChangeOfKinds},
		{name: "cert-manager", run: scene.usesTheHostsCertManager, setUp: w.host.StartCertManager},
		{name: "idle", run: scene.idles},
		{name: "many-namespaces", run: scene.importsInLinearWork, alone: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.setUp != nil {
				test.setUp(t)
			}
			for i, language := range []string{"go", "python"} {
				t.Run(language, func(t *testing.T) {
					if !test.alone {
						t.Parallel()
					}
					test.run(w.newScene(t, w.tenants[i], test.name), t)
				})
			}
		})
	}
	for _, tn := range w.tenants {
		scene{world: w, tenant: tn}.setRules(t, "")
	}
}

// definition is that of a kind in version v1, whose spec.secretName has a type.
func definition(group, kind, scope, nameType string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[5]ss.%[1]s}
spec:
  group: %[1]s
  scope: %[3]s
  names: {kind: %[2]s, plural: %[5]ss}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {secretName: {type: %[4]s}}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}`, group, kind, scope, nameType, strings.ToLower(kind))
}

// customKind is in a group of one tenant's, so that its definition on the host is no other's concern.
type customKind struct {
	schema.GroupVersionResource
	kind string
}

func (s scene) customKind(kind string) customKind {
	return customKind{schema.GroupVersionResource{Group: s.Name + ".example.com", Version: "v1", Resource: strings.ToLower(kind) + "s"}, kind}
}

func (k customKind) definition() string {
	return definition(k.Group, k.kind, "Namespaced", "string")
}

func (k customKind) rule() string {
	return fmt.Sprintf("{group: %s, kind: %s}", k.Group, k.kind)
}

func (k customKind) object(name string) string {
	return fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: %s}}", k.Group, k.kind, name)
}

func (k customKind) definitionIn(cluster *harness.Cluster) place {
	return place{cluster, definitions, "", k.GroupResource().String()}
}

// in is the same tenant in another, new namespace.
func (s scene) in(t *testing.T, namespace string) scene {
	return s.newScene(t, s.tenant, namespace)
}

// awaitEventOn waits for an Event about one object. Those of a cluster-scoped object are in the namespace default.
func (s scene) awaitEventOn(t *testing.T, object place, reason string) {
	t.Helper()
	uid, namespace := object.await(t).GetUID(), object.namespace
	if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	harness.Eventually(t, object.name+" has the Event "+reason, func() error {
		events, err := s.virtual.CoreV1().Events(namespace).List(t.Context(),
			metav1.ListOptions{FieldSelector: fmt.Sprintf("involvedObject.name=%s,involvedObject.uid=%s,reason=%s", object.name, uid, reason)})
		harness.Check(t, err)
		return harness.Equal(len(events.Items) > 0, true)
	})
}

// mountedSecret runs a pod that mounts a Secret, and returns the host Secret that its copy mounts.
func (s scene) mountedSecret(t *testing.T, name string) place {
	t.Helper()
	s.apply(t, pod("web", "automountServiceAccountToken: false", "volumes: [{name: a, secret: {secretName: "+name+"}}]"))
	awaitReady(t, s.virtual, s.namespace, 1)
	return place{s.host, secrets, s.Namespace, s.copiesOf(t, s.tenant, s.namespace)[0].Spec.Volumes[0].Secret.SecretName}
}
