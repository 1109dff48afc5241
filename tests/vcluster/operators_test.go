package vcluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const operatorRules = `
defaults:
  presets: [cert-manager]
  resources:
    - {group: cert-manager.io, kind: Issuer, makes: [{kind: Service, suffix: -ocsp}]}
  imports:
    - {kind: Secret, from: platform/registry, to: certified/pull}`

var (
	certificates = schema.GroupVersionResource{Group: "cert-manager.io", Version: "v1", Resource: "certificates"}
	// operated are all that the plugin and vcluster could fight over.
	operated = []string{"secrets", "certificates", "issuers", "customresourcedefinitions", "pods", "services"}
)

// operators lets a tenant use the host's cert-manager, and gives it a Secret of the host's.
func (w *world) operators(t *testing.T) {
	w.host.StartCertManager(t)
	w.host.CreateNamespace(t, "platform")
	w.host.Apply(t, "platform", "{apiVersion: v1, kind: Secret, metadata: {name: registry}, stringData: {password: first}}")
	w.service.SetRules(t, operatorRules)
	w.host.Apply(t, "platform", string(harness.Output(t, harness.Binary(), "plugin", "roles", "--tenant", tenant.String(), "--rules", w.service.RulesFile())))
	s := scene{w, w.newNamespace(t, "certified")}

	w.start(t, nil, "--observe")
	w.awaitQuiet(t, operated...)
	_, err := w.virtual.CoreV1().Secrets(s.namespace).Get(t.Context(), "pull", metav1.GetOptions{})
	harness.Expect(t, "an observer has imported nothing", apierrors.IsNotFound(err), true)
	_, err = w.virtual.Dynamic.Resource(certificates).List(t.Context(), metav1.ListOptions{})
	harness.Expect(t, "an observer has defined no kind", apierrors.IsNotFound(err), true)

	w.start(t, nil)
	t.Run("certificate", s.certificate)
	t.Run("import", s.imported)
	t.Run("used-secret", s.usedSecret)
	t.Run("made-service", s.madeService)
	t.Run("namesake", s.namesake)

	// Of these resources, only the harness applies any: the chart, at each start.
	writes := func() int { return w.awaitQuiet(t, operated...) - w.requests(t, "APPLY", operated...) }
	atRest := writes()
	// vcluster now forgets what deleted pods have mounted. It would get stuck on an earlier part's policy that it may not read.
	w.start(t, policies)
	w.vcluster.AwaitLog(t, "Syncing custom kinds and imports")
	// vcluster writes that one at each start.
	w.vcluster.AwaitLog(t, "Applied kube config secret")
	harness.Expect(t, "writes after a restart, but for the kubeconfig's Secret", writes()-atRest-1, 0)

	t.Run("end", s.end)
}

// scene is the world, and a namespace of the tenant's.
type scene struct {
	*world
	namespace string
}

func mounting(name, secret string) string {
	return pod(name, "volumes: [{name: it, secret: {secretName: "+secret+"}}],")
}

func certificate(name, issuer string) string {
	return fmt.Sprintf(`{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: %[1]s},
  spec: {secretName: %[1]s-tls, commonName: %[1]s.example, issuerRef: {name: %[2]s}, privateKey: {algorithm: ECDSA}}}`, name, issuer)
}

