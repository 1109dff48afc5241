package vtranslate_test

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func newClient() *vtranslate.Client {
	client, err := vtranslate.New(vtranslate.Config{
		Address: address,
		Tenant:  vtranslate.Tenant{Namespace: "vc-team-a", Name: "team-a"},
		Cluster: &vtranslatev1.Cluster{DnsIp: "10.96.0.10", KubernetesIp: "10.96.0.1"},
	})
	if err != nil {
		panic(err)
	}
	return client
}

func ExampleClient_Translate() {
	client := newClient()
	defer func() { _ = client.Close() }()

	virtual := object(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "namespace": "shop"}}`)
	result, err := client.Translate(context.Background(), vtranslate.Request{Object: virtual})
	if err != nil {
		panic(err)
	}
	host, err := result.Unstructured()
	if err != nil {
		panic(err)
	}
	fmt.Println(result.GetAction(), host.GetNamespace(), host.GetName())

	result, err = client.Translate(context.Background(), vtranslate.Request{Object: virtual, Current: host})
	fmt.Println(result.GetAction(), err)
	// Output:
	// ACTION_CREATE vc-team-a settings-x-shop-x-team-a
	// ACTION_NONE <nil>
}

// A pod's copy depends on other objects. With a Getter, the client fetches those that the service asks for.
func ExampleGetter() {
	client := newClient()
	defer func() { _ = client.Close() }()

	request := vtranslate.Request{Object: object(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"},
		"spec": {"enableServiceLinks": false, "containers": [{"name": "web", "image": "nginx"}]}}`)}
	result, err := client.Translate(context.Background(), request)
	fmt.Println(result.GetAction(), err)

	request.Getter = vtranslate.GetterFunc(func(_ context.Context, ref *vtranslate.ObjectRef) ([]runtime.Object, error) {
		fmt.Println("looking up", ref.GetKind(), ref.GetName())
		return []runtime.Object{object(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}`)}, nil
	})
	result, err = client.Translate(context.Background(), request)
	fmt.Println(result.GetAction(), err)
	// Output:
	// ACTION_PREVIEW <nil>
	// looking up Namespace shop
	// ACTION_CREATE <nil>
}

func ExampleError() {
	client := newClient()
	defer func() { _ = client.Close() }()

	_, err := client.Translate(context.Background(), vtranslate.Request{
		Object: object(`{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"selector": "app=web"}}`),
	})
	if failure, ok := errors.AsType[*vtranslate.Error](err); ok {
		fmt.Println(failure.Code, failure.Reason, failure.Field, vtranslate.IsRefusal(err))
	}
	// Output: InvalidArgument INVALID_FIELD object.spec.selector true
}

func ExampleClient_TranslateBatch() {
	client := newClient()
	defer func() { _ = client.Close() }()

	items, err := client.TranslateBatch(context.Background(), vtranslate.Batch{Requests: []vtranslate.Request{
		{Object: object(`{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}}`)},
		{Object: object(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "b"}}`)},
	}})
	if err != nil {
		panic(err)
	}
	for _, item := range items {
		if failure, ok := errors.AsType[*vtranslate.Error](item.Err); ok {
			fmt.Println(failure.Code, failure.Reason)
		} else {
			fmt.Println(item.Result.GetAction())
		}
	}
	// Output:
	// FailedPrecondition UNKNOWN_KIND
	// ACTION_CREATE
}

func ExampleClient_ComputeBudget() {
	client := newClient()
	defer func() { _ = client.Close() }()

	budget, err := client.ComputeBudget(context.Background(), vtranslate.BudgetRequest{
		PDB: object(`{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"},
			"spec": {"maxUnavailable": "20%", "selector": {"matchLabels": {"app": "web"}}}}`),
		ExpectedPods: new(int32(10)),
	})
	fmt.Println(budget.GetHostMinAvailable(), err)
	// Output: 8 <nil>
}

func ExampleClient_CheckScheduling() {
	client := newClient()
	defer func() { _ = client.Close() }()

	answer, err := client.CheckScheduling(context.Background(), vtranslate.SchedulingRequest{
		Object: object(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": [{"name": "web", "image": "nginx"}]}}`),
		Host: []runtime.Object{
			object(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "open"}, "status": {"allocatable": {"pods": "110"}}}`),
			object(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "cordoned"}, "spec": {"unschedulable": true}}`),
		},
	})
	fmt.Println(answer.GetVerdict(), answer.GetFeasibleNodes(), err)
	// Output: VERDICT_ALL_FIT [open] <nil>
}

func ExampleClient_HostNames() {
	client := newClient()
	defer func() { _ = client.Close() }()

	names, err := client.HostNames(context.Background(), &vtranslate.ObjectRef{ApiVersion: "v1", Kind: "Pod", Namespace: "shop", Name: "web"})
	if err != nil {
		panic(err)
	}
	fmt.Println(names[0].GetNamespace(), names[0].GetName())
	// Output: vc-team-a web-x-shop-x-team-a
}

func ExampleSnapshot_Kinds() {
	client := newClient()
	defer func() { _ = client.Close() }()

	snapshot, err := client.Snapshot(context.Background())
	if err != nil {
		panic(err)
	}
	for _, kind := range snapshot.Kinds() {
		if kind.Group == "storage.k8s.io" {
			fmt.Println(kind.GroupVersion(), kind.Kind)
		}
	}
	// Output:
	// storage.k8s.io/v1 StorageClass
	// storage.k8s.io/v1 CSINode
}

func ExampleSnapshot_Trim() {
	client := newClient()
	defer func() { _ = client.Close() }()

	snapshot, err := client.Snapshot(context.Background())
	if err != nil {
		panic(err)
	}
	trimmed, err := snapshot.Trim(object(`{"apiVersion": "v1", "kind": "Pod",
		"metadata": {"name": "db", "annotations": {"note": "long"}},
		"spec": {"nodeName": "a", "containers": [{"name": "db", "env": [{"name": "PASSWORD", "value": "s3cret"}]}]}}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(trimmed.Object)
	// Output: map[apiVersion:v1 kind:Pod metadata:map[name:db] spec:map[containers:[map[name:db]] nodeName:a]]
}
