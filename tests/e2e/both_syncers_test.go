package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// bothSyncers has the scenarios that the two syncers go through together, since they measure or change what both share.
func (w *world) bothSyncers(t *testing.T) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, []scene)
	}{
		{"large-text", w.legalConfigMapsAreCopied},
		{"many-budgets", w.aPodWakesOnlyItsBudgets},
		{"uncomputable", w.anUncomputableBudgetBlocks},
		{"rollback", w.syncersResumeAfterARollback},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(t, []scene{w.newScene(t, w.tenants[0], test.name), w.newScene(t, w.tenants[1], test.name)})
		})
	}
}

func (w *world) legalConfigMapsAreCopied(t *testing.T, scenes []scene) {
	for _, s := range scenes {
		virtual, host := s.sides(configMaps, "large")
		s.apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: large}}")
		for i, character := range []string{"<", "&", "é", "😀", "\u2028"} {
			text := strings.Repeat(character, (1<<20-4)/len(character))
			virtual.patch(t, `{"data": {"text": "`+text+`"}}`)
			if i == 0 {
				s.apply(t, pod("web", "volumes: [{name: a, configMap: {name: large}}]"))
			}
			harness.Eventually(t, "the copy is all "+character, func() error { return harness.Equal(field(host.await(t), "data", "text") == text, true) })
		}
		virtual.remove(t)
		host.awaitGone(t)
	}
}

func (w *world) aPodWakesOnlyItsBudgets(t *testing.T, scenes []scene) {
	const count = 30
	for _, s := range scenes {
		for i := range count {
			s.apply(t, strings.ReplaceAll(oneAtATime, "web", fmt.Sprint("app-", i)))
		}
		for i := range count {
			_, host := s.sides(budgets, fmt.Sprint("app-", i))
			host.await(t)
		}
	}
	// A full pass may fall into one attempt.
	attempt := 0
	harness.Eventually(t, "a pod has come without a budget being read", func() error {
		before := requestCount(t, budgetReads, w.host)
		attempt++
		for _, s := range scenes {
			s.apply(t, pod(fmt.Sprint("unrelated-", attempt)))
			awaitReady(t, s.virtual, s.namespace, attempt)
		}
		time.Sleep(quietSpell)
		return harness.Equal(requestCount(t, budgetReads, w.host)-before, 0)
	})
	for _, s := range scenes {
		harness.Check(t, s.virtual.PolicyV1().PodDisruptionBudgets(s.namespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
}

func (w *world) anUncomputableBudgetBlocks(t *testing.T, scenes []scene) {
	scale := func(s scene, replicas int, minAvailable int64) {
		s.apply(t, deployment(replicas))
		_, host := s.sides(budgets, "web")
		host.awaitField(t, minAvailable, "spec", "minAvailable")
		awaitReady(t, s.virtual, s.namespace, replicas)
	}
	w.service.SetFlags(t, "--max-request-size", "64Ki")
	defer w.service.SetFlags(t)
	for _, s := range scenes {
		history := w.host.Record(t, s.Namespace, pods, budgets)
		s.apply(t, oneAtATime)
		scale(s, 10, 9)

		s.virtual.GiveBulkyOwners(t, s.namespace)
		s.awaitEvent(t, "PodDisruptionBudget", "BudgetUncomputable")
		scale(s, 11, math.MaxInt32)
		harness.ExpectBudgetRefusal(t, w.host.Evict(t, &w.copiesOf(t, s.tenant, s.namespace)[0]))

		scale(s, 3, 2)
		harness.Expect(t, "the most pods that a drain could ever have taken", history.MostUnprotected(s.namespace), 1)
	}
}

func (w *world) syncersResumeAfterARollback(t *testing.T, scenes []scene) {
	w.service.SetRules(t, "")
	for _, s := range scenes {
		s.apply(t, service("doomed", "", 80))
		_, host := s.sides(services, "doomed")
		host.await(t)
	}
	w.service.RollBack(t, "")
	start := time.Now()
	for _, s := range scenes {
		place{s.virtual, services, s.namespace, "doomed"}.remove(t)
	}
	// The clients' own tests hold them to the second. Patience is less than the five minutes that it once took.
	for _, s := range scenes {
		_, host := s.sides(services, "doomed")
		host.awaitGone(t)
		t.Logf("%s had deleted the copy after %.1f s", s.Name, time.Since(start).Seconds())
	}
}
