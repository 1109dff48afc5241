package vcluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// tap ends TLS for a service on loopback, and copies what clients send. It returns its address and its authority's file.
func tap(t *testing.T, service string, sent io.Writer) (address, authority string) {
	authority, key := harness.SelfSigned(t)
	pair, err := tls.LoadX509KeyPair(authority, key)
	harness.Check(t, err)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2"}})
	harness.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(t.Context(), client, service, sent)
		}
	}()
	return listener.Addr().String(), authority
}

func relay(ctx context.Context, client net.Conn, to string, sent io.Writer) {
	defer func() { _ = client.Close() }()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", to)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, io.TeeReader(client, sent))
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// transcript is a buffer that many connections write to.
type transcript struct {
	mu    sync.Mutex
	bytes []byte
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bytes = append(t.bytes, data...)
	return len(data), nil
}

func (t *transcript) contains(text string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Contains(t.bytes, []byte(text))
}
