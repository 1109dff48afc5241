package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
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

func (w *world) newScene(t *testing.T, tn *tenant) scene {
	s := scene{w, tn, t.Name()[strings.LastIndexByte(t.Name(), '/')+1:]}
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

// referenceSyncer covers what the Go syncer does beyond the story.
func (w *world) referenceSyncer(t *testing.T) {
	for _, test := range []struct {
		name string
		run  func(scene, *testing.T)
	}{
		{"references", scene.syncsWhatPodsUseAndNothingElse},
		{"nodes", scene.mirrorsTheNodesOfItsPods},
		{"claims", scene.bringsBackAClaimsBinding},
		{"tokens", scene.mintsTokensIntoAnnotations},
		{"token-secrets", scene.mintsTokensIntoSecrets},
		{"subresources", scene.updatesARunningPod},
		{"deletion", scene.deletesInBothDirections},
		{"markers", scene.putsMarkersBack},
		{"events", scene.reportsFindingsAndRefusals},
		{"revision", scene.followsNewRules},
		{"namespace-labels", scene.followsNamespaceLabels},
		{"custom-controller", scene.readsACustomControllersScale},
		{"standby", scene.aStandbyWaitsForTheLease},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(w.newScene(t, w.tenants[0]), t) })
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
	taint := corev1.Taint{Key: "special", Effect: corev1.TaintEffectNoSchedule}
	s.host.AddNode(t, "used", map[string]string{"pool": "special"}, taint)
	s.host.AddNode(t, "unused", nil, taint)
	s.apply(t, pod("web", toleratesEverything, "nodeSelector: {pool: special}"))
	harness.Expect(t, "the pod's node", nodesOf(awaitReady(t, s.virtual, s.namespace, 1)), []string{"used"})
	virtual, host := place{s.virtual, nodes, "", "used"}, place{s.host, nodes, "", "used"}
	harness.Expect(t, "the Node is absent once the pod is bound", virtual.absent(t), false)
	harness.Expect(t, "the other Node is absent", place{s.virtual, nodes, "", "unused"}.absent(t), true)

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

func (s scene) mintsTokensIntoAnnotations(t *testing.T) {
	s.service.SetRules(t, "defaults: {pods: {tokensInSecrets: false}}")
	s.apply(t, pod("web"))
	virtual, host := s.sides(pods, "web")
	before := host.await(t)
	// The pod keeps its token when Secrets take over.
	s.service.SetRules(t, "")
	defer func() {
		harness.Expect(t, "the volumes", field(host.await(t), "spec", "volumes"), field(before, "spec", "volumes"))
	}()
	virtual.patch(t, `{"metadata": {"annotations": {"edited": "yes"}}}`)
	host.awaitField(t, "yes", "metadata", "annotations", "edited")

	tokens := tokenAnnotations(host.await(t))
	harness.Expect(t, "tokens", len(tokens), 1)
	harness.Check(t, s.checkToken(t, tokens[0], virtual))
}

func (s scene) mintsTokensIntoSecrets(t *testing.T) {
	virtual, host := s.sides(pods, "web")
	_, tokenSecret := s.sides(secrets, "web-sa-token")
	// The second pod has the first one's name, and must not get its token.
	for range 2 {
		s.apply(t, pod("web"))
		awaitReady(t, s.virtual, s.namespace, 1)
		stored, err := s.host.CoreV1().Secrets(s.Namespace).Get(t.Context(), tokenSecret.name, metav1.GetOptions{})
		harness.Check(t, err)
		harness.Expect(t, "tokens", len(stored.Data), 1)
		for _, token := range stored.Data {
			harness.Check(t, s.checkToken(t, string(token), virtual))
		}
		virtual.remove(t)
		host.awaitGone(t)
	}
	tokenSecret.awaitGone(t)
}

// checkToken asks the virtual API server whether a token is the pod's.
func (s scene) checkToken(t *testing.T, token string, pod place) error {
	review, err := s.virtual.AuthenticationV1().TokenReviews().Create(t.Context(),
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	user := review.Status.User
	return harness.Equal(
		append([]string{user.Username}, user.Extra["authentication.kubernetes.io/pod-uid"]...),
		[]string{"system:serviceaccount:" + s.namespace + ":default", string(pod.await(t).GetUID())})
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
