package vtranslate

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	tokenAnnotationPrefix = "vcluster.loft.sh/token-"
	tokensOfAnnotation    = "vtranslate/tokens-of"
)

// addToken mints a token, and returns the body of a write with it in place.
func addToken(ctx context.Context, virtual Server, body string, wanted *vtranslatev1.PodToken) (string, error) {
	token, expiry, err := mint(ctx, virtual, wanted)
	if err != nil {
		return "", err
	}
	if annotation := wanted.GetExpiryAnnotation(); annotation != "" {
		if body, err = withField(body, expiry, "metadata", "annotations", annotation); err != nil {
			return "", err
		}
	}
	if annotation := wanted.GetAnnotation(); annotation != "" {
		return withField(body, token, "metadata", "annotations", annotation)
	}
	// A placeholder in stringData would win over data.
	body = shape{"stringData": {wanted.GetSecretKey(): nil}}.drop(body)
	return withField(body, base64.StdEncoding.EncodeToString([]byte(token)), "data", wanted.GetSecretKey())
}

func mint(ctx context.Context, virtual Server, wanted *vtranslatev1.PodToken) (token, expiry string, err error) {
	pod := wanted.GetBoundObject()
	request, err := compactJSON(content{
		"apiVersion": "authentication.k8s.io/v1",
		"kind":       "TokenRequest",
		"metadata":   content{"name": wanted.GetServiceAccount()},
		"spec": content{
			"audiences":         wanted.GetAudiences(),
			"expirationSeconds": wanted.GetExpirationSeconds(),
			"boundObjectRef":    content{"apiVersion": pod.GetApiVersion(), "kind": pod.GetKind(), "name": pod.GetName(), "uid": pod.GetUid()},
		},
	})
	if err != nil {
		return "", "", err
	}
	minted, err := virtual.Write(ctx, &vtranslatev1.Write{
		Side:        Virtual,
		Verb:        vtranslatev1.Verb_VERB_CREATE,
		Target:      &ObjectRef{ApiVersion: "v1", Kind: "ServiceAccount", Namespace: pod.GetNamespace(), Name: wanted.GetServiceAccount()},
		Subresource: "token",
		Body:        messageOf(request),
	})
	if err != nil {
		return "", "", err
	}
	status := gjson.Get(minted.JSON, "status")
	if token = status.Get("token").Str; token == "" {
		return "", "", errors.New("the API server returned no token")
	}
	return token, status.Get("expirationTimestamp").Str, nil
}

// TokenSecretName is the virtual name of the host Secret that holds a pod's tokens, as [VirtualName] gives it.
func TokenSecretName(pod string) string {
	return pod + "-sa-token"
}

// tokensOf returns the name of the pod whose tokens a host Secret holds, if it is such a Secret.
func tokensOf(host metav1.Object) string {
	return host.GetAnnotations()[tokensOfAnnotation]
}

func (d *Document) tokensOf() string {
	if d.Kind != "Secret" {
		return ""
	}
	return d.Annotations.Get(tokensOfAnnotation)
}

// withoutTokens keeps a pod's tokens from the service, which never needs them.
func (d *Document) withoutTokens(side Side) string {
	json := d.JSON
	// sjson fails only for a bad path, and then returns nothing, which leaks nothing.
	if side == Host && d.tokensOf() != "" {
		if data := gjson.Get(json, "data"); data.IsObject() {
			json, _ = sjson.SetRaw(json, "data", shape{keysOnly: nil}.keep(data.Raw))
		}
	}
	if strings.Contains(string(d.Annotations), tokenAnnotationPrefix) {
		for key := range gjson.Parse(string(d.Annotations)).ForEach {
			if strings.HasPrefix(key.Str, tokenAnnotationPrefix) {
				json, _ = withField(json, "", "metadata", "annotations", key.Str)
			}
		}
	}
	return json
}
