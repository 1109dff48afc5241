package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// The targets.
const (
	mostCPUOfStock    = 0.5
	mostMemoryOfStock = 0.5
	mostCalls         = 12
	mostKB            = 250
	// mostGrowth is how far the bytes may rise from the smallest size and still be flat.
	mostGrowth = 1.1
)

// figure takes one number from a run.
type figure func(result) float64

func total(factor float64, units ...unit) figure {
	return func(r result) float64 { return factor * r.perPod.sum(units...) }
}

func part(factor float64, unit unit, of string) figure {
	return func(r result) float64 { return factor * r.perPod[counter{unit, of}] }
}

func memory(programs ...string) figure {
	return func(r result) (mib float64) {
		for _, program := range programs {
			mib += r.peakMemory[program] / (1 << 20)
		}
		return mib
	}
}

func toCopy(share float64) figure {
	return func(r result) float64 { return 1000 * r.toCopy.quantile(share).Seconds() }
}

func toReady(share float64) figure {
	return func(r result) float64 { return 1000 * r.toReady.quantile(share).Seconds() }
}

var (
	allCPU    = total(1000, cpuSeconds)
	allCalls  = total(1, calls)
	allKB     = total(0.001, requestBytes, responseBytes)
	allMemory = memory("syncer", "service")
)

// rounds are one contender's runs at one size.
type rounds []result

func (r rounds) sorted(figure figure) (values []float64) {
	for _, result := range r {
		values = append(values, figure(result))
	}
	slices.Sort(values)
	return values
}

// median is NaN for a contender that did not run, and so is every ratio with it.
func (r rounds) median(figure figure) float64 {
	if len(r) == 0 {
		return math.NaN()
	}
	values := r.sorted(figure)
	return (values[(len(r)-1)/2] + values[len(r)/2]) / 2
}

// cell is the median, and the range if the rounds differ.
func (r rounds) cell(figure figure) string {
	if len(r) == 0 {
		return ""
	}
	values, median := r.sorted(figure), number(r.median(figure))
	if least, most := number(values[0]), number(values[len(r)-1]); least != most {
		return fmt.Sprintf("%s (%s to %s)", median, least, most)
	}
	return median
}

func number(value float64) string {
	switch size := math.Abs(value); {
	case size == 0 || size >= 100:
		return fmt.Sprintf("%.0f", value)
	case size >= 10:
		return fmt.Sprintf("%.1f", value)
	default:
		return fmt.Sprintf("%.2f", value)
	}
}

// target is the last two cells of a row.
type target struct{ wanted, met string }

func atMost(limit, measured float64, of string) target {
	wanted := fmt.Sprintf("at most %v%s", limit, of)
	switch {
	case math.IsNaN(measured):
		return target{wanted, "not measured"}
	case measured <= limit:
		return target{wanted, "yes: " + number(measured)}
	default:
		return target{wanted, "**no**: " + number(measured)}
	}
}

// report is Markdown. It takes the runs by size, and then by contender.
func report(runs map[int]map[string]rounds) string {
	var text strings.Builder
	sizes := slices.Sorted(maps.Keys(runs))
	for _, pods := range sizes {
		stock, ours := runs[pods][stockName], runs[pods][ourName]
		fmt.Fprintf(&text, "\n| For each of %d pods | Stock vcluster | Go syncer and service | Target | Met |\n|---|--:|--:|---|---|\n", pods)
		row := func(title string, stock rounds, figure figure, target target) {
			fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", title, stock.cell(figure), ours.cell(figure), target.wanted, target.met)
		}
		ofStock := func(limit float64, figure figure) target {
			return atMost(limit, ours.median(figure)/stock.median(figure), " of stock")
		}

		row("CPU, ms", stock, allCPU, ofStock(mostCPUOfStock, allCPU))
		row("- the syncer's", nil, part(1000, cpuSeconds, "syncer"), target{})
		row("- the service's", nil, part(1000, cpuSeconds, "service"), target{})
		row("Calls to the service", nil, allCalls, atMost(mostCalls, ours.median(allCalls), ""))
		row("Their bytes, KB", nil, allKB, atMost(mostKB, ours.median(allKB), ""))
		if smallest := sizes[0]; pods != smallest {
			row("- against a smaller run", nil, allKB,
				atMost(mostGrowth, ours.median(allKB)/runs[smallest][ourName].median(allKB), fmt.Sprintf(" of those at %d pods", smallest)))
		}
		row("Live reads of the virtual pod", stock, part(1, podReads, "virtual"), target{})
		row("Live reads of the host pod", stock, part(1, podReads, "host"), target{})
		found := total(1, podsFound)
		row("- of both, those that did not confirm \"gone\"", stock, found, atMost(0, ours.median(found), ""))
		row("Live lists of pods", stock, total(1, podLists), target{})
		row("Peak resident memory in all, MiB", stock, allMemory, ofStock(mostMemoryOfStock, allMemory))
		row("- the syncer's", nil, memory("syncer"), target{})
		row("- the service's", nil, memory("service"), target{})
		row("From a virtual pod to its copy, median, ms", stock, toCopy(0.5), target{})
		row("- p99", stock, toCopy(0.99), target{})
		row("From Ready to Ready, median, ms", stock, toReady(0.5), target{})
		row("- p99", stock, toReady(0.99), target{})
		row("The whole run, s", stock, func(r result) float64 { return r.duration.Seconds() }, target{})
		text.WriteString(callsTable(ours, pods))
	}
	return text.String()
}

// callsTable has the most frequent calls first.
func callsTable(ours rounds, pods int) string {
	frequency := map[string]float64{}
	for _, result := range ours {
		for name, value := range result.perPod {
			if name.unit == calls {
				frequency[name.of] += value
			}
		}
	}
	if len(frequency) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n| Method | Kind | Calls for each of %d pods | Failed | Requests, KB | Answers, KB |\n|---|---|--:|--:|--:|--:|\n", pods)
	for _, call := range slices.SortedFunc(maps.Keys(frequency), func(a, b string) int {
		return cmp.Or(cmp.Compare(frequency[b], frequency[a]), cmp.Compare(a, b))
	}) {
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", call, ours.cell(part(1, calls, call)), ours.cell(part(1, failedCalls, call)),
			ours.cell(part(0.001, requestBytes, call)), ours.cell(part(0.001, responseBytes, call)))
	}
	return text.String()
}
