package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// phase is what the leader's plugin is doing.
type phase string

const (
	observing phase = "Observing"
	labelling phase = "Labelling"
	selecting phase = "Selecting"
	cleaning  phase = "Cleaning"
	settled   phase = "Settled"
)

// state is what a replica or a restarted plugin must know, and what the operator may want to.
type state struct {
	phase phase
	// move is never nil. At first it says that all copies are as vcluster spells them.
	move *vtranslatev1.LabelMove
	// digest is of the last rules that every copy has followed, and podsOnly is [arePodsOnly] of them.
	digest   string
	podsOnly bool
	// summary is an observer's, or says why copies do not follow.
	summary string
}

func (s state) equal(other state) bool {
	sameMove := proto.Equal(s.move, other.move)
	s.move, other.move = nil, nil
	return sameMove && s == other
}

// status is the ConfigMap in the host namespace that holds the state. Only the leader writes to it.
type status struct {
	host   *cluster
	tenant vtranslate.Tenant
	// held is set only in the leader.
	held atomic.Pointer[state]
}

func (s *status) name() name {
	return name{configMaps, s.tenant.Namespace, "vtranslate-plugin-" + s.tenant.Name}
}

func (s *status) load(ctx context.Context) (state, error) {
	if held := s.held.Load(); held != nil {
		return *held, nil
	}
	loaded := state{move: &vtranslatev1.LabelMove{}}
	stored, err := s.host.get(ctx, s.name())
	if err == nil {
		data := gjson.Get(stored.json, "data")
		loaded.phase, loaded.digest = phase(data.Get("phase").Str), data.Get("digest").Str
		loaded.podsOnly, loaded.summary = data.Get("podsOnly").Bool(), data.Get("summary").Str
		err = protojson.Unmarshal([]byte(data.Get("move").Str), loaded.move)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return loaded, fmt.Errorf("reading the host's %s: %w", s.name(), err)
	}
	return loaded, nil
}

// isOurs is true once this process has begun a pass as the leader.
func (s *status) isOurs() bool {
	return s.held.Load() != nil
}

func (s *status) isPodsOnly(ctx context.Context) bool {
	loaded, err := s.load(ctx)
	return err == nil && loaded.podsOnly
}

// change writes only what is news.
func (s *status) change(ctx context.Context, edit func(*state)) error {
	before, err := s.load(ctx)
	if err != nil {
		return err
	}
	after := before
	if edit(&after); !after.equal(before) {
		if err := s.store(ctx, after); err != nil {
			return fmt.Errorf("writing the host's %s: %w", s.name(), err)
		}
	}
	s.held.Store(&after)
	return nil
}

func (s *status) store(ctx context.Context, next state) error {
	metadata := map[string]any{"name": s.name().name, "labels": map[string]string{"app.kubernetes.io/name": "vtranslate-plugin"}}
	// It goes with the vcluster, as the copies do.
	owner, err := s.host.get(ctx, name{services, s.tenant.Namespace, s.tenant.Name})
	if err == nil {
		metadata["ownerReferences"] = []map[string]string{{"apiVersion": "v1", "kind": "Service", "name": s.tenant.Name, "uid": owner.uid}}
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	move, moveErr := protojson.Marshal(next.move)
	body, bodyErr := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": map[string]string{
		"phase": string(next.phase), "move": string(move), "isolated": strings.Join(next.move.GetSelectors().GetIsolate(), ","),
		"digest": next.digest, "podsOnly": strconv.FormatBool(next.podsOnly), "summary": next.summary,
	}})
	if err := errors.Join(moveErr, bodyErr); err != nil {
		return err
	}
	return s.host.write(ctx, s.name(), types.ApplyPatchType, body)
}
