package main

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func fromYAML(t *testing.T, text string) *object {
	t.Helper()
	json, err := yaml.YAMLToJSON([]byte(text))
	check(t, err)
	return pods.parse(string(json))
}

// expectReply decodes both forms of a reply as vcluster does, over the struct that it sent.
func expectReply[T any](t *testing.T, from, to string) {
	t.Helper()
	sent, wanted := fromYAML(t, from), fromYAML(t, to)
	for _, whole := range []bool{false, true} {
		var got, want T
		check(t, json.Unmarshal([]byte(sent.json), &got))
		check(t, json.Unmarshal([]byte(wanted.json), &want))
		check(t, json.Unmarshal([]byte(reply(sent, sent.towards(wanted), whole).GetObjectJson()), &got))
		expect(t, "what vcluster has", got, want)
	}
}

func TestReplyLeavesNothingStale(t *testing.T) {
	expectReply[corev1.Pod](t, `
metadata: {name: web, labels: {old: a}, annotations: {same: a, edited: a}}
spec: {hostname: web, nodeSelector: {old: a}, preemptionPolicy: Never, priority: 5, serviceAccount: old, hostPID: true,
  overhead: {cpu: 1m}, tolerations: [{key: old, value: a, tolerationSeconds: 5}, {key: second}]}`, `
metadata: {name: web, labels: {new: a}, annotations: {same: a, edited: b, new: c}}
spec: {hostname: web, nodeSelector: {new: b}, tolerations: [{key: new}], runtimeClassName: new}`)
	expectReply[networkingv1.NetworkPolicy](t,
		"spec: {podSelector: {matchLabels: {old: a}, matchExpressions: [{key: old}]}}", "spec: {podSelector: {matchLabels: {new: a}}}")
}

func TestReplyIsAWholeObjectOnlyForAnotherPlugin(t *testing.T) {
	sent := fromYAML(t, "spec: {unheardOf: 9007199254740993, nodeSelector: {old: a}}")
	whole := reply(sent, changes{{"spec", "nodeSelector"}: null}, true)
	expect(t, "the object", decoded(whole.GetObjectJson()), decoded(`{"spec": {"unheardOf": 9007199254740993}}`))
	expect(t, "unchanged, beside another", reply(sent, nil, true).GetChanged(), false)
	expect(t, "unchanged, alone", reply(sent, nil, false).GetObjectJson(), "{}")
}

func TestEditsNameTheItemsOfAList(t *testing.T) {
	held := fromYAML(t, "spec: {containers: [{name: sidecar, image: s}, {name: app, image: a, tty: true}], ports: [{port: 80}]}")
	edits := fromYAML(t, `spec: {containers: {app: {image: b, tty: null}, gone: {image: c}}, ports: {"": {port: 81}}, new: {a: 1, b: null}}`)
	want := fromYAML(t, "spec: {containers: [{name: sidecar, image: s}, {name: app, image: b}], ports: [{port: 81}], new: {a: 1}}")
	expect(t, "the result", decoded(held.with(held.edit(gjson.Parse(edits.json))).json), decoded(want.json))
}

func TestARecordHidesTheHostsAnnotationsAndShowsTheWithheld(t *testing.T) {
	const record = `vcluster.loft.sh/managed-labels: '{"hide": ["*/p*"], "undo": {"metadata": {"annotations": {"patched": null}}}}'`
	held := fromYAML(t, "metadata: {annotations: {host/private: a, vcluster.loft.sh/plain: b, patched: c, "+record+"}}")
	want := fromYAML(t, "metadata: {annotations: {own/private: d, vcluster.loft.sh/plain: b, vcluster.loft.sh/managed-labels: ''}}")
	undone := held.undo(map[string]string{"own/private": "d"})
	expect(t, "what vcluster is shown", decoded(held.with(undone).json), decoded(want.json))
	expect(t, "what is left to undo", want.undo(nil), nil)
	expect(t, "the record after a write without the service", held.withButForRecord(undone).record().Raw, held.record().Raw)
}
