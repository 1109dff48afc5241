package main

import (
	"github.com/tidwall/gjson"

	"github.com/vtranslate/vtranslate/clients/vcluster-plugin/internal/protocol"
)

// reply is what a hook returns for an object that it changes so.
//
// vcluster unmarshals the reply over the struct that it sent, so maps and list items would keep what the reply leaves
// out. The reply therefore names a changed part several times, and empties it first. For the same reason it needs no
// other part, which spares vcluster most of a hook's cost. Only another plugin needs the whole object.
func reply(sent *object, c changes, whole bool) *protocol.HookReply {
	if whole && len(c) == 0 {
		return &protocol.HookReply{}
	}
	var members []string
	for parent, changed := range c.byParent() {
		var steps []string
		for field, value := range changed {
			if blank := blankOf(gjson.Parse(sent.part(part{parent, field}))); blank != "" {
				steps = append(steps, member(field, blank))
			}
			steps = append(steps, member(field, null), member(field, value))
		}
		members = append(members, member(parent, braced(steps)))
	}
	if whole {
		json := sent.with(c).json
		members = append(members, json[1:len(json)-1])
	}
	return &protocol.HookReply{ObjectJson: braced(members), Changed: true}
}

// blankOf empties the Go values that null leaves as they are: all but pointers, maps and slices.
func blankOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		blank := fields{}
		for key := range value.ForEach {
			blank[key.Str] = null
		}
		return blank.String()
	case value.Type == gjson.String:
		return `""`
	case value.Type == gjson.Number:
		return "0"
	case value.IsBool():
		return "false"
	default:
		return ""
	}
}
