// Package remarks tells a tenant of findings and refusals, as Events on the virtual object.
package remarks

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	eventsv1 "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// The API server refuses an Event with a longer note.
const maxNoteBytes = 1024

// Reporter writes Events in the background.
type Reporter struct {
	recorder events.EventRecorder
	// told holds each object's last remarks: every sync repeats them, and an Event must not.
	told sync.Map
}

type remark struct {
	about                   types.UID
	eventType, reason, note string
}

// Start returns a reporter that writes to the virtual cluster under a controller's name, until ctx ends.
func Start(ctx context.Context, virtual *rest.Config, name string) (*Reporter, error) {
	client, err := eventsv1.NewForConfig(virtual)
	if err != nil {
		return nil, err
	}
	broadcaster := events.NewBroadcaster(&events.EventSinkImpl{Interface: client})
	return &Reporter{recorder: broadcaster.NewRecorder(scheme.Scheme, name)}, broadcaster.StartRecordingToSinkWithContext(ctx)
}

// Report is an [engine.Config]'s Report. It logs a failure too.
func (r *Reporter) Report(key engine.Key, outcome *engine.Outcome) {
	if outcome == nil {
		r.told.Delete(key)
		return
	}
	object, err := outcome.About, outcome.Err
	// The engine logs a stopped kind once for all its objects.
	if err != nil && !errors.Is(err, context.Canceled) && !errors.As(err, new(*engine.Stoppage)) {
		slog.Error("Cannot sync", "object", key.String(), "error", err)
	}
	if object == nil {
		return
	}
	remarks := remarksOn(types.UID(object.GetUid()), outcome.Findings, err)
	if len(remarks) == 0 {
		if err == nil {
			r.told.Delete(key)
		}
		return
	}
	before, _ := r.told.Swap(key, remarks)
	told, _ := before.([]remark)
	for _, remark := range remarks {
		if !slices.Contains(told, remark) {
			note := strings.ToValidUTF8(remark.note[:min(len(remark.note), maxNoteBytes)], "")
			about := &corev1.ObjectReference{APIVersion: object.GetApiVersion(), Kind: object.GetKind(), Namespace: key.Namespace, Name: key.Name, UID: remark.about}
			r.recorder.Eventf(about, nil, remark.eventType, remark.reason, "Sync", "%s", note)
		}
	}
}

// remarksOn leaves out outages: they are the operator's to mend, and would put an Event on every object.
func remarksOn(about types.UID, findings []*vtranslatev1.Finding, err error) []remark {
	var remarks []remark
	add := func(eventType, reason, note string) {
		remarks = append(remarks, remark{about, eventType, reason, note})
	}
	for _, finding := range findings {
		eventType := corev1.EventTypeNormal
		if finding.GetSeverity() == vtranslatev1.Severity_SEVERITY_WARNING {
			eventType = corev1.EventTypeWarning
		}
		add(eventType, camelCase(finding.GetCode()), strings.TrimPrefix(finding.GetPath()+": "+finding.GetMessage(), ": "))
	}
	if refusal, ok := errors.AsType[*vtranslate.Error](err); ok && vtranslate.IsRefusal(refusal) {
		add(corev1.EventTypeWarning, camelCase(cmp.Or(refusal.Reason, "refused")), err.Error())
	}
	if stoppage, ok := errors.AsType[*engine.Stoppage](err); ok && stoppage.Cause() != engine.Unreachable {
		add(corev1.EventTypeWarning, "KindNotSynced", stoppage.Error())
	} else if vtranslate.IsRejection(err) {
		add(corev1.EventTypeWarning, "WriteRejected", err.Error())
	}
	return remarks
}

// camelCase turns reserved-taint and NOT_OURS into the form of an Event's reason.
func camelCase(code string) string {
	var reason strings.Builder
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == '-' || r == '_' }) {
		reason.WriteString(strings.ToUpper(word[:1]) + strings.ToLower(word[1:]))
	}
	return reason.String()
}
