package vtranslate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// The service tells its own fields from the tenant's by this name.
const fieldManager = "vtranslate"

// Clusters are the two sides.
type Clusters struct {
	Virtual, Host API
}

// Apply carries out an answer's writes in order, with the tokens that it asks for, and stops at the first error.
// An API server's error is wrapped, so apierrors.IsConflict and its kin see it.
//
// It reports whether any write changed anything. If none did, as when an older cluster drops a field,
// asking again would only give the same writes.
func (c Clusters) Apply(ctx context.Context, result *Result) (changed bool, err error) {
	run := application{clusters: c, result: result, versions: map[string]string{}}
	for _, write := range result.GetWrites() {
		if err := run.carryOut(ctx, write); err != nil {
			return run.changed, fmt.Errorf("%s: %w", describeWrite(write), err)
		}
	}
	return run.changed, nil
}

// application is one answer being carried out.
type application struct {
	clusters Clusters
	result   *Result
	// versions holds the resourceVersion that the last write to each object returned.
	versions map[string]string
	changed  bool
}

func (a *application) carryOut(ctx context.Context, write *vtranslatev1.Write) error {
	api, ok := map[vtranslatev1.Side]API{
		vtranslatev1.Side_SIDE_VIRTUAL: a.clusters.Virtual,
		vtranslatev1.Side_SIDE_HOST:    a.clusters.Host,
	}[write.GetSide()]
	if !ok {
		return errors.New("this client does not know that side: upgrade it")
	}
	resource, err := api.resourceOf(write.GetTarget())
	if err != nil {
		return err
	}
	switch write.GetVerb() {
	case vtranslatev1.Verb_VERB_CREATE:
		return a.create(ctx, resource, write)
	case vtranslatev1.Verb_VERB_PATCH:
		return a.patch(ctx, resource, write)
	case vtranslatev1.Verb_VERB_DELETE:
		return a.delete(ctx, resource, write)
	default:
		return errors.New("this client does not know that verb: upgrade it")
	}
}

func (a *application) create(ctx context.Context, resource Resource, write *vtranslatev1.Write) error {
	object := &unstructured.Unstructured{}
	if err := Decode(cmp.Or(write.GetBody(), a.result.GetObject()), object); err != nil {
		return err
	}
	if err := a.clusters.Virtual.addTokens(ctx, object, a.result.GetTokens()); err != nil {
		return err
	}
	created, err := resource.Create(ctx, object, metav1.CreateOptions{FieldManager: fieldManager}, subresources(write)...)
	if apierrors.IsAlreadyExists(err) && tokensOf(object) != "" {
		created, err = replaceTokenSecret(ctx, resource, object)
	}
	if err != nil {
		return err
	}
	a.versions[objectKey(write)] = created.GetResourceVersion()
	a.changed = true
	return nil
}

func (a *application) patch(ctx context.Context, resource Resource, write *vtranslatev1.Write) error {
	var patch unstructured.Unstructured
	if err := Decode(write.GetBody(), &patch.Object); err != nil {
		return err
	}
	if version := a.versions[objectKey(write)]; version != "" {
		patch.SetResourceVersion(version)
	}
	data, err := compactJSON(patch.Object)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: fieldManager}
	patched, err := resource.Patch(ctx, write.GetTarget().GetName(), types.MergePatchType, data, options, subresources(write)...)
	if err != nil {
		return err
	}
	a.versions[objectKey(write)] = patched.GetResourceVersion()
	a.changed = a.changed || patched.GetResourceVersion() != patch.GetResourceVersion()
	return nil
}

func (a *application) delete(ctx context.Context, resource Resource, write *vtranslatev1.Write) error {
	var options metav1.DeleteOptions
	if err := Decode(write.GetBody(), &options); err != nil {
		return err
	}
	if err := resource.Delete(ctx, write.GetTarget().GetName(), options); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	a.changed = true
	return nil
}

func subresources(write *vtranslatev1.Write) []string {
	return strings.Fields(write.GetSubresource())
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
