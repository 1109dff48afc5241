// Package vcluster tests the plugin under the whole, unmodified vcluster, between real control planes.
package vcluster

import "testing"

// TestPlugin is one test, because control planes are slow to start. Each part can be run alone with -run.
func TestPlugin(t *testing.T) {
	w := newWorld(t)
	t.Run("five-problems", w.fiveProblems)
	t.Run("rules", w.rules)
	t.Run("resize", w.resize)
	t.Run("in-and-out", w.inAndOut)
	t.Run("off-and-on", w.offAndOn)
	t.Run("operators", w.operators)
	t.Run("budgets", w.budgets)
	t.Run("uncomputable", w.uncomputable)
	t.Run("placement", w.placement)
	t.Run("outage", w.outage)
	t.Run("fail-open", w.failOpen)
}
