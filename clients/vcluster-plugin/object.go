package main

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	markerLabel      = "vcluster.loft.sh/managed-by"
	controllerLabel  = "vcluster.loft.sh/controlled-by"
	recordAnnotation = "vcluster.loft.sh/managed-labels"
	identityPrefix   = "vcluster.loft.sh/object-"
	renamedKeyPrefix = "vcluster.loft.sh/label-"
)

// object is JSON that is never decoded as a whole, since vcluster shows a pod to a hook a dozen times.
type object struct {
	name
	json, uid, version  string
	labels, annotations vtranslate.StringMap
}

func (k *kind) parse(json string) *object {
	o := &object{name: name{kind: k}, json: json}
	for key, value := range gjson.Get(json, "metadata").ForEach {
		switch key.Str {
		case "namespace":
			o.namespace = strings.Clone(value.Str)
		case "name":
			o.name.name = strings.Clone(value.Str)
		case "uid":
			o.uid = value.Str
		case "resourceVersion":
			o.version = value.Str
		case "labels":
			o.labels = vtranslate.StringMap(value.Raw)
		case "annotations":
			o.annotations = vtranslate.StringMap(value.Raw)
		}
	}
	return o
}

// original names the virtual object of a copy.
func (o *object) original() name {
	return name{o.kind, o.identity("namespace"), o.identity("name")}
}

// isCopy is false for the host's own objects, also those that a controller has given a copy's annotations.
func (o *object) isCopy() bool {
	return o.identity("host-name") == o.name.name && strings.HasSuffix(o.identity("kind"), "Kind="+o.Kind)
}

func (o *object) identity(key string) string {
	return strings.Clone(o.annotations.Get(identityPrefix + key))
}

// message is the object as the service gets it: with its kind, which vcluster and lists leave out, and without tokens.
func (o *object) message() *vtranslatev1.Object {
	if o == nil {
		return nil
	}
	json := o.json
	if !gjson.Get(json, "kind").Exists() {
		json = fmt.Sprintf(`{"kind":%q,"apiVersion":%q,%s`, o.Kind, o.GroupVersion(), json[1:])
	}
	json = vtranslate.NewDocument(vtranslate.Host, json, vtranslate.Unread{}).JSON
	return &vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: []byte(json)}}
}
