package vtranslate

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	tokenAnnotationPrefix = "vcluster.loft.sh/token-"
	tokensOfAnnotation    = "vtranslate/tokens-of"
)

// addTokens mints the tokens that belong in an object about to be created, and puts them there.
func (a API) addTokens(ctx context.Context, object *unstructured.Unstructured, tokens []*vtranslatev1.PodToken) error {
	for _, wanted := range tokens {
		inPod := object.GetKind() == "Pod" && wanted.GetAnnotation() != ""
		inSecret := object.GetKind() == "Secret" && wanted.GetSecretKey() != ""
		if !inPod && !inSecret {
			continue
		}
		token, err := a.mint(ctx, wanted)
		if err != nil {
			return fmt.Errorf("minting a token for ServiceAccount %s: %w", wanted.GetServiceAccount(), err)
		}
		if inPod {
			err = unstructured.SetNestedField(object.Object, token, "metadata", "annotations", wanted.GetAnnotation())
		} else {
			// A placeholder in stringData would win over data.
			unstructured.RemoveNestedField(object.Object, "stringData", wanted.GetSecretKey())
			err = unstructured.SetNestedField(object.Object, base64.StdEncoding.EncodeToString([]byte(token)), "data", wanted.GetSecretKey())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a API) mint(ctx context.Context, wanted *vtranslatev1.PodToken) (string, error) {
	pod := wanted.GetBoundObject()
	accounts, err := a.resourceOf(&ObjectRef{ApiVersion: "v1", Kind: "ServiceAccount", Namespace: pod.GetNamespace()})
	if err != nil {
		return "", err
	}
	minted, err := accounts.Create(ctx, &unstructured.Unstructured{Object: content{
		"apiVersion": "authentication.k8s.io/v1",
		"kind":       "TokenRequest",
		"metadata":   content{"name": wanted.GetServiceAccount()},
		"spec": content{
			"audiences":         wanted.GetAudiences(),
			"expirationSeconds": wanted.GetExpirationSeconds(),
			"boundObjectRef":    content{"apiVersion": pod.GetApiVersion(), "kind": pod.GetKind(), "name": pod.GetName(), "uid": pod.GetUid()},
		},
	}}, metav1.CreateOptions{}, "token")
	if err != nil {
		return "", err
	}
	token, _, _ := unstructured.NestedString(minted.Object, "status", "token")
	if token == "" {
		return "", errors.New("the API server returned no token")
	}
	return token, nil
}

// TokenSecretName is the virtual name under which [Syncer.Sync] finds the host Secret that holds a pod's tokens,
// with the rule pods.tokensInSecrets. Syncing it removes the Secret once the pod is gone.
func TokenSecretName(pod string) string {
	return pod + "-sa-token"
}

// replaceTokenSecret takes the place of the Secret of an attempt that ended before it created the pod, or of an
// earlier pod of the same name, whose tokens are void. A new uid keeps a sweep of the old one from hitting it.
func replaceTokenSecret(ctx context.Context, secrets Resource, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	existing, err := secrets.Get(ctx, wanted.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	marked := labels.SelectorFromValidatedSet(wanted.GetLabels()).Matches(labels.Set(existing.GetLabels()))
	if !marked || tokensOf(existing) != tokensOf(wanted) {
		return nil, apierrors.NewBadRequest("another Secret has the name of this pod's token Secret: rename it or the pod")
	}
	err = secrets.Delete(ctx, wanted.GetName(), *metav1.NewPreconditionDeleteOptions(string(existing.GetUID())))
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return secrets.Create(ctx, wanted, metav1.CreateOptions{FieldManager: fieldManager})
}

// tokensOf returns the name of the pod whose tokens a host Secret holds, if it is such a Secret.
func tokensOf(host metav1.Object) string {
	return host.GetAnnotations()[tokensOfAnnotation]
}

// blankTokens keeps a host pod's tokens from the service, which never needs them.
func blankTokens(metadata content) {
	var annotations content
	switch given := metadata["annotations"].(type) {
	case content:
		annotations = maps.Clone(given)
	case map[string]string:
		annotations = make(content, len(given))
		for key, value := range given {
			annotations[key] = value
		}
	default:
		return
	}
	for key := range annotations {
		if strings.HasPrefix(key, tokenAnnotationPrefix) {
			annotations[key] = ""
		}
	}
	metadata["annotations"] = annotations
}

// withoutSecretTokens empties a token Secret, whose data the service never needs.
func withoutSecretTokens(fields content) content {
	if pod, _, _ := unstructured.NestedString(fields, "metadata", "annotations", tokensOfAnnotation); pod != "" {
		delete(fields, "data")
	}
	return fields
}
