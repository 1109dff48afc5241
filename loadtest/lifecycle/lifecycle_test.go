package lifecycle

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
	"github.com/vtranslate/vtranslate/tests/e2e/harness/vcluster"
)

var (
	sizesFlag      = flag.String("pods", "100,1000", "the `sizes` that the Deployment reaches")
	contendersFlag = flag.String("contenders", stockName+","+ourName+","+pluginName, "the `names` of those to run")
	roundsFlag     = flag.Int("rounds", 1, "how often to run each contender at each size")
	vclusterFlag   = flag.String("vcluster", "", "`path` of vcluster (default: build it)")
	syncerFlag     = flag.String("syncer", "", "`path` of the Go syncer (default: build it)")
	pluginFlag     = flag.String("plugin", "", "`path` of the vcluster plugin (default: build it)")
	serviceFlag    = flag.String("service", "", "`path` of vtranslate (default: make a release build)")
)

// BenchmarkLifecycle is the measurement. It needs -test.benchtime=1x. A missed target does not fail it.
func BenchmarkLifecycle(b *testing.B) {
	sizes, names := parseFlags(b)
	contenders := map[string]contender{}
	for _, name := range names {
		contenders[name] = builders[name](b)
	}

	runs := map[int]map[string]rounds{}
	// Runs that were done are worth their table even if a later one fails.
	defer func() { fmt.Print(report(runs)) }()
	for _, pods := range sizes {
		runs[pods] = map[string]rounds{}
		for round := range *roundsFlag {
			for _, name := range names {
				b.Run(fmt.Sprintf("pods=%d/round=%d/%s", pods, round+1, name), func(b *testing.B) {
					runs[pods][name] = append(runs[pods][name], run(b, contenders[name], pods))
				})
			}
			names = slices.Concat(names[1:], names[:1]) // None always goes first.
		}
	}
}

func parseFlags(t testing.TB) (sizes []int, names []string) {
	for text := range strings.SplitSeq(*sizesFlag, ",") {
		pods, err := strconv.Atoi(text)
		if err != nil || pods < 1 {
			t.Fatalf("--pods: %q is not a positive number", text)
		}
		sizes = append(sizes, pods)
	}
	for name := range strings.SplitSeq(*contendersFlag, ",") {
		if builders[name] == nil {
			t.Fatalf("--contenders: %q is not %s, %s or %s", name, stockName, ourName, pluginName)
		}
		names = append(names, name)
	}
	if *roundsFlag < 1 {
		t.Fatal("--rounds must be positive")
	}
	return sizes, names
}

// builders build what the flags do not name.
var builders = map[string]func(testing.TB) contender{
	stockName: func(t testing.TB) contender {
		return stockVCluster(binary(t, *vclusterFlag, vcluster.Build))
	},
	ourName: func(t testing.TB) contender {
		t.Setenv("VTRANSLATE_BIN", binary(t, *serviceFlag, buildService))
		return goSyncer(binary(t, *syncerFlag, buildSyncer))
	},
	pluginName: func(t testing.TB) contender {
		t.Setenv("VTRANSLATE_BIN", binary(t, *serviceFlag, buildService))
		return vclusterWithPlugin(binary(t, *vclusterFlag, vcluster.Build), binary(t, *pluginFlag, vcluster.BuildPlugin))
	},
}

func binary(t testing.TB, given string, build func(testing.TB) string) string {
	if given == "" {
		return build(t)
	}
	path, err := exec.LookPath(given)
	harness.Check(t, err)
	path, err = filepath.Abs(path)
	harness.Check(t, err)
	return path
}

func buildSyncer(t testing.TB) string {
	return harness.Build(t, "clients/go-syncer")
}

func buildService(t testing.TB) string {
	cargo := exec.CommandContext(t.Context(), "cargo", "build", "--locked", "--release")
	cargo.Dir = harness.Path(".")
	if output, err := cargo.CombinedOutput(); err != nil {
		t.Fatalf("building the service: %v\n%s", err, output)
	}
	return harness.Path("target/release/vtranslate")
}

func TestAPodsLifeTakesFewCallsAndBytes(t *testing.T) {
	// The ceilings leave room for timing, which decides how many events one call covers.
	const pods, callsCeiling, kbCeiling = 10, 25, 500
	result := run(t, goSyncer(binary(t, *syncerFlag, buildSyncer)), pods)
	t.Log(report(map[int]map[string]rounds{pods: {ourName: {result}}}))

	// No syncer can do with less than one call that carries the pod.
	if calls := allCalls(result); calls < 1 || calls > callsCeiling {
		t.Errorf("a pod took %v calls, not 1 to %v", calls, callsCeiling)
	}
	if kb := allKB(result); kb < 4 || kb > kbCeiling {
		t.Errorf("a pod took %v KB, not 4 to %v", kb, kbCeiling)
	}
	harness.Expect(t, "failed calls", result.perPod.sum(failedCalls), 0)
}
