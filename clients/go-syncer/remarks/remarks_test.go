package remarks

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"k8s.io/client-go/tools/events"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

var web = engine.Key{Kind: engine.Kind{Kind: "Pod"}, Namespace: "shop", Name: "web"}

func TestEachRemarkBecomesOneEvent(t *testing.T) {
	recorder := events.NewFakeRecorder(10)
	reporter := Reporter{recorder: recorder}
	about := &vtranslate.ObjectRef{Uid: "1"}
	plain := engine.Outcome{About: about}
	tainted := engine.Outcome{About: about, Findings: []*vtranslatev1.Finding{
		{Code: "reserved-taint", Severity: vtranslatev1.Severity_SEVERITY_WARNING, Path: "spec.tolerations[0]", Message: "100% dropped"},
	}}
	const finding = "Warning ReservedTaint spec.tolerations[0]: 100% dropped"
	for i, step := range []struct {
		outcome engine.Outcome
		err     error
		event   string
	}{
		{tainted, nil, finding},
		{tainted, nil, ""},
		{plain, &vtranslate.Error{Code: codes.Unavailable}, ""},
		{tainted, nil, ""},
		{plain, nil, ""},
		{tainted, nil, finding},
		{plain, &vtranslate.Error{Code: codes.FailedPrecondition, Reason: "NOT_OURS", Message: "taken"}, "Warning NotOurs vtranslate: NOT_OURS: taken"},
		{plain, &engine.Stoppage{Kind: web.Kind, Side: vtranslate.Host, Err: errors.New("an outage")}, ""},
		{engine.Outcome{}, errors.New("no object to tell of"), ""},
	} {
		step.outcome.Err = step.err
		reporter.Report(web, &step.outcome)
		var event string
		if len(recorder.Events) > 0 {
			event = <-recorder.Events
		}
		if event != step.event {
			t.Errorf("step %d: got %q", i, event)
		}
	}

	tainted.Findings[0].Message = strings.Repeat("é", maxNoteBytes)
	reporter.Report(web, &tainted)
	if note := strings.TrimPrefix(<-recorder.Events, "Warning ReservedTaint "); len(note) > maxNoteBytes || !utf8.ValidString(note) {
		t.Errorf("a long note became %q", note)
	}
}
