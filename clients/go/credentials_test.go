package vtranslate_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

const (
	serverName = "vtranslate.example"
	issuer     = "https://issuer.example"
)

var base64URL = base64.RawURLEncoding.EncodeToString

func selfSigned(key *rsa.PrivateKey) []byte {
	template := &x509.Certificate{DNSNames: []string{serverName}, NotAfter: time.Now().Add(time.Hour)}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
}

func serviceAccountToken(key *rsa.PrivateKey, namespace string, lifetime time.Duration) []byte {
	claims := fmt.Appendf(nil, `{"iss": %q, "aud": ["vtranslate"], "sub": "system:serviceaccount:%s:syncer", "exp": %d}`,
		issuer, namespace, time.Now().Add(lifetime).Unix())
	signed := base64URL([]byte(`{"alg": "RS256", "kid": "test"}`)) + "." + base64URL(claims)
	digest := sha256.Sum256([]byte(signed))
	return []byte(signed + "." + base64URL(must(key.Sign(rand.Reader, digest[:], crypto.SHA256))))
}

func TestTLSAndTokensFollowTheirFiles(t *testing.T) {
	dir := t.TempDir()
	save := func(name string, content []byte) string {
		check(os.WriteFile(filepath.Join(dir, name+".new"), content, 0o600))
		check(os.Rename(filepath.Join(dir, name+".new"), filepath.Join(dir, name)))
		return filepath.Join(dir, name)
	}
	key, stranger := must(rsa.GenerateKey(rand.Reader, 2048)), must(rsa.GenerateKey(rand.Reader, 2048))
	certificate := selfSigned(key)
	secured, stop := serve(
		"--tls-cert", save("tls.crt", certificate),
		"--tls-key", save("tls.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})),
		"--token-issuer", issuer,
		"--token-keys-file", save("keys.json", fmt.Appendf(nil,
			`{"keys": [{"kty": "RSA", "alg": "RS256", "use": "sig", "kid": "test", "e": "AQAB", "n": %q}]}`, base64URL(key.N.Bytes()))))
	defer stop()
	client := connect(t, vtranslate.Config{
		Address:   secured,
		TLS:       &vtranslate.TLS{CAFile: save("ca.crt", selfSigned(stranger)), ServerName: serverName},
		TokenFile: save("token", serviceAccountToken(key, testTenant.Namespace, -time.Hour)),
		Timeout:   time.Second,
	})
	// The timeout is short for the sake of the first step, so a slow machine needs more than one try.
	await := func(what string, wanted func(error) bool) {
		t.Helper()
		for deadline := time.Now().Add(patience); ; {
			_, err := client.GetTenant(t.Context())
			if wanted(err) {
				return
			}
			if code := status.Code(err); code != codes.Unavailable && code != codes.DeadlineExceeded || time.Now().After(deadline) {
				t.Fatalf("%s: got %v", what, err)
			}
		}
	}

	await("with another authority", func(err error) bool { return err != nil && strings.Contains(err.Error(), "certificate") })
	save("ca.crt", certificate)
	await("with an expired token", func(err error) bool { return status.Code(err) == codes.Unauthenticated })
	save("token", serviceAccountToken(key, testTenant.Namespace, time.Hour))
	await("with a fresh token", func(err error) bool { return err == nil })

	config := vtranslate.Config{Address: secured, TLS: &vtranslate.TLS{CA: string(certificate), ServerName: serverName}, TokenFile: filepath.Join(dir, "token")}
	must(connect(t, config).GetTenant(t.Context()))
	config.Tenant, config.TLS.CA = testTenant, "ca.crt"
	if _, err := vtranslate.New(config); err == nil || !strings.Contains(err.Error(), "holds no PEM certificate") {
		t.Errorf("with a file's name as the authority: %v", err)
	}
}
