// Package harness runs real control planes, the service and other programs on loopback for Go tests.
// All that it starts ends with the test.
package harness

import (
	"fmt"
	"net"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// Patience is long enough for a loaded machine.
const Patience = 3 * time.Minute

// Path turns a path from the repository's root into an absolute one.
func Path(relative string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..", "..", relative)
}

// Eventually polls until probe returns nil, and fails the test with its last error.
func Eventually(t testing.TB, what string, probe func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for err := probe(); err != nil; err = probe() {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s: %v", what, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal is nil if got is deeply equal to want. It suits a probe of [Eventually].
func Equal[T any](got, want T) error {
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

// Expect ends the test unless got is deeply equal to want.
func Expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if err := Equal(got, want); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

// FreePorts returns distinct loopback ports that nothing listens on.
func FreePorts(t testing.TB, count int) []string {
	t.Helper()
	ports := make([]string, count)
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		Check(t, err)
		defer func() { _ = listener.Close() }()
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}
