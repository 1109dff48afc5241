package vtranslate_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// sent returns the request as it arrives at the service.
func sent(t *testing.T, config vtranslate.Config, asked vtranslate.Request) *request {
	t.Helper()
	arrived := make(chan *request, 1)
	config.Address = serveScript(t, func(_ context.Context, _ int64, request *request) (*response, error) {
		arrived <- request
		return &response{}, nil
	}).address
	must(connect(t, config).Translate(t.Context(), asked))
	return <-arrived
}

func TestTokensNeverLeaveTheClient(t *testing.T) {
	pod := object(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web",
		"annotations": {"vcluster.loft.sh/token-abcdefgh": "s3cret", "note": "kept"}}}`)
	before := pod.DeepCopy()
	typed := &metav1.PartialObjectMetadata{}
	check(runtime.DefaultUnstructuredConverter.FromUnstructured(pod.Object, typed))

	got := sent(t, vtranslate.Config{}, vtranslate.Request{Object: typed, Current: pod, Related: []runtime.Object{pod}})

	if wire := string(must(proto.Marshal(got))); strings.Contains(wire, "s3cret") {
		t.Errorf("a token was sent: %s", wire)
	}
	var current unstructured.Unstructured
	check(vtranslate.Decode(got.GetCurrent(), &current))
	if want := map[string]string{"vcluster.loft.sh/token-abcdefgh": "", "note": "kept"}; !reflect.DeepEqual(current.GetAnnotations(), want) {
		t.Errorf("annotations are %v", current.GetAnnotations())
	}
	if !reflect.DeepEqual(pod, before) {
		t.Errorf("the caller's object became %v", pod)
	}
}

func TestATokenSecretIsSentEmpty(t *testing.T) {
	secret := object(`{"apiVersion": "v1", "kind": "Secret", "data": {"token": "czNjcmV0"}, "metadata": {"name": "web-sa-token-x-shop-x-team-a",
		"labels": {"vcluster.loft.sh/namespace": "shop"}, "annotations": {"vtranslate/tokens-of": "web"}}}`)
	if current := string(sent(t, vtranslate.Config{}, vtranslate.Request{Current: secret}).GetCurrent().GetJson()); strings.Contains(current, "czNjcmV0") {
		t.Errorf("a token was sent: %s", current)
	}
	if secret.Object["data"] == nil {
		t.Error("the caller's Secret was emptied")
	}
	if namespace, name, ok := vtranslate.VirtualName(secret); namespace != "shop" || name != "web-sa-token" || !ok {
		t.Errorf("its virtual name is %s/%s", namespace, name)
	}
}

func TestTypedObjectsGetTheirKindFromTheScheme(t *testing.T) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}, &metav1.PartialObjectMetadata{})
	namespace := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "shop", ManagedFields: make([]metav1.ManagedFieldsEntry, 1)}}
	list := &metav1.PartialObjectMetadataList{Items: []metav1.PartialObjectMetadata{namespace, namespace}}
	var absent *metav1.PartialObjectMetadata

	got := sent(t, vtranslate.Config{Scheme: scheme}, vtranslate.Request{Object: &namespace, Current: absent, Related: []runtime.Object{list}})

	if text := string(got.GetObject().GetJson()); text != `{"metadata":{"name":"shop","managedFields":[{}]},"apiVersion":"v1","kind":"Namespace"}` {
		t.Errorf("the object is %s", text)
	}
	if related := got.GetRelated(); len(related) != 2 || string(related[1].GetJson()) != `{"metadata":{"name":"shop"},"apiVersion":"v1","kind":"Namespace"}` {
		t.Errorf("related are %v", related)
	}
	if got.GetCurrent() != nil {
		t.Errorf("a nil pointer became %v", got.GetCurrent())
	}

	_, err := connect(t, vtranslate.Config{Address: serveScript(t, answerAll).address}).Translate(t.Context(), vtranslate.Request{Object: &namespace})
	if err == nil || !strings.Contains(err.Error(), "set its TypeMeta, or Config.Scheme") {
		t.Errorf("without a scheme: %v", err)
	}
}

func TestDecodeReplacesWhatWasThere(t *testing.T) {
	into := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"stale": "yes"}}}
	check(vtranslate.Decode(&vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: []byte(`{"metadata":{"labels":{"a":"b"}}}`)}}, into))
	if !reflect.DeepEqual(into.Labels, map[string]string{"a": "b"}) {
		t.Errorf("labels are %v", into.Labels)
	}
	if vtranslate.Decode(nil, into) == nil {
		t.Error("an absent object was decoded")
	}
}

func TestLookupsEnd(t *testing.T) {
	server := serveScript(t, func(context.Context, int64, *request) (*response, error) {
		return &response{Needs: []*vtranslate.ObjectRef{{Kind: "Namespace", Name: "shop"}}}, nil
	})
	client := connect(t, vtranslate.Config{Address: server.address})
	lookUp := func(outcome error) error {
		_, err := client.Translate(t.Context(), vtranslate.Request{
			Getter: vtranslate.GetterFunc(func(context.Context, *vtranslate.ObjectRef) ([]runtime.Object, error) { return nil, outcome }),
		})
		return err
	}

	away := errors.New("the API server is away")
	if err := lookUp(away); !errors.Is(err, away) || server.calls.Load() != 1 {
		t.Errorf("a failed look-up must not pass for an empty one: %d calls ended in %v", server.calls.Load(), err)
	}
	if err := lookUp(nil); err == nil || !strings.Contains(err.Error(), "still needs more") {
		t.Errorf("endless needs ended in %v", err)
	}
}
