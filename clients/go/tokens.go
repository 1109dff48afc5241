package vtranslate

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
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

func isTokenSecret(object *unstructured.Unstructured, tokens []*vtranslatev1.PodToken) bool {
	return object.GetKind() == "Secret" && slices.ContainsFunc(tokens, func(token *vtranslatev1.PodToken) bool {
		return token.GetSecretKey() != ""
	})
}

// refillTokenSecret takes over the Secret of an attempt that ended before it created the pod, or of an
// earlier pod of the same name, whose tokens are void.
func refillTokenSecret(ctx context.Context, secrets Resource, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	existing, err := secrets.Get(ctx, wanted.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	// The copy of a tenant's Secret can have the same name and markers.
	_, _, isCopy := VirtualName(existing)
	marked := labels.SelectorFromValidatedSet(wanted.GetLabels()).Matches(labels.Set(existing.GetLabels()))
	if isCopy || !marked {
		return nil, errors.New("another Secret has the name of this pod's token Secret: rename it or the pod")
	}
	wanted.SetResourceVersion(existing.GetResourceVersion())
	return mergePatch(ctx, secrets, wanted.GetName(), wanted)
}
