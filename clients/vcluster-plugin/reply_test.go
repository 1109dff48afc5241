package main

import (
	"encoding/json"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func podWith(t *testing.T, spec string) *unstructured.Unstructured {
	t.Helper()
	pod := &unstructured.Unstructured{}
	check(t, yaml.Unmarshal([]byte("{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {"+spec+"}}"), pod))
	return pod
}

func decodeInto(t *testing.T, target any, object *unstructured.Unstructured) {
	t.Helper()
	text, err := object.MarshalJSON()
	check(t, err)
	check(t, json.Unmarshal(text, target))
}

// expectReply decodes a reply as vcluster does, over the pod that it sent.
func expectReply(t *testing.T, host *unstructured.Unstructured, fields specFields, wantedSpec string) {
	t.Helper()
	var got, want corev1.Pod
	decodeInto(t, &got, host)
	decodeInto(t, &want, podWith(t, wantedSpec))
	reply, err := fields.replaceIn(host)
	check(t, err)
	check(t, json.Unmarshal([]byte(reply), &got))
	if got.String() != want.String() {
		t.Fatalf("got  %v\nwant %v", &got.Spec, &want.Spec)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplyLeavesNothingStale(t *testing.T) {
	host := podWith(t, `hostname: web, nodeSelector: {old: a}, preemptionPolicy: Never,
  tolerations: [{key: old, value: a, tolerationSeconds: 5}, {key: second}]`)
	const wanted = "hostname: web, nodeSelector: {new: b}, tolerations: [{key: new}]"
	expectReply(t, host, takeOver(podWith(t, wanted), "nodeSelector", "tolerations", "preemptionPolicy"), wanted)
}

func TestReplyIsAWholeObjectForTheNextPlugin(t *testing.T) {
	reply, err := specFields{"nodeSelector": nil}.replaceIn(podWith(t, "unheardOf: 9007199254740993, nodeSelector: {old: a}"))
	check(t, err)
	got := &unstructured.Unstructured{}
	check(t, got.UnmarshalJSON([]byte(reply)))
	if want := podWith(t, "unheardOf: 9007199254740993"); !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
