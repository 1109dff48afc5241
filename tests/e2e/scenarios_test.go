package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// scene is one virtual namespace of one tenant.
type scene struct {
	*world
	*tenant
	namespace string
}

func (w *world) newScene(t *testing.T, tn *tenant, namespace string) scene {
	s := scene{w, tn, namespace}
	tn.virtual.CreateNamespace(t, s.namespace)
	return s
}

func (s scene) apply(t *testing.T, documents ...string) {
	t.Helper()
	s.virtual.Apply(t, s.namespace, strings.Join(documents, "\n---\n"))
}

func (s scene) sides(resource schema.GroupVersionResource, name string) (virtual, host place) {
	return s.sidesOf(s.tenant, resource, s.namespace, name)
}

// eachSyncer runs one set of scenarios against the Go syncer and the Python one, side by side where they can share the service.
func (w *world) eachSyncer(t *testing.T) {
	for _, test := range []struct {
		name      string
		run       func(scene, *testing.T)
		setsRules bool
	}{
		{name: "references", run: scene.syncsWhatPodsUseAndNothingElse},
		{name: "nodes", run: scene.mirrorsTheNodesOfItsPods},
		{name: "claims", run: scene.bringsBackAClaimsBinding},
		{name: "tokens", run: scene.mintsTokensIntoAnnotations, setsRules: true},
		{name: "token-secrets", run: scene.mintsTokensIntoSecrets},
		{name: "token-renewal", run: scene.renewsTokens},
		{name: "service-addresses", run: scene.givesPodsTheFinalAddresses},
		{name: "late-env-source", run: scene.waitsForALateEnvSource},
		{name: "scaling", run: scene.leavesNoSurplusPodUnprotected},
		{name: "subresources", run: scene.updatesARunningPod},
		{name: "deletion", run: scene.deletesInBothDirections},
		{name: "markers", run: scene.putsMarkersBack},
		{name: "events", run: scene.reportsFindingsAndRefusals},
		{name: "revision", run: scene.followsNewRules, setsRules: true},
		{name: "namespace-labels", run: scene.followsNamespaceLabels},
		{name: "custom-controller", run: scene.readsACustomControllersScale},
		{name: "custom-references", run: scene.syncsClaimsWithUnusualSources},
	} {
		t.Run(test.name, func(t *testing.T) {
			for i, language := range []string{"go", "python"} {
				t.Run(language, func(t *testing.T) {
					if !test.setsRules {
						t.Parallel()
					}
					test.run(w.newScene(t, w.tenants[i], test.name), t)
				})
			}
		})
	}
}

func secret(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {key: %s}}", name, encoded(value))
}

func encoded(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(text))
}

