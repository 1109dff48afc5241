package vtranslate

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// Clusters are the two sides.
type Clusters struct {
	Virtual, Host API
}

// Apply carries out the writes of an answer of [Client.Translate] in order, with the tokens that it asks for, and stops
// at the first error. An API server's error is wrapped, so apierrors.IsConflict and its kin see it.
//
// It reports whether any write changed anything. If none did, as when an older cluster drops a field,
// asking again would only give the same writes.
func (c Clusters) Apply(ctx context.Context, result *Result) (changed bool, err error) {
	writer := newWriter(c.Servers())
	for _, write := range result.GetWrites() {
		write = withBody(write, cmp.Or(write.GetBody(), result.GetObject()))
		tokens := slices.DeleteFunc(slices.Clone(result.GetTokens()), func(token *vtranslatev1.PodToken) bool { return !takes(write, token) })
		_, err := writer.carryOut(ctx, write, tokens)
		if apierrors.IsAlreadyExists(err) && write.GetTarget().GetKind() == "Secret" && len(tokens) > 0 {
			if err = c.Host.removeTokenSecret(ctx, write); err == nil {
				_, err = writer.carryOut(ctx, write, tokens)
			}
		}
		if err != nil {
			return writer.changed, err
		}
	}
	return writer.changed, nil
}

// takes stands in for PodToken.write, which TranslateObject does not give.
func takes(write *vtranslatev1.Write, token *vtranslatev1.PodToken) bool {
	kind := write.GetTarget().GetKind()
	return write.GetVerb() == vtranslatev1.Verb_VERB_CREATE &&
		(kind == "Pod" && token.GetAnnotation() != "" || kind == "Secret" && token.GetSecretKey() != "")
}

// removeTokenSecret clears away the Secret of an earlier pod or attempt, which TranslateObject is never shown.
func (a API) removeTokenSecret(ctx context.Context, create *vtranslatev1.Write) error {
	secrets, err := a.resourceOf(create.GetTarget())
	if err != nil {
		return err
	}
	existing, err := secrets.Get(ctx, create.GetTarget().GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	var wanted metav1.PartialObjectMetadata
	if err := Decode(create.GetBody(), &wanted); err != nil {
		return err
	}
	marked := labels.SelectorFromValidatedSet(wanted.GetLabels()).Matches(labels.Set(existing.GetLabels()))
	if !marked || tokensOf(existing) != tokensOf(&wanted) {
		return apierrors.NewBadRequest("another Secret has the name of this pod's token Secret: rename it or the pod")
	}
	return secrets.Delete(ctx, existing.GetName(), *metav1.NewPreconditionDeleteOptions(string(existing.GetUID())))
}
