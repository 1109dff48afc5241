package engine

import (
	"context"
	"time"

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
	if err != nil {
		return nil, err
	}
	if object := s.note(ref, subresource, json, began); object != nil {
		found = append(found, object)
	}
	return found, nil
}

func (s server) Write(ctx context.Context, write *vtranslatev1.Write) (*vtranslate.Document, error) {
	began := time.Now()
	json, err := s.engine.clusters[s.side].write(ctx, write)
	if err != nil && (write.GetVerb() != vtranslatev1.Verb_VERB_DELETE || !apierrors.IsNotFound(err)) {
		return nil, err
	}
	return s.note(write.GetTarget(), write.GetSubresource(), json, began), nil
}

// note takes what a call about one object has returned, which is "" if there is none.
func (s server) note(ref *vtranslate.ObjectRef, subresource, json string, callBegan time.Time) (object *vtranslate.Document) {
	e := s.engine
	if json != "" {
		object = e.document(s.side, kindOf(ref), json)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch c := e.caches[source{s.side, kindOf(ref)}]; {
	case c == nil:
	case object == nil && subresource == "":
		e.evict(c, place{ref.GetNamespace(), ref.GetName()}, callBegan)
	case object != nil && object.Kind == ref.GetKind():
		e.overlay(c, object)
	}
	return object
}

func (e *Engine) document(side vtranslate.Side, kind Kind, json string) *vtranslate.Document {
	return vtranslate.NewDocument(side, json, e.unread[kind])
}
