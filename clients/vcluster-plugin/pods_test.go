package main

import (
	"strings"
	"testing"
)

func TestPlacement(t *testing.T) {
	enforcing := vcluster{tolerations: []any{parseToleration("dedicated")}, nodeSelector: map[string]string{"pool": "blue"}}
	for name, test := range map[string]struct{ host, answer, want string }{
		"other fields stay vcluster's": {
			host: "hostname: a", answer: "hostname: b", want: "hostname: a",
		},
		"an enforced toleration stays, and a wider one of its key goes": {
			host: "tolerations: [{key: dedicated, operator: Exists}, {key: dedicated}]",
			want: "tolerations: [{key: dedicated}]",
		},
		"the enforced selector wins": {
			host:   "nodeSelector: {pool: blue, zone: a}",
			answer: "nodeSelector: {pool: red, zone: b}",
			want:   "nodeSelector: {pool: blue, zone: b}",
		},
		"a bound pod gets no selector that vcluster spared it": {
			host: "nodeName: a", answer: "nodeName: a", want: "nodeName: a",
		},
		"of DNS, only the options change": {
			host:   "dnsConfig: {nameservers: [10.96.0.10], options: [{name: ndots, value: '5'}]}",
			answer: "dnsConfig: {nameservers: [192.0.2.1], options: [{name: edns0}]}",
			want:   "dnsConfig: {nameservers: [10.96.0.10], options: [{name: edns0}]}",
		},
		"a policy stays with its class": {
			host:   "priorityClassName: low, preemptionPolicy: Never",
			answer: "priorityClassName: low, preemptionPolicy: Never",
			want:   "priorityClassName: low, preemptionPolicy: Never",
		},
		"a policy goes with a class that vcluster dropped": {
			host: "preemptionPolicy: Never", answer: "priorityClassName: low, preemptionPolicy: Never",
		},
	} {
		t.Run(name, func(t *testing.T) {
			host := podWith(t, test.host)
			fields, err := enforcing.placement(host, podWith(t, test.answer))
			check(t, err)
			expectReply(t, host, fields, test.want)
		})
	}
}

func TestPlacementNeverRemovesTheNodeName(t *testing.T) {
	_, err := vcluster{}.placement(podWith(t, "nodeName: node-1"), podWith(t, ""))
	expectError(t, err, "ask for the node with node affinity")
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}
