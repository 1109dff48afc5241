package vtranslate

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func TestOlderRulesAreAcceptedOnlyAfterASearchForNewer(t *testing.T) {
	// Each step is so many answers, half a second apart, of which only the last may be accepted.
	type step struct {
		idle              time.Duration
		generation        int64
		answers           int
		isProbe, accepted bool
	}
	for name, test := range map[string]struct {
		steps   []step
		changes []int64
	}{
		"a rollback":          {[]step{{0, 4, 31, true, true}, {0, 3, 1, false, false}}, []int64{4}},
		"an idle client":      {[]step{{time.Hour, 4, 1, false, false}, {time.Hour, 4, 1, true, false}}, nil},
		"one connection":      {[]step{{0, 4, 600, false, false}}, nil},
		"an outage":           {[]step{{0, 4, 30, true, false}, {time.Minute, 4, 31, true, true}}, []int64{4}},
		"a slow rollout":      {slices.Repeat([]step{{0, 4, 30, true, false}, {0, 5, 1, true, true}}, 20), nil},
		"two older, the best": {[]step{{0, 4, 1, true, false}, {0, 3, 30, true, false}, {0, 4, 1, false, true}}, []int64{4}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var changes []int64
			seen := revisions{onChange: func(revision *vtranslatev1.Revision) { changes = append(changes, revision.GetGeneration()) }}
			for i, step := range append([]step{{0, 5, 1, false, true}}, test.steps...) {
				time.Sleep(step.idle)
				answer := &vtranslatev1.TranslateObjectResponse{Revision: &vtranslatev1.Revision{Generation: step.generation}}
				batch := &vtranslatev1.BatchTranslateObjectsResponse{Results: []*vtranslatev1.BatchResult{
					{Outcome: &vtranslatev1.BatchResult_Error{}},
					{Outcome: &vtranslatev1.BatchResult_Response{Response: answer}},
				}}
				for n := 1; n <= step.answers; n++ {
					time.Sleep(probePeriod)
					if failure := seen.accept(batch, step.isProbe); (failure == nil) != (step.accepted && n == step.answers) {
						t.Fatalf("%s, step %d, answer %d: %v", name, i, n, failure)
					}
				}
			}
			if !slices.Equal(changes, test.changes) {
				t.Errorf("%s: changes to %v", name, changes)
			}
		})
	}
}
