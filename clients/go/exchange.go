package vtranslate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const maxSyncRounds = 10

// ErrUnsettled means that an object still changed after many rounds of writes. Try again later.
var ErrUnsettled = errors.New("the object keeps changing")

// ErrFirstFailed wraps the error of another object, which had to be synced first.
var ErrFirstFailed = errors.New("must be synced first")

// Answer is what SyncObject says about both sides of one object.
type Answer = vtranslatev1.SyncObjectResponse

// Sides are a virtual object and whatever has its copy's name. Either may be absent.
type Sides map[Side]*Document

// Exchange is one sync of one object: look up, send, write, until both sides agree. It knows no kind, and is what both
// [Syncer] and a syncer with caches of its own run. Set the fields down to BeforeWrites, and call [Exchange.Run] once.
type Exchange struct {
	Client  *Client
	Servers Servers
	// Subject is the virtual name.
	Subject *ObjectRef
	// HostName spares a call when the sides have to be read. An answer sets it.
	HostName *ObjectRef
	// Lacks is a side that the object's kind does not have, and that is never read. Zero means that it has both.
	Lacks Side
	// Unused says that no object uses this one. A mirror, or an object of a kind that is on demand, then gets no new copy.
	Unused bool
	// MirrorOnly says that another syncer copies the kind to the host. Set Lacks to [Host] with it.
	MirrorOnly bool
	// Sides are as a cache has them, or nil to read the API servers. They follow the reads and writes.
	Sides Sides
	// Expected are look-ups that the answer is likely to depend on, which spares a call.
	Expected []*LookUp
	// Watched promises another sync whenever a side changes, and soon after one that ends Unsettled. The exchange then
	// ends with the first writes that succeed.
	Watched bool
	// Renews promises to heed the answer's again_after_seconds. Tokens then last only as long as their pod asked.
	Renews bool
	// WithObjects asks for both sides as they will be.
	WithObjects bool
	// Find answers a look-up, as [Servers.Find] does or from a cache.
	Find func(ctx context.Context, question *LookUp) (*LookUp, error)
	// First syncs another object.
	First func(ctx context.Context, first *vtranslatev1.Prerequisite) error
	// AwaitGuarded, if set, waits for the writes of the objects that had this one as their guard, as new pods have a
	// budget. It reports whether there may have been any, which can change what this one looks up.
	AwaitGuarded func() bool
	// BeforeWrites, if set, sees each answer just before its writes, and may change them. An error ends the sync.
	BeforeWrites func(ctx context.Context, answer *Answer) error

	// Answer is the last one, or nil.
	Answer *Answer
	// Findings are those of all answers, each once.
	Findings []*vtranslatev1.Finding
	// Found are the last answer's look-ups, with what they found when it was right.
	Found []*LookUp
	// LookUpFailure is why the last answer had to do without its look-ups, or nil.
	LookUpFailure error
	// Unsettled means that the writes of a Watched exchange may call for more.
	Unsettled bool
	// ReadAt is when the sides were last read from the API servers, or zero.
	ReadAt time.Time

	confirmed bool
}

// Run syncs the object. A refusal of one direction is an [*Error], and comes after the writes of the other.
func (x *Exchange) Run(ctx context.Context) error {
	mustRead := x.Sides == nil
	for range maxSyncRounds {
		if mustRead {
			if err := x.Confirm(ctx); err != nil {
				return err
			}
		}
		if err := x.Ask(ctx); err != nil {
			return err
		}
		next, err := x.act(ctx)
		if next == rest {
			return cmp.Or(err, x.Refusal())
		}
		mustRead = next == readAgain
	}
	return fmt.Errorf("%s: %w", describe(x.Subject), ErrUnsettled)
}

// Confirm reads both sides from the API servers. It sees a side missing only after it has seen the other, so that an
// object which is created in between is never taken for one that is gone.
func (x *Exchange) Confirm(ctx context.Context) error {
	if err := x.locate(ctx); err != nil {
		return err
	}
	first, second := Virtual, Host
	if x.Sides[Virtual] == nil && x.Sides[Host] != nil {
		first, second = second, first
	}
	sides, startedAt := Sides{}, time.Now()
	for i, side := range []Side{first, second, first} {
		if name := x.nameOn(side); name != nil && (i < 2 || sides[first] == nil && sides[second] != nil) {
			found, err := x.Servers[side].Read(ctx, name, "")
			if err != nil {
				return fmt.Errorf("reading %s %s: %w", enumWord(side), describe(name), err)
			}
			sides[side] = cmp.Or(found...)
		}
	}
	x.Sides, x.ReadAt, x.confirmed = sides, startedAt, true
	return nil
}

// ConfirmGone is Confirm for a side that a cache has seen go. If it has indeed, the other side is not read: that was
// seen before, and a write to it fails if it has changed since.
func (x *Exchange) ConfirmGone(ctx context.Context, side Side) error {
	if name := x.nameOn(side); name != nil && (x.Sides[Virtual] != nil || x.Sides[Host] != nil) {
		startedAt := time.Now()
		if found, err := x.Servers[side].Read(ctx, name, ""); err == nil && len(found) == 0 {
			x.ReadAt, x.confirmed = startedAt, true
			return nil
		}
	}
	return x.Confirm(ctx)
}

