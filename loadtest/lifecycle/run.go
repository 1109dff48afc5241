// Package lifecycle measures what a pod's whole life costs stock vcluster, the Go syncer with the service, and vcluster
// with the plugin and the service, between real control planes. docs/performance.md gives the method,
// and `make loadtest-lifecycle` runs it.
package lifecycle

import (
	"testing"
	"time"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const podsPerNode = 100

// Both sides run only the controllers that this workload sets to work.
var (
	hostParts    = []string{"controllers=disruption,serviceaccount"}
	virtualParts = []string{"controllers=deployment,replicaset,disruption,serviceaccount,root-ca-cert-publisher"}
)

// result is one run of one contender.
type result struct {
	perPod          counters
	peakMemory      map[string]float64
	toCopy, toReady delays
	duration        time.Duration
}

// run takes a Deployment from no pods to so many and back, on fresh control planes. It fails unless all the work was done.
func run(t testing.TB, start contender, pods int) result {
	clusters := harness.StartClusters(t, hostParts, virtualParts)
	host, virtual := clusters[0], clusters[1]
	hostPods := host.WatchPods(t, tenant.Namespace)
	host.RunNodes(t, (pods+podsPerNode-1)/podsPerNode, hostPods)
	copies, originals := follow(t, "host", hostPods), follow(t, "virtual", virtual.WatchPods(t, namespace))

	programs := start(t, host, virtual)
	createWorkload(t, virtual)
	awaitSurroundings(t, host)
	programs.awaitQuiet(t)

	read := func() counters {
		totals := programs.cpu(t)
		totals.countPodReads(t, "host", host)
		totals.countPodReads(t, "virtual", virtual)
		if programs.service != nil {
			totals.countCalls(t, programs.metricsURL)
		}
		return totals
	}
	before, began := read(), time.Now()

	scale(t, virtual, pods)
	copies.await(t, ready, pods)
	originals.await(t, ready, pods)
	awaitReferences(t, host)
	programs.awaitQuiet(t)

	scale(t, virtual, 0)
	copies.await(t, gone, pods)
	originals.await(t, gone, pods)
	programs.awaitQuiet(t)

	duration, after := time.Since(began), read()
	copies.expectNoSpares(t, pods)
	originals.expectNoSpares(t, pods)
	return result{
		perPod:     after.perPodSince(before, pods),
		peakMemory: programs.peakMemory(t),
		toCopy:     originals.delaysTo(t, copies, created),
		toReady:    copies.delaysTo(t, originals, ready),
		duration:   duration,
	}
}