func (s scene) syncsWhatPodsUseAndNothingElse(t *testing.T) {
	history := s.host.Record(t, s.Namespace, pods, secrets, configMaps)
	s.apply(t, secret("unused", "private"), secret("used", "first"),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: forced, annotations: {vcluster.loft.sh/force-sync: "true"}}}`,
		pod("web", `volumes: [{name: a, secret: {secretName: used}}, {name: b, secret: {secretName: late}}, {name: c, configMap: {name: settings}}]`))
	virtualPod, hostPod := s.sides(pods, "web")
	virtualUsed, used := s.sides(secrets, "used")
	_, settings := s.sides(configMaps, "settings")
	harness.Eventually(t, "the pod was created after what it uses", func() error {
		var order []string
		for _, change := range history.Changes() {
			if name := change.Object.GetName(); change.Type == watch.Added && slices.Contains([]string{used.name, settings.name, hostPod.name}, name) {
				order = append(order, name)
			}
		}
		return harness.Equal(slices.Index(order, hostPod.name), 2)
	})
	_, forced := s.sides(configMaps, "forced")
	forced.await(t)

	// A new process learns again what is in use.
	s.syncer.Restart(t)
	s.apply(t, secret("late", "better late"), secret("used", "second"))
	_, late := s.sides(secrets, "late")
	late.awaitField(t, encoded("better late"), "data", "key")
	used.awaitField(t, encoded("second"), "data", "key")

	virtualPod.remove(t)
	hostPod.awaitGone(t)
	virtualUsed.remove(t)
	used.awaitGone(t)
	_, unused := s.sides(secrets, "unused")
	harness.Expect(t, "the unused Secret is absent from the host", unused.absent(t), true)
}

func (s scene) mirrorsTheNodesOfItsPods(t *testing.T) {
	taint, used, unused := corev1.Taint{Key: "special", Effect: corev1.TaintEffectNoSchedule}, "used-by-"+s.Name, "unused-by-"+s.Name
	s.host.AddNode(t, used, map[string]string{"pool": used}, taint)
	s.host.AddNode(t, unused, nil, taint)
	s.apply(t, pod("web", toleratesEverything, "nodeSelector: {pool: "+used+"}"))
	harness.Expect(t, "the pod's node", nodesOf(awaitReady(t, s.virtual, s.namespace, 1)), []string{used})
	virtual, host := place{s.virtual, nodes, "", used}, place{s.host, nodes, "", used}
	harness.Expect(t, "the Node is absent once the pod is bound", virtual.absent(t), false)
	harness.Expect(t, "the other Node is absent", place{s.virtual, nodes, "", unused}.absent(t), true)

	host.patch(t, `{"metadata": {"labels": {"rack": "7"}}}`)
	virtual.awaitField(t, "7", "metadata", "labels", "rack")
	virtual.awaitField(t, "64", "status", "allocatable", "cpu")
	host.remove(t)
	virtual.awaitGone(t)
}

func (s scene) bringsBackAClaimsBinding(t *testing.T) {
	s.apply(t, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	virtual, host := s.sides(claims, "data")
	host.await(t)
	host.patch(t, `{"metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}, "spec": {"volumeName": "disk-1"}}`)
	host.patch(t, `{"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}`, "status")
	virtual.awaitField(t, "disk-1", "spec", "volumeName")
	virtual.awaitField(t, "Bound", "status", "phase")
	virtual.remove(t)
	host.awaitGone(t)
}

