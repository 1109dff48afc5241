package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

var (
	volumes = corev1.SchemeGroupVersion.WithResource("persistentvolumes")
	events  = corev1.SchemeGroupVersion.WithResource("events")
)

func claim(name string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {%s}}",
		name, strings.Join(append(spec, "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"), ", "))
}

func (s scene) mirrorsABoundVolume(t *testing.T) {
	s.apply(t, claim("data"))
	virtualClaim, hostClaim := s.sides(claims, "data")
	provision := func(name, claimRef string) (mirror, original place) {
		name += "-of-" + s.Name
		s.host.Apply(t, "", fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %s, annotations: {volume.kubernetes.io/provisioner-deletion-secret-name: hosts-credentials}}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 2Gi}
  claimRef: {%s}
  mountOptions: [password=hosts-credentials]
  csi:
    driver: disks.example
    volumeHandle: disk-7
    volumeAttributes: {token: hosts-credentials}
    nodePublishSecretRef: {namespace: kube-system, name: hosts-credentials}`, name, claimRef))
		original = place{s.host, volumes, "", name}
		original.patch(t, `{"status": {"phase": "Bound"}}`, "status")
		return place{s.virtual, volumes, "", name}, original
	}
	anothers, _ := provision("other-disk", "namespace: elsewhere, name: data")
	mirror, original := provision("disk", fmt.Sprintf("namespace: %s, name: %s, uid: %q", s.Namespace, hostClaim.name, hostClaim.await(t).GetUID()))
	hostClaim.patch(t, `{"metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}, "spec": {"volumeName": "`+original.name+`"}}`)
	hostClaim.patch(t, `{"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}}`, "status")

	virtualClaim.awaitField(t, mirror.name, "spec", "volumeName")
	mirror.awaitField(t, "Bound", "status", "phase")
	volume := mirror.await(t)
	harness.Expect(t, "the volume's claim",
		[]any{field(volume, "spec", "claimRef", "namespace"), field(volume, "spec", "claimRef", "name"), field(volume, "spec", "claimRef", "uid")},
		[]any{s.namespace, "data", string(virtualClaim.await(t).GetUID())})
	harness.Expect(t, "the volume tells of the host's credentials", strings.Contains(fmt.Sprint(volume.Object), "hosts-credentials"), false)
	original.patch(t, `{"spec": {"capacity": {"storage": "3Gi"}}}`)
	mirror.awaitField(t, "3Gi", "spec", "capacity", "storage")
	harness.Expect(t, "another's volume is absent", anothers.absent(t), true)

	watches := s.watchCount(t)
	virtualClaim.remove(t)
	mirror.awaitGone(t)
	harness.Eventually(t, "the original is watched no longer", func() error { return harness.Equal(s.statusURL == "" || s.watchCount(t) < watches, true) })
	harness.Expect(t, "the host's volume is being deleted", original.await(t).GetDeletionTimestamp() != nil, false)
}

func (s scene) bringsBackEvents(t *testing.T) {
	s.setRules(t, keyringRules)
	s.apply(t, pod("web"), service("web", "", 80), claim("web"), ingress, denyAll, keyring("web", "keys"))
	virtualPod, _ := s.sides(pods, "web")
	s.awaitEventOn(t, virtualPod, "Scheduled")

	for _, resource := range []schema.GroupVersionResource{pods, services, claims, ingresses, networkPolicies, keyrings} {
		virtual, host := s.sides(resource, "web")
		copied := host.await(t)
		onHost := place{s.host, events, s.Namespace, host.name + "." + resource.Resource}
		s.host.Apply(t, s.Namespace, fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: %s}, type: Warning, reason: Trouble, count: 1,
  message: "%[4]s is in trouble", involvedObject: {apiVersion: %[2]s, kind: %[3]s, name: %[4]s, namespace: %[5]s, uid: %[6]q}}`,
			onHost.name, copied.GetAPIVersion(), copied.GetKind(), host.name, s.Namespace, copied.GetUID()))
		s.awaitEventOn(t, virtual, "Trouble")
		told := place{s.virtual, events, s.namespace, "web." + resource.Resource}
		harness.Expect(t, "the message", field(told.await(t), "message"), "web is in trouble")
		onHost.patch(t, `{"count": 2}`)
		told.awaitField(t, int64(2), "count")
	}
}
