package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

var certificates = schema.GroupVersionResource{Group: "cert-manager.io", Version: "v1", Resource: "certificates"}

func (s scene) usesTheHostsCertManager(t *testing.T) {
	s.setRules(t, "presets: [cert-manager]")
	const manifest = `{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web},
  spec: {secretName: web-tls, dnsNames: [shop.example], issuerRef: {name: own}, privateKey: {algorithm: ECDSA}, duration: 1h, renewBefore: %s}}`
	s.apply(t, "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}, spec: {selfSigned: {}}}", fmt.Sprintf(manifest, "10m"))
	virtual, _ := s.sides(certificates, "web")
	mirror := place{s.virtual, secrets, s.namespace, "web-tls"}
	mirror.awaitField(t, "kubernetes.io/tls", "type")
	first := certificateIn(t, mirror)
	harness.Expect(t, "the certificate's names", first.DNSNames, []string{"shop.example"})
	virtual.awaitField(t, int64(1), "status", "revision")
	s.awaitEventOn(t, virtual, "Issuing")
	original := s.mountedSecret(t, "web-tls")
	harness.Expect(t, "the pod mounts that certificate", certificateIn(t, original).Equal(first), true)

	// cert-manager now renews by its own clock, every few seconds.
	s.apply(t, fmt.Sprintf(manifest, "59m55s"))
	harness.Eventually(t, "a renewal has arrived", func() error { return harness.Equal(certificateIn(t, mirror).NotAfter.After(first.NotAfter), true) })
	s.apply(t, fmt.Sprintf(manifest, "10m"))
	harness.Eventually(t, "the pod mounts what the tenant sees", func() error {
		return harness.Equal(certificateIn(t, original).SerialNumber, certificateIn(t, mirror).SerialNumber)
	})

	virtual.remove(t)
	mirror.awaitGone(t)
	harness.Expect(t, "cert-manager's Secret is absent", original.absent(t), false)
	place{s.virtual, pods, s.namespace, "web"}.remove(t)
}

// certificateIn also checks that the Secret has its key.
func certificateIn(t *testing.T, secret place) *x509.Certificate {
	t.Helper()
	stored, err := secret.cluster.CoreV1().Secrets(secret.namespace).Get(t.Context(), secret.name, metav1.GetOptions{})
	harness.Check(t, err)
	pair, err := tls.X509KeyPair(stored.Data["tls.crt"], stored.Data["tls.key"])
	harness.Check(t, err)
	return pair.Leaf
}
