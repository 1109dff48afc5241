package main

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const null = "null"

// part is an object's labels, its annotations, or a field of its spec.
type part struct{ parent, field string }

var (
	labelsPart      = part{"metadata", "labels"}
	annotationsPart = part{"metadata", "annotations"}
	tolerationsPart = part{"spec", "tolerations"}
)

func (p part) String() string {
	return p.parent + "." + p.field
}

// changes are new JSON for some parts of an object. A part that is null goes.
type changes map[part]string

// part returns the JSON of one, or "".
func (o *object) part(p part) string {
	switch p {
	case labelsPart:
		return string(o.labels)
	case annotationsPart:
		return string(o.annotations)
	default:
		return gjson.Get(o.json, p.parent+"."+gjson.Escape(p.field)).Raw
	}
}

// edit carries out edits, in the form that the API gives them.
func (o *object) edit(edits gjson.Result) changes {
	result := changes{}
	for parent, fields := range edits.Map() {
		for field, edit := range fields.Map() {
			at := part{parent, field}
			result[at] = edited(gjson.Parse(o.part(at)), edit)
		}
	}
	return result
}

func edited(value, edits gjson.Result) string {
	if !edits.IsObject() {
		return edits.Raw
	}
	byKey := edits.Map()
	if value.IsArray() {
		var items []string
		for _, item := range value.Array() {
			if edit, ok := byKey[item.Get("name").Str]; ok {
				item.Raw = edited(item, edit)
			}
			items = append(items, item.Raw)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	fields := fieldsOf(value)
	for key, edit := range byKey {
		fields.set(key, edited(gjson.Parse(fields[key]), edit))
	}
	return fields.String()
}

// with returns the object after these changes.
func (o *object) with(c changes) *object {
	if len(c) == 0 {
		return o
	}
	root := fieldsOf(gjson.Parse(o.json))
	for parent, changed := range c.byParent() {
		fields := fieldsOf(gjson.Parse(root[parent]))
		for field, value := range changed {
			fields.set(field, value)
		}
		root[parent] = fields.String()
	}
	return o.parse(root.String())
}

// towards returns the changes that give the object another's labels, annotations and spec.
func (o *object) towards(other *object) changes {
	result := changes{}
	compare := func(at part, held, wanted string) {
		if held != wanted && !reflect.DeepEqual(decoded(held), decoded(wanted)) {
			result[at] = orNull(wanted)
		}
	}
	compare(labelsPart, string(o.labels), string(other.labels))
	compare(annotationsPart, string(o.annotations), string(other.annotations))
	held, wanted := fieldsOf(gjson.Get(o.json, "spec")), fieldsOf(gjson.Get(other.json, "spec"))
	for _, side := range []fields{held, wanted} {
		for field := range side {
			compare(part{"spec", field}, held[field], wanted[field])
		}
	}
	return result
}

// decoded keeps numbers as they are written. It gives nil for no JSON at all.
func decoded(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

func orNull(json string) string {
	if json == "" {
		return null
	}
	return json
}

func (c changes) byParent() map[string]fields {
	parents := map[string]fields{}
	for at, value := range c {
		if parents[at.parent] == nil {
			parents[at.parent] = fields{}
		}
		parents[at.parent][at.field] = value
	}
	return parents
}

// fields are a JSON object whose values are left as JSON.
type fields map[string]string

func fieldsOf(value gjson.Result) fields {
	result := fields{}
	if value.IsObject() {
		for key, field := range value.ForEach {
			result[key.Str] = field.Raw
		}
	}
	return result
}

func (f fields) set(key, value string) {
	if f[key] = value; value == null {
		delete(f, key)
	}
}

func (f fields) String() string {
	members := make([]string, 0, len(f))
	for _, key := range slices.Sorted(maps.Keys(f)) {
		members = append(members, member(key, f[key]))
	}
	return braced(members)
}

func member(key, value string) string {
	return quoted(key) + ":" + value
}

func braced(members []string) string {
	return "{" + strings.Join(members, ",") + "}"
}

func quoted(text string) string {
	return string(gjson.AppendJSONString(nil, text))
}