func (x *Exchange) locate(ctx context.Context) error {
	if x.HostName != nil || x.Answer != nil || x.Lacks == Host {
		return nil
	}
	answer, err := x.Client.SyncObject(ctx, &vtranslatev1.SyncObjectRequest{Subject: x.Subject, Unused: x.Unused})
	x.HostName = answer.GetHostName()
	return err
}

// nameOn returns nil for a side that there is not.
func (x *Exchange) nameOn(side Side) *ObjectRef {
	switch side {
	case x.Lacks:
		return nil
	case Host:
		return x.HostName
	default:
		return x.Subject
	}
}

// move is what comes after an answer.
type move int

const (
	rest move = iota
	askAgain
	readAgain
)

func (x *Exchange) act(ctx context.Context) (move, error) {
	// A host's controller can pass a copy's annotations on to objects of other names.
	if host := x.Sides[Host]; x.Answer.GetConfirm() || host != nil && host.Name != x.HostName.GetName() {
		return readAgain, nil
	}
	failures := x.syncFirst(ctx)
	if guarded := len(x.Answer.GetWrites()) > 0 && x.AwaitGuarded != nil && x.AwaitGuarded(); guarded || len(x.Answer.GetFirst()) > 0 {
		if stale, err := x.hasStaleLookUp(ctx); err != nil {
			return rest, err
		} else if stale {
			return askAgain, nil
		}
	}
	mayGoAhead := func(write *vtranslatev1.Write) bool { return failures[write.GetSide()] == nil }
	if x.BeforeWrites != nil && slices.ContainsFunc(x.Answer.GetWrites(), mayGoAhead) {
		if err := x.BeforeWrites(ctx, x.Answer); err != nil {
			return rest, err
		}
	}
	return x.write(ctx, failures)
}

// syncFirst returns, for each side, why its writes cannot go ahead.
func (x *Exchange) syncFirst(ctx context.Context) map[Side]error {
	failures := map[Side]error{}
	for _, first := range x.Answer.GetFirst() {
		if failures[first.GetSide()] != nil {
			continue
		}
		if err := x.First(ctx, first); err != nil && (!first.GetOptional() || !IsRefusal(err) && !IsRejection(err)) {
			failures[first.GetSide()] = fmt.Errorf("%s %w: %w", describe(first.GetObject()), ErrFirstFailed, err)
		}
	}
	return failures
}

func (x *Exchange) write(ctx context.Context, failures map[Side]error) (move, error) {
	writer, unknown, conflict := newWriter(x.Servers), map[Side]bool{}, false
	for i, write := range x.Answer.GetWrites() {
		side := write.GetSide()
		if failures[side] != nil {
			continue
		}
		result, err := writer.carryOut(ctx, write, x.tokensFor(i))
		if failures[side] = err; err != nil {
			conflict = conflict || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && !x.confirmed
		} else if sameName(write.GetTarget(), x.nameOn(side)) {
			// A binding returns only a Status.
			if unknown[side] = result != nil && result.Kind != x.Subject.GetKind(); !unknown[side] {
				x.Sides[side] = result
			}
		}
	}
	x.confirmed = x.confirmed && !writer.changed
	var err error
	for _, side := range slices.Sorted(maps.Keys(failures)) {
		err = errors.Join(err, failures[side])
	}
	switch isUnknown := unknown[Virtual] || unknown[Host]; {
	case conflict:
		return readAgain, nil
	case err != nil:
		return rest, err
	case !writer.changed || x.Answer.GetSettles() || x.Watched:
		// A side that is unknown has changed, which a watch will tell.
		x.Unsettled = writer.changed && !x.Answer.GetSettles() && !isUnknown
		if x.Watched && x.LookUpFailure == nil {
			err = x.completeFound(ctx)
		}
		return rest, err
	case isUnknown:
		return readAgain, nil
	default:
		return askAgain, nil
	}
}

func (x *Exchange) tokensFor(write int) []*vtranslatev1.PodToken {
	return slices.DeleteFunc(slices.Clone(x.Answer.GetTokens()), func(token *vtranslatev1.PodToken) bool { return int(token.GetWrite()) != write })
}

// Refusal is why the last answer has no writes for one direction, or nil.
func (x *Exchange) Refusal() error {
	if refusal := x.Answer.GetRefusal(); refusal != nil {
		return errorOfItem(refusal)
	}
	return nil
}

// Uses are the objects to keep in sync for the sake of this one, by the last answer.
func (x *Exchange) Uses() []*ObjectRef {
	uses := slices.Clone(x.Answer.GetAfter())
	for _, first := range x.Answer.GetFirst() {
		if first.GetUsed() {
			uses = append(uses, first.GetObject())
		}
	}
	return uses
}

func sameName(a, b *ObjectRef) bool {
	return a.GetKind() == b.GetKind() && a.GetNamespace() == b.GetNamespace() && a.GetName() == b.GetName()
}
