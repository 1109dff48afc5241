package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestBadFlagsAreNamed(t *testing.T) {
	const good = "--virtual-kubeconfig v --tenant a/b --dns-ip 10.96.0.10 --kubernetes-ip fd00::1"
	for flags, message := range map[string]string{
		good:                      "<nil>",
		"":                        "are required",
		good + " --tenant b":      "must be NAMESPACE/NAME",
		good + " --dns-ip dns":    "-dns-ip",
		good + " --workers 0":     "must be positive",
		good + " stray":           `unexpected argument "stray"`,
		good + " --no-such-thing": "not defined",
	} {
		if _, err := parseOptions(strings.Fields(flags), io.Discard); !strings.Contains(fmt.Sprint(err), message) {
			t.Errorf("%q: %v", flags, err)
		}
	}
}
