package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// specFields are new values for fields of an object's spec. Nil removes a field.
type specFields map[string]any

// takeOver returns the named fields of an object's spec, also those that it lacks.
func takeOver(object *unstructured.Unstructured, names ...string) specFields {
	fields := specFields{}
	for _, name := range names {
		fields[name] = specField[any](object, name)
	}
	return fields
}

// replaceIn sets the fields in the object, and returns it as a hook must.
//
// vcluster unmarshals the reply over the struct that it sent, so maps and list items would keep what the reply leaves
// out. The reply therefore has `spec` twice, and the first sets each field to null.
func (f specFields) replaceIn(object *unstructured.Unstructured) (string, error) {
	spec, ok := object.Object["spec"].(map[string]any)
	if !ok {
		return "", errors.New("the object has no spec")
	}
	nulls := specFields{}
	for name, value := range f {
		nulls[name], spec[name] = nil, value
		if value == nil {
			delete(spec, name)
		}
	}
	cleared, clearedErr := json.Marshal(nulls)
	whole, wholeErr := json.Marshal(object.Object)
	if err := errors.Join(clearedErr, wholeErr); err != nil {
		return "", err
	}
	return fmt.Sprintf(`{"spec":%s,%s`, cleared, whole[1:]), nil
}

// specField returns the value at a path below spec, or the zero value. It is not a copy.
func specField[T any](object *unstructured.Unstructured, path ...string) T {
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, append([]string{"spec"}, path...)...)
	value, _ := field.(T)
	return value
}
