// Command balance calls replicas behind one name through the Go client, as a syncer does, and adds a replica on the way.
//
// Its arguments are the replicas' addresses, which share a port; the last is the newcomer. It reads a Pod from standard
// input, and prints as JSON where the calls went and what they cost the caller.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/netip"
	"os"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/resolver/dns"
	corev1 "k8s.io/api/core/v1"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

type result struct {
	Before       []int   `json:"before"`
	After        []int   `json:"after"`
	JoinSeconds  float64 `json:"join_seconds"`
	CallerMicros float64 `json:"caller_micros"`
}

func main() {
	age := flag.Duration("age", 10*time.Second, "the replicas' --max-connection-age")
	calls := flag.Int("calls", 600, "how many calls to count before and after the newcomer joins")
	flag.Parse()
	// grpc-go's 30 seconds are a tenth of the default age too.
	dns.SetMinResolutionInterval(*age / 10)
	ctx, cancel := context.WithTimeout(context.Background(), 3**age+2*time.Minute)
	outcome, err := run(ctx, flag.Args(), *calls)
	cancel()
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(outcome)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, addresses []string, calls int) (*result, error) {
	replicas, err := parseReplicas(addresses)
	if err != nil {
		return nil, err
	}
	names, err := startNameServer()
	if err != nil {
		return nil, err
	}
	founders, newcomer := replicas[:len(replicas)-1], replicas[len(replicas)-1]
	for _, replica := range founders {
		names.publish(replica.Addr())
	}
	syncer, err := newSyncer(fmt.Sprintf("dns://%s/vtranslate.test.:%d", names.socket.LocalAddr(), newcomer.Port()))
	if err != nil {
		return nil, err
	}

	var outcome result
	if err := syncer.callUntilServedBy(ctx, founders...); err != nil {
		return nil, err
	}
	cpuBefore := cpuTime()
	if outcome.Before, err = syncer.count(ctx, calls, founders); err != nil {
		return nil, err
	}
	outcome.CallerMicros = float64((cpuTime() - cpuBefore).Microseconds()) / float64(calls)

	names.publish(newcomer.Addr())
	published := time.Now()
	if err := syncer.callUntilServedBy(ctx, newcomer); err != nil {
		return nil, err
	}
	outcome.JoinSeconds = time.Since(published).Seconds()
	outcome.After, err = syncer.count(ctx, calls, replicas)
	return &outcome, err
}

func parseReplicas(addresses []string) ([]netip.AddrPort, error) {
	if len(addresses) < 2 {
		return nil, errors.New("give the addresses of at least two replicas")
	}
	replicas := make([]netip.AddrPort, len(addresses))
	for i, address := range addresses {
		replica, err := netip.ParseAddrPort(address)
		if err != nil || !replica.Addr().Is4() {
			return nil, fmt.Errorf("%q is no IPv4 address and port", address)
		}
		replicas[i] = replica
	}
	return replicas, nil
}

// syncer translates one typed Pod again and again, one call at a time.
type syncer struct {
	client *vtranslate.Client
	pod    corev1.Pod
	peer   peer.Peer
}

func newSyncer(address string) (*syncer, error) {
	s := &syncer{}
	if err := json.NewDecoder(os.Stdin).Decode(&s.pod); err != nil {
		return nil, fmt.Errorf("reading a Pod from standard input: %w", err)
	}
	var err error
	s.client, err = vtranslate.New(vtranslate.Config{
		Address:     address,
		Tenant:      vtranslate.Tenant{Namespace: "loadtest", Name: "syncer"},
		Cluster:     &vtranslatev1.Cluster{DnsIp: "10.96.0.53", KubernetesIp: "10.96.0.2"},
		DialOptions: []grpc.DialOption{grpc.WithDefaultCallOptions(grpc.Peer(&s.peer)), grpc.WithNoProxy()},
	})
	return s, err
}

// call returns the address of the replica that answered.
func (s *syncer) call(ctx context.Context) (string, error) {
	answer, err := s.client.Translate(ctx, vtranslate.Request{Object: &s.pod, LookedUp: []*vtranslate.ObjectRef{{}}})
	if err != nil {
		return "", err
	}
	var host corev1.Pod
	if err := answer.Into(&host); err != nil {
		return "", err
	}
	if answer.GetAction() != vtranslatev1.Action_ACTION_CREATE || host.Namespace != "loadtest" {
		return "", fmt.Errorf("wrong answer: %v in the namespace %q", answer.GetAction(), host.Namespace)
	}
	return s.peer.Addr.String(), nil
}

func (s *syncer) callUntilServedBy(ctx context.Context, replicas ...netip.AddrPort) error {
	seen := map[string]bool{}
	for _, replica := range replicas {
		for !seen[replica.String()] {
			address, err := s.call(ctx)
			if err != nil {
				return fmt.Errorf("waiting for a call to reach %v: %w", replica, err)
			}
			seen[address] = true
		}
	}
	return nil
}

// count makes that many calls, and returns how many each replica answered.
func (s *syncer) count(ctx context.Context, calls int, replicas []netip.AddrPort) ([]int, error) {
	answered := map[string]int{}
	for range calls {
		address, err := s.call(ctx)
		if err != nil {
			return nil, err
		}
		answered[address]++
	}
	counts := make([]int, len(replicas))
	for i, replica := range replicas {
		counts[i] = answered[replica.String()]
	}
	return counts, nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
