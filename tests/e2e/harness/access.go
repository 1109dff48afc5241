package harness

import (
	"path/filepath"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Through returns the same cluster, reached at another address or as another user.
func (c *Cluster) Through(t testing.TB, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) *Cluster {
	t.Helper()
	config, err := clientcmd.LoadFromFile(c.Kubeconfig)
	Check(t, err)
	Check(t, clientcmdapi.FlattenConfig(config))
	current := config.Contexts[config.CurrentContext]
	edit(config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo])
	dir := t.TempDir()
	Check(t, clientcmd.WriteToFile(*config, filepath.Join(dir, "kubeconfig")))
	return connect(t, dir)
}

// Token is a ServiceAccount's, for a day. Without audiences it is for the API server.
func (c *Cluster) Token(t testing.TB, namespace, account string, audiences ...string) string {
	t.Helper()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences, ExpirationSeconds: new(int64(24 * 60 * 60))}}
	answer, err := c.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), account, request, metav1.CreateOptions{})
	Check(t, err)
	return answer.Status.Token
}

// SelfSigned returns the files of a certificate for 127.0.0.1 that is its own authority, and of its key.
func SelfSigned(t testing.TB) (certificate, key string) {
	t.Helper()
	dir := t.TempDir()
	certificate, key = filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	Output(t, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=loopback",
		"-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key)
	return certificate, key
}
