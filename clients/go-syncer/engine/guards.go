package engine

import (
	"errors"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// errOvertaken is no failure: the change has woken the object again.
var errOvertaken = errors.New("the object has changed meanwhile")

// guards are the objects that another had to have synced first without using them, as a new pod does its budgets. None
// is written to until that object's writes are done, or a budget could fall just before a surplus pod is created.
type guards []*entry

// add needs the guard to be held.
func (g *guards) add(guard *entry) {
	guard.isGuard = true
	guard.guarded.Add(1)
	*g = append(*g, guard)
}

func (g *guards) letGo() {
	for _, guard := range *g {
		guard.guarded.Done()
	}
	*g = nil
}

func (held *entry) awaitGuarded() bool {
	held.guarded.Wait()
	return held.isGuard
}

// checkCurrent tells whether a guard can have counted an object as it was sent. One that has gone, it has not.
func (e *Engine) checkCurrent(held *entry, sent *vtranslate.Document) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	f := e.flows[held.key.Kind]
	if f == nil || f.virtual == nil || f.virtual.failure != nil {
		return nil
	}
	if cached := f.virtual.get(place{held.key.Namespace, held.key.Name}); cached == nil || cached.ResourceVersion != sent.Version() {
		return errOvertaken
	}
	return nil
}
