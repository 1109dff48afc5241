package vtranslate

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func TestOlderRulesAreAcceptedOnceNoNewerAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var changes []string
		seen := revisions{onChange: func(revision *vtranslatev1.Revision) { changes = append(changes, revision.GetDigest()) }}
		old, latest := &vtranslatev1.Revision{Digest: "old", Generation: 1}, &vtranslatev1.Revision{Digest: "new", Generation: 2}
		for i, step := range []struct {
			after    time.Duration
			revision *vtranslatev1.Revision
			accepted bool
		}{
			{0, latest, true},
			{time.Hour, old, false},
			{4 * time.Minute, latest, true},
			{4 * time.Minute, old, false},
			{4 * time.Minute, old, false},
			{time.Minute, old, true},
			{0, old, true},
		} {
			time.Sleep(step.after)
			batch := &vtranslatev1.BatchTranslateObjectsResponse{Results: []*vtranslatev1.BatchResult{
				{Outcome: &vtranslatev1.BatchResult_Error{}},
				{Outcome: &vtranslatev1.BatchResult_Response{Response: &vtranslatev1.TranslateObjectResponse{Revision: step.revision}}},
			}}
			if failure := seen.accept(batch); (failure == nil) != step.accepted {
				t.Errorf("step %d: %v", i, failure)
			}
		}
		if !slices.Equal(changes, []string{"old"}) {
			t.Errorf("changes: %v", changes)
		}
	})
}
