package main

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestARepeatedReadShowsWhatIsWithheldNow(t *testing.T) {
	p := &plugin{memory: newMemory()}
	held := fromYAML(t, `metadata: {name: web, annotations: {vcluster.loft.sh/managed-labels: '{"hide": ["private"]}'}}`)
	for _, withheld := range []map[string]string{nil, {"private": "a"}, {"private": "a"}, {"private": "b"}, nil} {
		p.memory.withhold(held.name, withheld)
		reply, err := p.read(t.Context(), pods, held.json)
		check(t, err)
		expect(t, "the annotation", gjson.Get(reply.GetObjectJson(), "metadata.annotations.private").Str, withheld["private"])
	}
}
