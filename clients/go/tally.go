package vtranslate

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// LookUp is a question about other objects and, in a request, what was found.
type LookUp = vtranslatev1.LookUp

// LookUpKey is equal for two look-ups that ask the same.
func LookUpKey(lookUp *LookUp) string {
	ref := lookUp.GetObjects()
	return strings.Join(append([]string{
		lookUp.GetSide().String(), lookUp.GetSummary().String(), strconv.FormatBool(lookUp.GetHostsOwn()),
		ref.GetApiVersion(), ref.GetKind(), ref.GetNamespace(), ref.GetName(), ref.GetUid(), ref.GetLabelSelector(), ref.GetNamePrefix(),
	}, ref.GetFields()...), "\x00")
}

// Tally answers one look-up, and follows its objects' changes one at a time. It is not safe for concurrent use.
type Tally struct {
	question *LookUp
	matches  func(*Document) bool
	fields   shape
	// trimmed is by the objects' ids, and counts by their trimmed JSON.
	trimmed map[string]string
	counts  map[string]int32
	result  *LookUp
}

// NewTally starts with nothing found.
func NewTally(question *LookUp) *Tally {
	return &Tally{
		question: question,
		matches:  Matcher(question.GetObjects()),
		fields:   shapeOf(question.GetObjects().GetFields()...),
		trimmed:  map[string]string{},
		counts:   map[string]int32{},
	}
}

// Set notes an object of the look-up's kind and namespace, or with nil its absence. The id tells it from the others.
// It reports whether the result has changed.
func (t *Tally) Set(id string, object *Document) (changed bool) {
	before, after := t.trimmed[id], ""
	if object != nil && t.matches(object) {
		after = t.fields.keep(object.JSON)
	}
	if before == after {
		return false
	}
	changed = t.question.GetSummary() != vtranslatev1.Summary_SUMMARY_DISTINCT
	if before != "" {
		delete(t.trimmed, id)
		if t.counts[before]--; t.counts[before] == 0 {
			delete(t.counts, before)
			changed = true
		}
	}
	if after != "" {
		t.trimmed[id] = after
		t.counts[after]++
		changed = changed || t.counts[after] == 1
	}
	if changed {
		t.result = nil
	}
	return changed
}

// Result is the look-up with what it finds. It is the same pointer until that changes.
func (t *Tally) Result() *LookUp {
	if t.result != nil {
		return t.result
	}
	asked := t.question
	t.result = &LookUp{Side: asked.GetSide(), Objects: asked.GetObjects(), Summary: asked.GetSummary(), Fresh: asked.GetFresh(), HostsOwn: asked.GetHostsOwn()}
	for _, json := range slices.Sorted(maps.Keys(t.counts)) {
		t.result.Found = append(t.result.Found, messageOf(json))
		if t.question.GetSummary() == vtranslatev1.Summary_SUMMARY_COUNTED {
			t.result.Counts = append(t.result.Counts, t.counts[json])
		}
	}
	return t.result
}

// SameFinds reports whether two results of one look-up found the same.
func SameFinds(a, b *LookUp) bool {
	return a == b || slices.Equal(a.GetCounts(), b.GetCounts()) &&
		slices.EqualFunc(a.GetFound(), b.GetFound(), func(a, b *vtranslatev1.Object) bool { return bytes.Equal(a.GetJson(), b.GetJson()) })
}

// Find answers a look-up from these objects.
func Find(question *LookUp, objects []*Document) *LookUp {
	tally := NewTally(question)
	for i, object := range objects {
		tally.Set(strconv.Itoa(i), object)
	}
	return tally.Result()
}

// Find answers a look-up from an API server. A kind that it does not serve has no objects.
func (s Servers) Find(ctx context.Context, question *LookUp) (*LookUp, error) {
	server, err := s.of(question.GetSide())
	if err != nil {
		return nil, err
	}
	ref := question.GetObjects()
	found, err := server.Read(ctx, ref, "")
	if len(found) > 0 && WantsScale(ref) {
		var scale []*Document
		scale, err = server.Read(ctx, ref, "scale")
		found = append(found, scale...)
	}
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	return Find(question, found), nil
}

// WantsScale reports whether a look-up is of a custom controller, and so of its scale, which cannot be watched.
func WantsScale(ref *ObjectRef) bool {
	group, _, _ := strings.Cut(ref.GetApiVersion(), "/")
	return ref.GetUid() != "" && strings.Contains(group, ".")
}
