package engine

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// server is a [Cluster] as an exchange takes it. What its calls return goes into the caches.
type server struct {
	engine *Engine
	side   vtranslate.Side
}

func (s server) Read(ctx context.Context, ref *vtranslate.ObjectRef, subresource string) (found []*vtranslate.Document, err error) {
	if ref, err = s.withVersion(ref); err != nil {
		return nil, err
	}
	cluster, began := s.engine.clusters[s.side], time.Now()
	if ref.GetName() == "" {
		matches := vtranslate.Matcher(ref)
		_, err := cluster.list(ctx, ref, func(json string) {
			if object := s.engine.document(s.side, kindOf(ref), json); matches(object) {
				found = append(found, object)
			}
		})
		return found, err
	}
	json, err := cluster.get(ctx, ref, subresource)
	if errors.Is(err, errVanished) {
		s.engine.doubtCatalogs()
	}
	if err != nil {
		return nil, err
	}
	if object := s.note(ref, subresource, json, began); object != nil {
		found = append(found, object)
	}
	return found, nil
}

func (s server) Write(ctx context.Context, write *vtranslatev1.Write) (*vtranslate.Document, error) {
	target, err := s.withVersion(write.GetTarget())
	if err != nil {
		return nil, err
	}
	began := time.Now()
	json, err := s.engine.clusters[s.side].write(ctx, target, write)
	if err != nil && (write.GetVerb() != vtranslatev1.Verb_VERB_DELETE || !apierrors.IsNotFound(err)) {
		return nil, err
	}
	return s.note(target, write.GetSubresource(), json, began), nil
}

func (s server) withVersion(ref *vtranslate.ObjectRef) (*vtranslate.ObjectRef, error) {
	at, _, err := s.engine.resolve(s.side, ref)
	if err == nil && versionOf(ref) == "" {
		ref = proto.CloneOf(ref)
		ref.ApiVersion = apiVersionOf(at.kind, at.version)
	}
	return ref, err
}

// note takes what a call about one object has returned, which is "" if there is none.
func (s server) note(ref *vtranslate.ObjectRef, subresource, json string, callBegan time.Time) (object *vtranslate.Document) {
	e, kind := s.engine, kindOf(ref)
	if json != "" {
		object = e.document(s.side, kind, json)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, name := range []string{"", ref.GetName()} {
		for c := range e.cachesAt[address{s.side, kind, versionOf(ref), name}] {
			switch {
			case object == nil && subresource == "":
				e.evict(c, place{ref.GetNamespace(), ref.GetName()}, callBegan)
			case object != nil && object.Kind == ref.GetKind():
				e.overlay(c, object)
			}
		}
	}
	return object
}

func (e *Engine) document(side vtranslate.Side, kind Kind, json string) *vtranslate.Document {
	return vtranslate.NewDocument(side, json, e.plan.Load().unread[kind].Unread)
}
