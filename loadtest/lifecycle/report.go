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
	// mostCPUWithPlugin is of stock's.
	mostCPUWithPlugin = 1.15
	// mostGrowth is how far a figure may rise from the smallest size and still be flat.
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
	allMemory = memory("syncer", "plugin", "service")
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

// measured are the runs by size, and then by contender.
type measured map[int]map[string]rounds

// report is Markdown.
func report(runs measured) string {
	var text strings.Builder
	sizes := slices.Sorted(maps.Keys(runs))
	for _, pods := range sizes {
		ours, plugin := runs[pods][ourName], runs[pods][pluginName]
		if len(ours) > 0 || len(plugin) == 0 {
			text.WriteString(runs.syncerTable(pods, sizes[0]) + callsTable(ours, pods))
		}
		if len(plugin) > 0 {
			text.WriteString(runs.pluginTable(pods, sizes[0]) + callsTable(plugin, pods))
		}
	}
	return text.String()
}

// comparison is a table of one contender beside stock vcluster.
type comparison struct {
	strings.Builder
	ours rounds
}

func compare(title string, ours rounds, pods int) *comparison {
	table := &comparison{ours: ours}
	fmt.Fprintf(&table.Builder, "\n| For each of %d pods | Stock vcluster | %s | Target | Met |\n|---|--:|--:|---|---|\n", pods, title)
	return table
}

func (c *comparison) row(title string, stock rounds, figure figure, target target) {
	fmt.Fprintf(&c.Builder, "| %s | %s | %s | %s | %s |\n", title, stock.cell(figure), c.ours.cell(figure), target.wanted, target.met)
}

func (c *comparison) delays(stock rounds) {
	c.row("From a virtual pod to its copy, median, ms", stock, toCopy(0.5), target{})
	c.row("- p99", stock, toCopy(0.99), target{})
	c.row("From Ready to Ready, median, ms", stock, toReady(0.5), target{})
	c.row("- p99", stock, toReady(0.99), target{})
	c.row("The whole run, s", stock, func(r result) float64 { return r.duration.Seconds() }, target{})
}

func (runs measured) syncerTable(pods, smallest int) string {
	stock, ours := runs[pods][stockName], runs[pods][ourName]
	table := compare("Go syncer and service", ours, pods)
	row := table.row
	ofStock := func(limit float64, figure figure) target {
		return atMost(limit, ours.median(figure)/stock.median(figure), " of stock")
	}

	row("CPU, ms", stock, allCPU, ofStock(mostCPUOfStock, allCPU))
	row("- the syncer's", nil, part(1000, cpuSeconds, "syncer"), target{})
	row("- the service's", nil, part(1000, cpuSeconds, "service"), target{})
	row("Calls to the service", nil, allCalls, atMost(mostCalls, ours.median(allCalls), ""))
	row("Their bytes, KB", nil, allKB, atMost(mostKB, ours.median(allKB), ""))
	if pods != smallest {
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
	table.delays(stock)
	return table.String()
}

func (runs measured) pluginTable(pods, smallest int) string {
	stock, ours := runs[pods][stockName], runs[pods][pluginName]
	table := compare("vcluster, plugin and service", ours, pods)
	row := table.row

	row("CPU, ms", stock, allCPU, atMost(mostCPUWithPlugin, ours.median(allCPU)/stock.median(allCPU), " of stock"))
	row("- vcluster's", stock, part(1000, cpuSeconds, "syncer"), target{})
	row("- the plugin's", nil, part(1000, cpuSeconds, "plugin"), target{})
	row("- the service's", nil, part(1000, cpuSeconds, "service"), target{})
	if pods != smallest {
		row("- against a smaller run", nil, allCPU,
			atMost(mostGrowth, ours.median(allCPU)/runs[smallest][pluginName].median(allCPU), fmt.Sprintf(" of that at %d pods", smallest)))
	}
	row("Calls to the service", nil, allCalls, target{})
	row("Their bytes, KB", nil, allKB, target{})
	row("Live reads of the virtual pod", stock, part(1, podReads, "virtual"), target{})
	row("Live reads of the host pod", stock, part(1, podReads, "host"), target{})
	row("Peak resident memory in all, MiB", stock, allMemory, target{})
	row("- the plugin's", nil, memory("plugin"), target{})
	row("- the service's", nil, memory("service"), target{})
	table.delays(stock)
	return table.String()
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
