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
			for _, step := range stepsOver(part{parent, field}, sent, value) {
				steps = append(steps, member(field, step))
			}
		}
		members = append(members, member(parent, braced(steps)))
	}
	if whole {
		json := sent.with(c).json
		members = append(members, json[1:len(json)-1])
	}
	return &protocol.HookReply{ObjectJson: braced(members), Changed: true}
}

// stepsOver are the values that replace a part when they are unmarshalled over it in turn.
func stepsOver(at part, sent *object, value string) []string {
	held := gjson.Parse(sent.part(at))
	if at.parent == "spec" {
		if blank := blankOf(held); blank != "" {
			return []string{blank, null, value}
		}
		return []string{null, value}
	}
	// A map that loses no key needs only its news. Most reads change one of a pod's many annotations.
	news := fieldsOf(gjson.Parse(value))
	for key, before := range fieldsOf(held) {
		if after, stays := news[key]; !stays {
			return []string{null, value}
		} else if after == before {
			delete(news, key)
		}
	}
	return []string{news.String()}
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