func (s scene) certificate(t *testing.T) {
	// The pod comes first, so vcluster knows the Secret's host name before there is a mirror.
	s.virtual.Apply(t, s.namespace, mounting("web", "web-tls"))
	s.awaitRunning(t, s.namespace, 1)
	s.virtual.Apply(t, s.namespace, "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}, spec: {selfSigned: {}}}")
	s.virtual.Apply(t, s.namespace, certificate("web", "own"))

	mirror := awaitSecret(t, s.virtual, s.namespace, "web-tls")
	harness.Expect(t, "the Secret is a mirror", mirror.Labels["vtranslate/mirror"], "true")
	harness.Expect(t, "the certificate's name", certificateIn(t, mirror).Subject.CommonName, "web.example")
	harness.Expect(t, "what the pod mounts", s.mountedBy(t, "web").Data, mirror.Data)
	harness.Eventually(t, "the tenant sees the Certificate's status", func() error {
		seen, err := s.virtual.Dynamic.Resource(certificates).Namespace(s.namespace).Get(t.Context(), "web", metav1.GetOptions{})
		harness.Check(t, err)
		revision, _, _ := unstructured.NestedInt64(seen.Object, "status", "revision")
		return harness.Equal(revision, 1)
	})
	s.awaitEvent(t, s.namespace, "Issuing", "successfully issued")

	s.awaitQuiet(t, "secrets")
	original, secrets := s.mountedBy(t, "web"), s.virtual.CoreV1().Secrets(s.namespace)
	_, err := secrets.Patch(t.Context(), "web-tls", types.MergePatchType, []byte(`{"stringData": {"tls.crt": "forged"}}`), metav1.PatchOptions{})
	harness.Check(t, err)
	s.awaitMirrorOf(t, original, "web-tls")
	// vcluster is quick to take the place of a mirror that has gone, also of one that goes the moment it is made.
	patient, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	for deleted := 0; deleted < 30; {
		mirror, err := secrets.Get(patient, "web-tls", metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			harness.Check(t, err)
			harness.Expect(t, "the Secret is still a mirror", mirror.Labels["vtranslate/mirror"], "true")
			harness.Check(t, secrets.Delete(t.Context(), "web-tls", metav1.DeleteOptions{}))
			deleted++
		}
	}
	s.awaitMirrorOf(t, original, "web-tls")

	harness.Check(t, s.virtual.CoreV1().Pods(s.namespace).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	s.awaitRunning(t, s.namespace, 0)
	s.awaitQuiet(t, "secrets")
	harness.Expect(t, "cert-manager's Secret, after all that", awaitSecret(t, s.host, tenant.Namespace, original.Name), original)
}

func (s scene) imported(t *testing.T) {
	s.awaitMirrorOf(t, awaitSecret(t, s.host, "platform", "registry"), "pull")
	s.virtual.Apply(t, s.namespace, mounting("puller", "pull"))
	s.awaitRunning(t, s.namespace, 1)
	harness.Expect(t, "what the pod mounts", string(s.mountedBy(t, "puller").Data["password"]), "first")

	s.host.Apply(t, "platform", "{apiVersion: v1, kind: Secret, metadata: {name: registry}, stringData: {password: second}}")
	harness.Eventually(t, "the pod has the new password", func() error {
		return harness.Equal(string(s.mountedBy(t, "puller").Data["password"]), "second")
	})
}

// usedSecret has an Issuer name a Secret of the tenant's, which no pod makes vcluster copy.
func (s scene) usedSecret(t *testing.T) {
	s.virtual.Apply(t, s.namespace, "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}, spec: {ca: {secretName: authority}}}")
	s.virtual.Apply(t, s.namespace, "{apiVersion: v1, kind: Secret, metadata: {name: authority}, stringData: {tls.key: mine}}")
	harness.Expect(t, "the copy", string(awaitSecret(t, s.host, tenant.Namespace, hostName(s.namespace, "authority")).Data["tls.key"]), "mine")
}

// madeService has the host make a Service, as a database's operator would.
func (s scene) madeService(t *testing.T) {
	name := hostName(s.namespace, "own") + "-ocsp"
	s.host.Apply(t, tenant.Namespace, "{apiVersion: v1, kind: Service, metadata: {name: "+name+"}, spec: {ports: [{port: 80}]}}")
	original, err := s.host.CoreV1().Services(tenant.Namespace).Get(t.Context(), name, metav1.GetOptions{})
	harness.Check(t, err)
	harness.Eventually(t, "the tenant has the Service, at the host's address", func() error {
		mirror, err := s.virtual.CoreV1().Services(s.namespace).Get(t.Context(), "own-ocsp", metav1.GetOptions{})
		if err != nil {
			return err
		}
		return harness.Equal(mirror.Spec.ClusterIP, original.Spec.ClusterIP)
	})
	s.awaitQuiet(t, "services")
	_, err = s.host.CoreV1().Services(tenant.Namespace).Get(t.Context(), hostName(s.namespace, "own-ocsp"), metav1.GetOptions{})
	harness.Expect(t, "vcluster has left the mirror alone", apierrors.IsNotFound(err), true)
}

// namesake has a pod name the Secret of another namespace's Certificate: api-tls in b-x-NAMESPACE is api-tls-x-b here.
func (s scene) namesake(t *testing.T) {
	other := s.newNamespace(t, "b-x-"+s.namespace)
	s.virtual.Apply(t, other, "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}, spec: {selfSigned: {}}}")
	s.virtual.Apply(t, other, certificate("api", "own"))
	awaitSecret(t, s.virtual, other, "api-tls")

	s.virtual.Apply(t, s.namespace, mounting("thief", "api-tls-x-b"))
	s.awaitSyncError(t, s.namespace, "the same name on the host")
	s.awaitQuiet(t, "secrets")
	_, err := s.host.CoreV1().Pods(tenant.Namespace).Get(t.Context(), hostName(s.namespace, "thief"), metav1.GetOptions{})
	harness.Expect(t, "the pod has no copy", apierrors.IsNotFound(err), true)
	_, err = s.virtual.CoreV1().Secrets(s.namespace).Get(t.Context(), "api-tls-x-b", metav1.GetOptions{})
	harness.Expect(t, "its namespace has not got the Secret", apierrors.IsNotFound(err), true)
	harness.Check(t, s.virtual.CoreV1().Pods(s.namespace).Delete(t.Context(), "thief", *metav1.NewDeleteOptions(0)))
}

// end takes away a maker, and then the rules.
func (s scene) end(t *testing.T) {
	harness.Check(t, s.virtual.Dynamic.Resource(certificates).Namespace(s.namespace).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	s.awaitNoSecret(t, "web-tls")
	harness.Eventually(t, "the Certificate's copy is gone", func() error {
		_, err := s.host.Dynamic.Resource(certificates).Namespace(tenant.Namespace).Get(t.Context(), hostName(s.namespace, "web"), metav1.GetOptions{})
		return harness.Equal(apierrors.IsNotFound(err), true)
	})
	s.service.SetRules(t, "")
	s.awaitNoSecret(t, "pull")
	awaitSecret(t, s.host, tenant.Namespace, hostName(s.namespace, "web-tls"))
}

func (s scene) mountedBy(t *testing.T, name string) *corev1.Secret {
	t.Helper()
	copied, err := s.host.CoreV1().Pods(tenant.Namespace).Get(t.Context(), hostName(s.namespace, name), metav1.GetOptions{})
	harness.Check(t, err)
	return awaitSecret(t, s.host, tenant.Namespace, copied.Spec.Volumes[0].Secret.SecretName)
}

func (s scene) awaitMirrorOf(t *testing.T, original *corev1.Secret, name string) {
	t.Helper()
	harness.Eventually(t, name+" follows the host's", func() error {
		mirror := awaitSecret(t, s.virtual, s.namespace, name)
		harness.Expect(t, name+" is a mirror", mirror.Labels["vtranslate/mirror"], "true")
		return harness.Equal(mirror.Data, original.Data)
	})
}

func (s scene) awaitNoSecret(t *testing.T, name string) {
	t.Helper()
	harness.Eventually(t, name+" is gone", func() error {
		_, err := s.virtual.CoreV1().Secrets(s.namespace).Get(t.Context(), name, metav1.GetOptions{})
		return harness.Equal(apierrors.IsNotFound(err), true)
	})
}

func awaitSecret(t *testing.T, cluster *harness.Cluster, namespace, name string) (secret *corev1.Secret) {
	t.Helper()
	harness.Eventually(t, "there is the Secret "+name, func() (err error) {
		secret, err = cluster.CoreV1().Secrets(namespace).Get(t.Context(), name, metav1.GetOptions{})
		return err
	})
	return secret
}

// certificateIn also checks that the Secret has its key.
func certificateIn(t *testing.T, secret *corev1.Secret) *x509.Certificate {
	t.Helper()
	pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	harness.Check(t, err)
	return pair.Leaf
}
