package e2e

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// A Keyring asks the host for a Secret. The tests are its operator.
const (
	keyringRule  = "{group: example.com, kind: Keyring, references: [{path: spec.secretName, kind: Secret, madeOnHost: true}]}"
	keyringRules = "resources: [" + keyringRule + "]"
)

var keyrings = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "keyrings"}

func keyring(name, secretName string) string {
	return fmt.Sprintf("{apiVersion: example.com/v1, kind: Keyring, metadata: {name: %s}, spec: {secretName: %s}}", name, secretName)
}

// issue creates a Keyring, and on the host the Secret that its copy asks for. It waits for the mirror.
func (s scene) issue(t *testing.T, name, secretName, value string) (mirror, original place) {
	t.Helper()
	s.apply(t, keyring(name, secretName))
	_, copied := s.sides(keyrings, name)
	mirror = place{s.virtual, secrets, s.namespace, secretName}
	original = place{s.host, secrets, s.Namespace, field(copied.await(t), "spec", "secretName").(string)}
	s.host.Apply(t, s.Namespace, secret(original.name, value))
	mirror.awaitField(t, encoded(value), "data", "key")
	return mirror, original
}

func (s scene) mirrorsWhatTheHostMakes(t *testing.T) {
	s.setRules(t, keyringRules)
	mirror, original := s.issue(t, "ring", "keys", "first")
	maker, makersCopy := s.sides(keyrings, "ring")
	makersCopy.patch(t, `{"status": {"ready": true}}`, "status")
	maker.awaitField(t, true, "status", "ready")
	harness.Expect(t, "the Secret that the pod mounts", s.mountedSecret(t, "keys").name, original.name)

	s.host.Apply(t, s.Namespace, secret(original.name, "rotated"))
	rotated := original.await(t)
	mirror.awaitField(t, encoded("rotated"), "data", "key")

	mirror.patch(t, `{"data": {"key": "`+encoded("the tenant's")+`", "more": ""}}`)
	mirror.awaitField(t, any(map[string]any{"key": encoded("rotated")}), "data")
	mirror.remove(t)
	mirror.awaitField(t, encoded("rotated"), "data", "key")
	harness.Expect(t, "the original after the tenant's edit and deletion", original.await(t), rotated)

	original.remove(t)
	mirror.awaitGone(t)
	s.host.Apply(t, s.Namespace, secret(original.name, "again"))
	again := original.await(t)
	mirror.awaitField(t, encoded("again"), "data", "key")

	maker.remove(t)
	makersCopy.awaitGone(t)
	mirror.awaitGone(t)
	time.Sleep(quietSpell)
	harness.Expect(t, "the original is absent once its maker is", original.absent(t), false)
	harness.Expect(t, "the original", original.await(t), again)
	place{s.virtual, pods, s.namespace, "web"}.remove(t)
}

func (s scene) namingIsNoWayToRead(t *testing.T) {
	s.setRules(t, keyringRules)
	// NAME-x-b here and NAME in b-x-naming have one host name.
	other := s.in(t, "b-x-"+s.namespace)
	made, madeOriginal := s.issue(t, "ring", "made-x-b", "private")
	s.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: copied-x-b, annotations: {vcluster.loft.sh/force-sync: "true"}}, data: {key: %s}}`,
		encoded("private")))
	_, copied := s.sides(secrets, "copied-x-b")
	other.apply(t, pod("web"))
	_, tokens := other.sides(secrets, "web-sa-token")
	// vcluster keeps a kubeconfig in vc-NAME, and a name may be anything.
	_, kubeconfig := other.sides(secrets, "vc-admin")
	s.host.Apply(t, s.Namespace, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {app: vcluster}}}`, kubeconfig.name))
	s.host.Apply(t, s.Namespace, secret("vc-"+s.Name, "private"))
	before := map[place]string{}
	for _, kept := range []place{made, madeOriginal, copied, tokens, kubeconfig} {
		before[kept] = kept.await(t).GetResourceVersion()
	}

	for _, name := range []string{"made", "copied", "web-sa-token", "vc-admin", "vc-" + s.Name} {
		other.apply(t, keyring(name, name))
	}
	other.issue(t, "honest", "honest", "its own")
	time.Sleep(quietSpell)
	found, err := s.virtual.CoreV1().Secrets(other.namespace).List(t.Context(), metav1.ListOptions{})
	harness.Check(t, err)
	for _, mirror := range found.Items {
		harness.Expect(t, "a Secret of the other namespace", mirror.Name, "honest")
	}
	for kept, version := range before {
		harness.Expect(t, "the version of "+kept.name, kept.await(t).GetResourceVersion(), version)
	}
	other.awaitEvent(t, "Keyring", "ReferenceNotPermitted")
	other.awaitEvent(t, "Secret", "MirrorRefused")
}

func (s scene) waitingIsNoWayToRead(t *testing.T) {
	s.setRules(t, keyringRules)
	// The pod is older than the namespace in which its Secret's host name will be wanted.
	_, original := s.sides(secrets, "keys-x-b")
	harness.Expect(t, "the Secret that the pod waits for", s.mountedSecret(t, "keys-x-b"), original)
	later := s.in(t, "b-x-"+s.namespace)
	later.apply(t, keyring("ring", "keys"), pod("web"))
	maker, makersCopy := later.sides(keyrings, "ring")
	later.awaitEventOn(t, maker, "ReferenceNotPermitted")
	awaitReady(t, s.virtual, later.namespace, 1)
	harness.Expect(t, "the maker's copy is absent", makersCopy.absent(t), true)

	waiting, _ := s.sides(pods, "web")
	waiting.remove(t)
	later.issue(t, "ring", "keys", "private")
	s.apply(t, pod("late", "volumes: [{name: a, secret: {secretName: keys-x-b}}]"))
	late, latesCopy := s.sides(pods, "late")
	s.awaitEventOn(t, late, "ReferenceNotPermitted")
	harness.Expect(t, "the later pod's copy is absent", latesCopy.absent(t), true)
	late.remove(t)
	place{s.virtual, pods, later.namespace, "web"}.remove(t)
}
