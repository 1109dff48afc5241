package vtranslate

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// TLS names PEM files. They are read anew for each connection, so they may be rotated.
type TLS struct {
	// CAFile holds the authorities that may sign the service's certificate. Without it and CA, the system's do.
	CAFile string
	// CA is more such authorities, as the PEM text itself.
	CA string
	// CertFile and KeyFile hold the client's certificate, for a service that asks for one.
	CertFile, KeyFile string
	// ServerName is expected in the service's certificate instead of the address's host.
	ServerName string
}

func (t *TLS) credentials() (credentials.TransportCredentials, error) {
	if t == nil {
		return insecure.NewCredentials(), nil
	}
	first, err := t.load()
	if err != nil {
		return nil, err
	}
	return reloadingTLS{TransportCredentials: first, files: *t}, nil
}

func (t *TLS) load() (credentials.TransportCredentials, error) {
	config := &tls.Config{ServerName: t.ServerName, MinVersion: tls.VersionTLS12}
	if t.CA != "" || t.CAFile != "" {
		config.RootCAs = x509.NewCertPool()
	}
	if t.CA != "" && !config.RootCAs.AppendCertsFromPEM([]byte(t.CA)) {
		return nil, errors.New("the CA holds no PEM certificate: give the text itself, or name its file as the CA file")
	}
	if t.CAFile != "" {
		authorities, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("reading the CA file: %w", err)
		}
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", t.CAFile)
		}
	}
	if (t.CertFile == "") != (t.KeyFile == "") {
		return nil, errors.New("a client certificate needs both its certificate file and its key file")
	}
	if t.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("reading the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return credentials.NewTLS(config), nil
}

type reloadingTLS struct {
	credentials.TransportCredentials
	files TLS
}

func (r reloadingTLS) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	latest, err := r.files.load()
	if err != nil {
		return nil, nil, err
	}
	return latest.ClientHandshake(ctx, authority, conn)
}

func (r reloadingTLS) Clone() credentials.TransportCredentials {
	return reloadingTLS{TransportCredentials: r.TransportCredentials.Clone(), files: r.files}
}

// The kubelet replaces a token minutes before it expires.
const tokenMaxAge = 30 * time.Second

type tokenFile struct {
	path string

	mu     sync.Mutex
	token  string
	readAt time.Time
}

// newTokenFile returns nil when the configuration has no token.
func newTokenFile(config Config) (*tokenFile, error) {
	if config.TokenFile == "" {
		return nil, nil
	}
	if config.TLS == nil && !config.PlaintextToken {
		return nil, errors.New("a token would be sent unencrypted: turn TLS on, or allow a plaintext token")
	}
	file := &tokenFile{path: config.TokenFile}
	return file, file.read()
}

// get returns a token read within maxAge. While the file is being rewritten, the last one stands.
func (f *tokenFile) get(maxAge time.Duration) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.readAt) >= maxAge {
		_ = f.read()
	}
	return f.token
}

func (f *tokenFile) read() error {
	content, err := os.ReadFile(f.path)
	if err != nil {
		return fmt.Errorf("reading the token file: %w", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("the token file %s must hold one token, in ASCII, and nothing else", f.path)
	}
	f.token, f.readAt = token, time.Now()
	return nil
}
