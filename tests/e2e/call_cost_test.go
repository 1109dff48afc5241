//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"os"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// BenchmarkOneCall measures the client's own CPU for the typical pod's copy, one call at a time.
func BenchmarkOneCall(b *testing.B) {
	client := harness.StartService(b, "").Client(b, vtranslate.Config{
		Tenant: vtranslate.Tenant{Namespace: "vc-team-a", Name: "team-a"}, Cluster: &vtranslatev1.Cluster{DnsIp: dnsIP, KubernetesIp: dnsIP},
	})
	manifest, err := os.ReadFile(harness.Path("benches/data/pod-typical.json"))
	harness.Check(b, err)
	typed, untyped := &corev1.Pod{}, &unstructured.Unstructured{}
	harness.Check(b, json.Unmarshal(manifest, typed))
	harness.Check(b, json.Unmarshal(manifest, untyped))
	compact, err := untyped.MarshalJSON()
	harness.Check(b, err)

	translate := func(object runtime.Object) func() vtranslatev1.Action {
		into := object.DeepCopyObject()
		return func() vtranslatev1.Action {
			result, err := client.Translate(b.Context(), vtranslate.Request{Object: object, LookedUp: []*vtranslate.ObjectRef{{}}})
			harness.Check(b, err)
			harness.Check(b, result.Into(into))
			return result.GetAction()
		}
	}
	var expected []*vtranslate.LookUp
	exchange := func() vtranslatev1.Action {
		x := vtranslate.Exchange{
			Client: client, Subject: &vtranslate.ObjectRef{ApiVersion: "v1", Kind: "Pod", Namespace: typed.Namespace, Name: typed.Name},
			Sides:    vtranslate.Sides{vtranslate.Virtual: vtranslate.NewDocument(vtranslate.Virtual, string(compact), vtranslate.Unread{})},
			Expected: expected,
			Find:     func(_ context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) { return question, nil },
		}
		harness.Check(b, x.Ask(b.Context()))
		expected = x.Found
		return x.Answer.GetAction()
	}
	for _, form := range []struct {
		name string
		call func() vtranslatev1.Action
	}{{"typed", translate(typed)}, {"unstructured", translate(untyped)}, {"json", exchange}} {
		b.Run(form.name, func(b *testing.B) {
			harness.Expect(b, "the action", form.call(), vtranslatev1.Action_ACTION_CREATE)
			before := cpuNanoseconds(b)
			for b.Loop() {
				form.call()
			}
			b.ReportMetric(float64(cpuNanoseconds(b)-before)/1000/float64(b.N), "cpu-µs/op")
		})
	}
}

func cpuNanoseconds(b *testing.B) int64 {
	var usage syscall.Rusage
	harness.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}
