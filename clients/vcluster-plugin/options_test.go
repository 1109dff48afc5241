package main

import (
	"reflect"
	"testing"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

func TestOptions(t *testing.T) {
	got, err := parseOptions(`{address: "a:1", tokenFile: t, plaintextToken: true, failOpen: true, observe: true,
  metricsAddress: "b:2", tls: {ca: text, caFile: ca, certFile: cert, keyFile: key, serverName: name}}`)
	check(t, err)
	want := options{
		Address: "a:1", TokenFile: "t", PlaintextToken: true, FailOpen: true, Observe: true, MetricsAddress: "b:2",
		TLS: &vtranslate.TLS{CA: "text", CAFile: "ca", CertFile: "cert", KeyFile: "key", ServerName: "name"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for text, complaint := range map[string]string{
		"":                                  "address is missing",
		"null":                              "address is missing",
		"{address: a, failsOpen: true}":     `unknown field "failsOpen"`,
		"{address: a, tls: {key: file}}":    `unknown field "key"`,
		"{address: a, failOpen: sometimes}": "options.failOpen",
	} {
		_, err := parseOptions(text)
		expectError(t, err, complaint)
	}
}
