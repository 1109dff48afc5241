package harness

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
)

// etcd takes 1.5 MiB at a time.
const podsPerTransaction = 25

// SeedPods puts pods, with their uid and status, straight into the cluster's etcd, as restoring a backup would.
// That takes seconds where the API server would take many minutes.
func (c *Cluster) SeedPods(t testing.TB, pods []*corev1.Pod) {
	t.Helper()
	codec := scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion)
	for chunk := range slices.Chunk(pods, podsPerTransaction) {
		var puts []any
		for _, pod := range chunk {
			value, err := runtime.Encode(codec, pod)
			Check(t, err)
			key := "/registry/pods/" + pod.Namespace + "/" + pod.Name
			puts = append(puts, map[string]any{"requestPut": map[string][]byte{"key": []byte(key), "value": value}})
		}
		body, err := json.Marshal(map[string]any{"success": puts})
		Check(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1:"+c.etcdPort+"/v3/kv/txn", bytes.NewReader(body))
		Check(t, err)
		response, err := http.DefaultClient.Do(request)
		Check(t, err)
		Check(t, response.Body.Close())
		Expect(t, "etcd's answer", response.Status, "200 OK")
	}
}
