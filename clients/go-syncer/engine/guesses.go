package engine

import (
	"slices"
	"strings"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// likeness is shared by objects whose first answers tend to depend on the same look-ups.
type likeness struct {
	kind      Kind
	namespace string
	hasCopy   bool
}

func likenessOf(key Key, sides vtranslate.Sides) likeness {
	return likeness{key.Kind, key.Namespace, sides[vtranslate.Host] != nil}
}

// guess returns the look-ups of the last such object.
func (e *Engine) guess(like likeness) []*vtranslate.LookUp {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.guesses[like]
}

// learn leaves out what seems to be the object's own, such as a pod's tokens.
func (e *Engine) learn(like likeness, key Key, lookUps []*vtranslate.LookUp) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.guesses[like] = slices.DeleteFunc(slices.Clone(lookUps), func(lookUp *vtranslate.LookUp) bool {
		name := lookUp.GetObjects().GetName()
		return lookUp.GetSide() == vtranslate.Host || strings.Contains(name, key.Name)
	})
}
