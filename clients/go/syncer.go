package vtranslate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const maxSyncRounds = 10

// ErrUnsettled means that an object still changed after many rounds of writes. Try again later.
var ErrUnsettled = errors.New("the object keeps changing")

// Syncer brings both sides of an object into agreement. It holds no state: call [Syncer.Sync] whenever
// either side changes, and again after an error.
type Syncer struct {
	Client   *Client
	Clusters Clusters
	// VirtualCache and HostCache spare the API servers most reads, and may be nil. That an object is missing
	// is always confirmed, and so is whatever leads to a deletion.
	VirtualCache, HostCache Getter
	// BeforeWrites, if set, sees each answer that has writes. An error keeps them from being carried out.
	BeforeWrites func(ctx context.Context, step Step) error
}

// Step is an answer, and what it was given for.
type Step struct {
	// Virtual and Host are the two sides; one may be nil. They may belong to a cache.
	Virtual, Host *unstructured.Unstructured
	Direction     vtranslatev1.Direction
	Result        *Result
}

// Outcome is what [Syncer.Sync] learned, also when it failed.
type Outcome struct {
	// Virtual is the virtual object as it was last read, or nil.
	Virtual *unstructured.Unstructured
	// Findings are those of all answers, each once.
	Findings []*vtranslatev1.Finding
	// References are the objects that this one uses, each once. Keep them in sync too.
	References []*vtranslatev1.Reference
}

// Sync asks about a virtual object in both directions and carries out the writes, until none changes anything.
// The objects that it refers to are synced before the write that needs them. Either side may be gone;
// a Node is copied from the host only.
func (s *Syncer) Sync(ctx context.Context, virtual *ObjectRef) (Outcome, error) {
	run := &syncRun{Syncer: s, virtualRef: virtual, hostRef: virtual}
	err := run.settle(ctx)
	run.outcome.Virtual = run.virtual
	return run.outcome, err
}

// syncRun is the work on one object.
type syncRun struct {
	*Syncer
	virtualRef, hostRef *ObjectRef
	// referrer is the run that waits for this one.
	referrer *syncRun
	sides
	outcome Outcome
}

func (r *syncRun) settle(ctx context.Context) error {
	if !isNode(r.virtualRef) {
		names, err := r.Client.HostNames(ctx, r.virtualRef)
		if err != nil {
			return err
		}
		r.hostRef = names[0]
	}
	if err := r.read(ctx); err != nil {
		return err
	}
	for range maxSyncRounds {
		// A refused update must not keep the status from flowing back.
		again, toHostErr := r.step(ctx, ToHost)
		var toVirtualErr error
		if !again && (toHostErr == nil || isVerdict(toHostErr)) {
			again, toVirtualErr = r.step(ctx, ToVirtual)
		}
		if !again {
			return cmp.Or(toHostErr, toVirtualErr)
		}
		if err := r.readLive(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s: %w", describe(r.virtualRef), ErrUnsettled)
}

// step syncs one direction, and reports whether both sides must be read and asked about again.
func (r *syncRun) step(ctx context.Context, direction vtranslatev1.Direction) (again bool, err error) {
	request, ok := r.request(direction)
	if !ok {
		return false, nil
	}
	result, err := r.Client.Translate(ctx, request)
	if err != nil {
		return false, err
	}
	r.outcome.add(result)
	if len(result.GetWrites()) == 0 {
		return false, nil
	}
	if r.cached && slices.ContainsFunc(result.GetWrites(), isDelete) {
		return true, nil
	}
	if err := r.prepare(ctx, Step{Virtual: r.virtual, Host: r.host, Direction: direction, Result: result}); err != nil {
		return false, err
	}
	changed, err := r.Clusters.Apply(ctx, result)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && r.cached {
		return true, nil
	}
	return changed && err == nil, err
}

func (r *syncRun) request(direction vtranslatev1.Direction) (Request, bool) {
	request := Request{Direction: direction, Getter: GetterFunc(r.lookUp)}
	if direction == ToHost {
		request.Object, request.Current = r.virtual, r.host
		return request, !isNode(r.virtualRef) && (r.virtual != nil || r.host != nil)
	}
	request.Object, request.Current = r.host, r.virtual
	if isNode(r.virtualRef) {
		return request, r.virtual != nil || r.host != nil
	}
	return request, r.virtual != nil && r.host != nil
}

func (r *syncRun) prepare(ctx context.Context, step Step) error {
	if slices.ContainsFunc(step.Result.GetWrites(), startsUsingReferences) {
		for _, reference := range step.Result.GetReferences() {
			ref := reference.GetVirtualObject()
			if r.underWay(ref) {
				continue
			}
			referenced := &syncRun{Syncer: r.Syncer, virtualRef: ref, hostRef: ref, referrer: r}
			if err := referenced.settle(ctx); err != nil {
				return fmt.Errorf("syncing %s first: %w", describe(ref), err)
			}
		}
	}
	if r.BeforeWrites == nil {
		return nil
	}
	return r.BeforeWrites(ctx, step)
}

// underWay breaks cycles, such as two claims that clone each other.
func (r *syncRun) underWay(ref *ObjectRef) bool {
	return r != nil && (sameObject(r.virtualRef, ref) || r.referrer.underWay(ref))
}

func (o *Outcome) add(result *Result) {
	for _, finding := range result.GetFindings() {
		if !slices.ContainsFunc(o.Findings, func(known *vtranslatev1.Finding) bool {
			return known.GetCode() == finding.GetCode() && known.GetPath() == finding.GetPath()
		}) {
			o.Findings = append(o.Findings, finding)
		}
	}
	for _, reference := range result.GetReferences() {
		if !slices.ContainsFunc(o.References, func(known *vtranslatev1.Reference) bool {
			return sameObject(known.GetVirtualObject(), reference.GetVirtualObject())
		}) {
			o.References = append(o.References, reference)
		}
	}
}

func sameObject(a, b *ObjectRef) bool {
	return a.GetApiVersion() == b.GetApiVersion() && a.GetKind() == b.GetKind() &&
		a.GetNamespace() == b.GetNamespace() && a.GetName() == b.GetName()
}

func isNode(ref *ObjectRef) bool {
	return ref.GetApiVersion() == "v1" && ref.GetKind() == "Node"
}

func isDelete(write *vtranslatev1.Write) bool {
	return write.GetVerb() == vtranslatev1.Verb_VERB_DELETE
}

// startsUsingReferences leaves out a pod's status and its deletion, which no reference may hold up.
func startsUsingReferences(write *vtranslatev1.Write) bool {
	return write.GetVerb() == vtranslatev1.Verb_VERB_CREATE ||
		write.GetVerb() == vtranslatev1.Verb_VERB_PATCH && write.GetSide() == vtranslatev1.Side_SIDE_HOST && write.GetSubresource() != "status"
}

// isVerdict tells an error about the object from one about reaching the service.
func isVerdict(err error) bool {
	_, fromCall := errors.AsType[*Error](err)
	return !fromCall || IsRefusal(err)
}
