package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
)

// record says how to take the rules off a copy. The API's AmendCopyResponse has its keys.
func (o *object) record() gjson.Result {
	return gjson.Parse(o.annotations.Get(recordAnnotation))
}

// undo returns the changes that make a copy what vcluster expects, with the annotations that were withheld from it.
//
// They also blank the record. Nothing is then undone twice, and no edit of the tenant's looks like the host's copy.
func (o *object) undo(withheld map[string]string) changes {
	record := o.record()
	if !record.IsObject() {
		return nil
	}
	undone, hidden := o.edit(record.Get("undo")), record.Get("hide").Array()
	annotations := fieldsOf(gjson.Parse(cmp.Or(undone[annotationsPart], string(o.annotations))))
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		hides := func(pattern gjson.Result) bool { return match.Match(key, pattern.Str) }
		return !strings.HasPrefix(key, "vcluster.loft.sh/") && slices.ContainsFunc(hidden, hides)
	})
	for key, value := range withheld {
		annotations[key] = quoted(value)
	}
	annotations[recordAnnotation] = `""`
	undone[annotationsPart] = annotations.String()
	return undone
}

// withButForRecord is [object.with], but leaves the record as it is.
func (o *object) withButForRecord(c changes) *object {
	changed := o.with(c)
	annotations := fieldsOf(gjson.Parse(string(changed.annotations)))
	annotations.set(recordAnnotation, orNull(fieldsOf(gjson.Parse(string(o.annotations)))[recordAnnotation]))
	return changed.with(changes{annotationsPart: annotations.String()})
}
