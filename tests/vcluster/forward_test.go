package vcluster

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
)

// forward passes connections from one address to another until the context ends, and copies what clients send.
func forward(ctx context.Context, from, to string, sent io.Writer) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", from)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(ctx, client, to, sent)
		}
	}()
	return nil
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
