package main

import (
	"cmp"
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
func (o *object) undo(withheld map[string]string) changes {
	record := o.record()
	undone, hidden := o.edit(record.Get("undo")), record.Get("hide").Array()
	if len(hidden) == 0 {
		return undone
	}
	annotations := fieldsOf(gjson.Parse(cmp.Or(undone[annotationsPart], string(o.annotations))))
	for key := range annotations {
		hides := func(pattern gjson.Result) bool { return match.Match(key, pattern.Str) }
		if !strings.HasPrefix(key, "vcluster.loft.sh/") && slices.ContainsFunc(hidden, hides) {
			delete(annotations, key)
			undone[annotationsPart] = ""
		}
	}
	for key, value := range withheld {
		annotations[key] = quoted(value)
	}
	if _, differs := undone[annotationsPart]; differs || len(withheld) > 0 {
		undone[annotationsPart] = annotations.String()
	}
	return undone
}
