package vtranslate

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// writer carries out the writes of one answer.
type writer struct {
	servers Servers
	// versions holds the resourceVersion that the last write to each object returned.
	versions map[string]string
	// changed stays false if, say, an older cluster drops a field. Asking again would then only give the same writes.
	changed bool
}

func newWriter(servers Servers) *writer {
	return &writer{servers: servers, versions: map[string]string{}}
}

// carryOut makes one write, with these tokens minted into its body, and returns what the [Server] does.
func (w *writer) carryOut(ctx context.Context, write *vtranslatev1.Write, tokens []*vtranslatev1.PodToken) (result *Document, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", describeWrite(write), err)
		}
	}()
	server, err := w.servers.of(write.GetSide())
	if err != nil {
		return nil, err
	}
	body, err := w.complete(ctx, write, tokens)
	if err != nil {
		return nil, err
	}
	result, err = server.Write(ctx, withBody(write, messageOf(body)))
	if err != nil && (!isDelete(write) || !apierrors.IsNotFound(err)) {
		return nil, err
	}
	w.versions[objectKey(write)] = result.Version()
	w.changed = w.changed || write.GetVerb() != vtranslatev1.Verb_VERB_PATCH || result.Version() != gjson.Get(body, "metadata.resourceVersion").Str
	return result, nil
}

func (w *writer) complete(ctx context.Context, write *vtranslatev1.Write, tokens []*vtranslatev1.PodToken) (body string, err error) {
	body = string(write.GetBody().GetJson())
	for _, token := range tokens {
		if body, err = addToken(ctx, w.servers[Virtual], body, token); err != nil {
			return "", fmt.Errorf("minting a token for ServiceAccount %s: %w", token.GetServiceAccount(), err)
		}
	}
	if version := w.versions[objectKey(write)]; version != "" && write.GetVerb() == vtranslatev1.Verb_VERB_PATCH {
		return withField(body, version, "metadata", "resourceVersion")
	}
	return body, nil
}

func withBody(write *vtranslatev1.Write, body *vtranslatev1.Object) *vtranslatev1.Write {
	return &vtranslatev1.Write{Side: write.GetSide(), Verb: write.GetVerb(), Target: write.GetTarget(), Subresource: write.GetSubresource(), Body: body}
}

func isDelete(write *vtranslatev1.Write) bool {
	return write.GetVerb() == vtranslatev1.Verb_VERB_DELETE
}

// objectKey reads like "host Pod team-a/web".
func objectKey(write *vtranslatev1.Write) string {
	return enumWord(write.GetSide()) + " " + describe(write.GetTarget())
}

// describeWrite reads like "patch virtual Pod shop/web status".
func describeWrite(write *vtranslatev1.Write) string {
	return strings.TrimSpace(enumWord(write.GetVerb()) + " " + objectKey(write) + " " + write.GetSubresource())
}

func enumWord(value fmt.Stringer) string {
	name := strings.ToLower(value.String())
	return name[strings.IndexByte(name, '_')+1:]
}