// A claim's sources have a group and no version, and may be of any kind.
func (s scene) syncsClaimsWithUnusualSources(t *testing.T) {
	sources := map[string]string{
		"of-no-rule":    "{apiGroup: example.com, kind: Backup, name: last}",
		"not-served":    "{apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: last}",
		"clone-of-that": "{kind: PersistentVolumeClaim, name: clone-of-this}",
		"clone-of-this": "{kind: PersistentVolumeClaim, name: clone-of-that}",
	}
	for name, source := range sources {
		s.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, dataSourceRef: %s}}`, name, source))
	}
	for name := range sources {
		_, host := s.sides(claims, name)
		host.await(t)
	}
}

func (s scene) givesPodsTheFinalAddresses(t *testing.T) {
	const count = 5
	// A syncer that starts finds the Services and the pods at the same moment, and one that runs a moment apart.
	s.syncer.Kill()
	for i := range count {
		if s.apply(t, service(fmt.Sprint("web", i), "", 80), pod(fmt.Sprint("web", i))); i == 1 {
			s.syncer.Restart(t)
			_, host := s.sides(pods, "web1")
			host.await(t)
		}
	}
	awaitReady(t, s.virtual, s.namespace, count)
	s.awaitOneCopyEach(t, s.tenant, services, s.namespace, "spec", "clusterIP")
	seen := 0
	for _, pod := range s.copiesOf(t, s.tenant, s.namespace) {
		for _, variable := range pod.Spec.Containers[0].Env {
			if name, ok := strings.CutSuffix(variable.Name, "_SERVICE_HOST"); ok && name != "KUBERNETES" {
				_, host := s.sides(services, strings.ToLower(name))
				harness.Expect(t, variable.Name+" of "+pod.Name, any(variable.Value), field(host.await(t), "spec", "clusterIP"))
				seen++
			}
		}
	}
	harness.Expect(t, "the pods have at least the two Services that were there at the start", seen >= 2*count, true)
}

func (s scene) waitsForALateEnvSource(t *testing.T) {
	s.apply(t, service("db", "", 5432))
	_, hostService := s.sides(services, "db")
	hostService.await(t)
	s.apply(t, `{apiVersion: v1, kind: Pod, metadata: {name: early},
  spec: {containers: [{name: main, image: "registry.example/app:1", envFrom: [{secretRef: {name: late}}]}]}}`, pod("next"))
	_, next := s.sides(pods, "next")
	next.await(t)
	s.apply(t, `{apiVersion: v1, kind: Secret, metadata: {name: late}, stringData: {DB_PORT: "5432"}}`)
	_, early := s.sides(pods, "early")
	variables := fmt.Sprint(field(early.await(t), "spec", "containers"))
	harness.Expect(t, "the pod has DB_SERVICE_HOST and DB_PORT of its own",
		[]bool{strings.Contains(variables, "name:DB_SERVICE_HOST "), strings.Contains(variables, "name:DB_PORT ")}, []bool{true, false})
}

// The scale changes again before the last change is through.
func (s scene) leavesNoSurplusPodUnprotected(t *testing.T) {
	history := s.host.Record(t, s.Namespace, pods, budgets)
	s.apply(t, oneAtATime)
	_, host := s.sides(budgets, "web")
	host.await(t)
	for _, replicas := range []int{8, 2, 10, 3} {
		s.apply(t, deployment(replicas))
		harness.Eventually(t, "the virtual cluster has scaled", func() error {
			staying := slices.DeleteFunc(listPods(t, s.virtual, s.namespace, ""), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
			return harness.Equal(len(staying), replicas)
		})
	}
	awaitReady(t, s.virtual, s.namespace, 3)
	host.awaitField(t, int64(2), "spec", "minAvailable")
	harness.Eventually(t, "a drain could never have taken more than one pod", func() error { return harness.Equal(history.MostUnprotected(s.namespace), 1) })
}

func (s scene) updatesARunningPod(t *testing.T) {
	s.apply(t, pod("web", "readinessGates: [{conditionType: example.com/warm}]"))
	awaitReady(t, s.virtual, s.namespace, 1)

	// While no syncer runs, the changes pile up into one answer with several writes.
	s.syncer.Kill()
	s.apply(t, secret("debugging", "key"))
	for subresource, patch := range map[string]string{
		"":                    `{"metadata": {"labels": {"edited": "yes"}}}`,
		"ephemeralcontainers": `{"spec": {"ephemeralContainers": [{"name": "debug", "image": "shell", "envFrom": [{"secretRef": {"name": "debugging"}}]}]}}`,
		"status":              `{"status": {"conditions": [{"type": "example.com/warm", "status": "True"}]}}`,
	} {
		_, err := s.virtual.CoreV1().Pods(s.namespace).
			Patch(t.Context(), "web", types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, strings.Fields(subresource)...)
		harness.Check(t, err)
	}
	s.syncer.Restart(t)

	harness.Eventually(t, "the copy has all three changes", func() error {
		pod := s.copiesOf(t, s.tenant, s.namespace)[0]
		return harness.Equal(
			[]any{pod.Labels["edited"], len(pod.Spec.EphemeralContainers), condition(&pod, "example.com/warm").Status},
			[]any{"yes", 1, corev1.ConditionTrue})
	})
	_, used := s.sides(secrets, "debugging")
	harness.Expect(t, "the debugger's Secret is absent", used.absent(t), false)
}

func (s scene) aStandbyWaitsForTheLease(t *testing.T) {
	s.syncer.Kill()
	defer s.syncer.Restart(t)
	s.virtual.Apply(t, "kube-system", `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: vtranslate-syncer},
  spec: {holderIdentity: another, leaseDurationSeconds: 3600}}`)
	standby := harness.Start(t, append(slices.Clone(s.syncerCommand), "--leader-elect")...)
	s.apply(t, service("web", "", 80))
	_, host := s.sides(services, "web")
	harness.Eventually(t, "the standby asks for the Lease", func() error { return harness.Equal(strings.Contains(standby.Log(), "acquire leader lease"), true) })
	time.Sleep(quietSpell)
	harness.Expect(t, "the copy is absent", host.absent(t), true)

	harness.Check(t, s.virtual.CoordinationV1().Leases("kube-system").Delete(t.Context(), "vtranslate-syncer", metav1.DeleteOptions{}))
	host.await(t)
}

func (s scene) deletesInBothDirections(t *testing.T) {
	s.apply(t, pod("deleted"), pod("lost"))
	awaitReady(t, s.virtual, s.namespace, 2)

	virtual, host := s.sides(pods, "deleted")
	s.kubelet.WhilePaused(func() {
		harness.Check(t, s.virtual.CoreV1().Pods(s.namespace).Delete(t.Context(), "deleted", *metav1.NewDeleteOptions(600)))
		host.awaitField(t, int64(600), "metadata", "deletionGracePeriodSeconds")
		harness.Expect(t, "the virtual pod is absent while its copy terminates", virtual.absent(t), false)
	})
	virtual.awaitGone(t)

	virtual, host = s.sides(pods, "lost")
	host.remove(t)
	virtual.awaitGone(t)
	harness.Expect(t, "the lost pod stays absent from the host", host.absent(t), true)
}

func (s scene) putsMarkersBack(t *testing.T) {
	s.apply(t, pod("web"))
	awaitReady(t, s.virtual, s.namespace, 1)
	virtual, host := s.sides(pods, "web")
	uid := host.await(t).GetUID()
	// To the syncer's cache, this looks like a deletion.
	host.patch(t, `{"metadata": {"labels": {"vcluster.loft.sh/managed-by": null}}}`)
	host.awaitField(t, s.Name, "metadata", "labels", "vcluster.loft.sh/managed-by")
	harness.Expect(t, "the copy's uid", host.await(t).GetUID(), uid)
	harness.Expect(t, "the virtual pod is absent", virtual.absent(t), false)
}

func (s scene) reportsFindingsAndRefusals(t *testing.T) {
	s.apply(t, `{apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {app: web}}, spec: {`+containers+`}}`, oneAtATime)
	s.awaitEvent(t, "PodDisruptionBudget", "UnmanagedPods")

	virtual, host := s.sides(services, "taken")
	s.host.Apply(t, s.Namespace, service(host.name, "", 443))
	version := host.await(t).GetResourceVersion()
	s.apply(t, service("taken", "", 80))
	s.awaitEvent(t, "Service", "NotOurs")
	virtual.remove(t)

	s.apply(t, `{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: only-virtual}, handler: runc}`,
		pod("rejected", "runtimeClassName: only-virtual"))
	s.awaitEvent(t, "Pod", "WriteRejected")
	place{s.virtual, pods, s.namespace, "rejected"}.remove(t)
	harness.Expect(t, "the version of the host's own Service", host.await(t).GetResourceVersion(), version)
}

func (s scene) awaitEvent(t *testing.T, kind, reason string) {
	t.Helper()
	harness.Eventually(t, "a "+kind+" has the warning "+reason, func() error {
		events, err := s.virtual.CoreV1().Events(s.namespace).List(t.Context(),
			metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.kind=" + kind + ",reason=" + reason})
		harness.Check(t, err)
		return harness.Equal(len(events.Items) > 0, true)
	})
}

func (s scene) followsNewRules(t *testing.T) {
	s.apply(t, service("web", "", 80))
	virtual, host := s.sides(services, "web")
	virtual.awaitField(t, field(host.await(t), "spec", "clusterIP"), "spec", "clusterIP")
	host.patch(t, hostsAnnotation)
	s.awaitQuiet(t, s.tenant)

	s.service.SetRules(t, "defaults: {annotations: {fromHost: ["+hostsKey+"]}}")
	defer s.service.SetRules(t, "")
	virtual.awaitField(t, "lb-42", "metadata", "annotations", hostsKey)
}

func (s scene) followsNamespaceLabels(t *testing.T) {
	s.apply(t, pod("web"))
	awaitReady(t, s.virtual, s.namespace, 1)
	_, host := s.sides(pods, "web")
	place{s.virtual, namespaces, "", s.namespace}.patch(t, `{"metadata": {"labels": {"stage": "production"}}}`)
	harness.Eventually(t, "the copy has the namespace's label", func() error {
		labels := host.await(t).GetLabels()
		for key, value := range labels {
			if strings.HasPrefix(key, "vcluster.loft.sh/ns-label-") && value == "production" {
				return nil
			}
		}
		return fmt.Errorf("it has %v", labels)
	})
}

func (s scene) readsACustomControllersScale(t *testing.T) {
	s.apply(t, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: herds.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Herd, plural: herds}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}`,
		`{apiVersion: example.com/v1, kind: Herd, metadata: {name: web}, spec: {size: 5}}`)
	herd := place{s.virtual, schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "herds"}, s.namespace, "web"}.await(t)
	s.apply(t, oneAtATime, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata:
  name: web-0
  labels: {app: web}
  ownerReferences: [{apiVersion: example.com/v1, kind: Herd, name: web, uid: %q, controller: true}]
spec: {%s}`, herd.GetUID(), containers))
	_, host := s.sides(budgets, "web")
	host.awaitField(t, int64(4), "spec", "minAvailable")
}
