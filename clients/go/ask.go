package vtranslate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// SyncObject makes one call, with the client's facts about the clusters. An [Exchange] makes all that an object needs.
func (c *Client) SyncObject(ctx context.Context, request *vtranslatev1.SyncObjectRequest) (*Answer, error) {
	request.Cluster = c.cluster
	return c.stub.SyncObject(ctx, request)
}

// Ask gets an answer for the sides as they are, with the look-ups that it depends on. It writes nothing.
//
// If those cannot be read or sent, and would not be next time, the service is told why. Its answer then stands unless
// it is a preview: a budget blocks, and says why in a finding.
func (x *Exchange) Ask(ctx context.Context) error {
	if x.Answer != nil {
		x.Expected = x.Answer.GetLookUps()
	}
	x.Found, x.LookUpFailure = FindExpected(ctx, x.Expected, x.Find), nil
	guessed := len(x.Found) > 0
	answer, err := x.resolve(ctx)
	if guessed && IsRefusal(err) {
		x.Found = nil
		answer, err = x.resolve(ctx)
	}
	if isUnmet(err) {
		x.LookUpFailure = err
		if answer, err = x.call(ctx, nil); IsRefusal(err) || isPreview(answer) {
			err = x.LookUpFailure
		}
	}
	if err != nil {
		return err
	}
	x.Answer = answer
	for _, finding := range answer.GetFindings() {
		if !slices.ContainsFunc(x.Findings, func(known *vtranslatev1.Finding) bool {
			return known.GetCode() == finding.GetCode() && known.GetPath() == finding.GetPath()
		}) {
			x.Findings = append(x.Findings, finding)
		}
	}
	if x.LookUpFailure == nil {
		asked := keysOf(answer.GetLookUps())
		x.Found = slices.DeleteFunc(x.Found, func(found *LookUp) bool { return !asked[LookUpKey(found)] })
	}
	return nil
}

// FindExpected makes look-ups that an answer is likely to depend on, which spares a call. One that fails is left out.
func FindExpected(ctx context.Context, expected []*LookUp, find Finder) (made []*LookUp) {
	for _, question := range expected {
		if found, err := find(ctx, question); err == nil {
			made = append(made, found)
		}
	}
	return made
}

// resolve calls, adds the look-ups that a preview lacks, and calls again, until nothing is missing.
func (x *Exchange) resolve(ctx context.Context) (*Answer, error) {
	for round := range maxLookupRounds {
		answer, err := x.call(ctx, x.Found)
		if round > 0 && IsRefusal(err) {
			return nil, unmetNeeds{err}
		}
		if err != nil || !isPreview(answer) {
			return answer, err
		}
		if added, err := x.findMissing(ctx, answer); err != nil || !added {
			return answer, err
		}
	}
	return nil, errEndlessNeeds
}

func (x *Exchange) call(ctx context.Context, found []*LookUp) (*Answer, error) {
	request := &vtranslatev1.SyncObjectRequest{
		Subject:       x.Subject,
		VirtualObject: x.Sides[Virtual].message(),
		HostObject:    x.Sides[Host].message(),
		Confirmed:     x.confirmed,
		LookUps:       found,
		WithObjects:   x.WithObjects,
		Unused:        x.Unused,
		MirrorOnly:    x.MirrorOnly,
	}
	if x.Renews {
		request.Now = time.Now().Unix()
	}
	if x.LookUpFailure != nil {
		request.LookUpFailure = strings.ToValidUTF8(x.LookUpFailure.Error(), "")
	}
	answer, err := x.Client.SyncObject(ctx, request)
	if err == nil {
		x.HostName = answer.GetHostName()
	}
	return answer, err
}

func (x *Exchange) findMissing(ctx context.Context, answer *Answer) (added bool, err error) {
	had := len(x.Found)
	x.Found, err = withMissing(ctx, x.Found, answer.GetLookUps(), x.Find)
	return len(x.Found) > had, err
}

// withMissing adds the look-ups that are asked for and not yet made, as far as it gets.
func withMissing(ctx context.Context, made, asked []*LookUp, find Finder) ([]*LookUp, error) {
	sent := keysOf(made)
	for _, question := range asked {
		if sent[LookUpKey(question)] {
			continue
		}
		found, err := find(ctx, question)
		if err != nil {
			return made, lookUpError(question.GetObjects(), err)
		}
		made = append(made, found)
	}
	return made, nil
}

func (x *Exchange) hasStaleLookUp(ctx context.Context) (bool, error) {
	for _, sent := range x.Found {
		found, err := x.Find(ctx, sent)
		if err != nil {
			return false, fmt.Errorf("looking up %s: %w", describe(sent.GetObjects()), err)
		}
		if !SameFinds(sent, found) {
			return true, nil
		}
	}
	return false, nil
}

// completeFound takes in what the writes did to the look-ups, and those that only the next answer depends on.
func (x *Exchange) completeFound(ctx context.Context) error {
	x.Found = slices.DeleteFunc(x.Found, func(found *LookUp) bool {
		return slices.ContainsFunc(x.Answer.GetWrites(), func(write *vtranslatev1.Write) bool {
			return write.GetSide() == found.GetSide() && sameName(write.GetTarget(), found.GetObjects())
		})
	})
	_, err := x.findMissing(ctx, x.Answer)
	return err
}

func keysOf(lookUps []*LookUp) map[string]bool {
	keys := make(map[string]bool, len(lookUps))
	for _, lookUp := range lookUps {
		keys[LookUpKey(lookUp)] = true
	}
	return keys
}

func isPreview(answer *Answer) bool {
	return answer.GetAction() == vtranslatev1.Action_ACTION_PREVIEW && !answer.GetConfirm()
}
