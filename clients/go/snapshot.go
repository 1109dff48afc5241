package vtranslate

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

var (
	containerStatusShape = shape{"name": nil, "resources": nil, "allocatedResources": nil}

	snapshotShapes = map[string]shape{
		"Namespace": {"apiVersion": nil, "kind": nil, "metadata": {"name": nil, "labels": nil}},
		"Node": {
			"apiVersion": nil, "kind": nil,
			"metadata": {"name": nil, "labels": nil},
			"spec":     {"taints": nil, "unschedulable": nil},
			"status":   {"allocatable": nil, "capacity": nil},
		},
		"Pod": {
			"apiVersion": nil, "kind": nil,
			"metadata": {"name": nil, "namespace": nil, "uid": nil, "labels": nil, "deletionTimestamp": nil},
			"spec": {
				"nodeName": nil, "hostNetwork": nil, "overhead": nil, "resources": nil,
				"affinity":       {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": nil}},
				"containers":     {"name": nil, "ports": nil, "resources": nil},
				"initContainers": {"name": nil, "ports": nil, "resources": nil, "restartPolicy": nil},
			},
			"status": {
				"phase": nil, "conditions": {"type": nil, "reason": nil},
				"containerStatuses": containerStatusShape, "initContainerStatuses": containerStatusShape,
			},
		},
	}
)

// TrimHostObject returns a host Node, Pod or Namespace with only the fields that [Client.CheckScheduling] reads,
// for keeping a snapshot small: no environment, command or annotation stays. Other kinds come back whole.
// The result shares the kept values with the argument.
func TrimHostObject(object *unstructured.Unstructured) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: trimForSnapshot(object.Object)}
}

func trimForSnapshot(fields content) content {
	kind, _ := fields["kind"].(string)
	return snapshotShapes[kind].trimObject(fields)
}
