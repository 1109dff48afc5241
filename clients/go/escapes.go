package vtranslate

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
)

// unescaper undoes the escapes that Go adds for the sake of HTML. They make a text up to six times as long, and both
// the service and an API server stop at 3 MiB. The first pair steps over an escaped backslash.
var unescaper = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u2028`, "\u2028", `\u2029`, "\u2029")

func withoutEscapes(json string) string {
	if !strings.Contains(json, `\u`) {
		return json
	}
	return unescaper.Replace(json)
}

func compactJSON(fields any) (string, error) {
	data, err := json.Marshal(fields)
	return withoutEscapes(string(data)), err
}

// CompactJSON wraps client-go's transport, as in config.Wrap(vtranslate.CompactJSON). client-go writes each <, > and
// & as six bytes, and so cannot otherwise create a large ConfigMap of markup.
func CompactJSON(next http.RoundTripper) http.RoundTripper {
	return compacting{next}
}

type compacting struct{ next http.RoundTripper }

func (c compacting) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil || !strings.HasSuffix(request.Header.Get("Content-Type"), "json") {
		return c.next.RoundTrip(request)
	}
	escaped, err := io.ReadAll(request.Body)
	if err := errors.Join(err, request.Body.Close()); err != nil {
		return nil, err
	}
	body := withoutEscapes(string(escaped))
	request = request.Clone(request.Context())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	return c.next.RoundTrip(request)
}
