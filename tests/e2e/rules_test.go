package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// setRules gives one tenant other rules, as flow-style fields, and its syncer the least roles for them.
func (s scene) setRules(t *testing.T, rules string) {
	t.Helper()
	s.grantRoles(t, s.tenant, rules)
	s.setRulesAlone(t, rules)
}

// setRulesAlone leaves the syncer's roles as they are.
func (s scene) setRulesAlone(t *testing.T, rules string) {
	t.Helper()
	s.changingRules.Lock()
	defer s.changingRules.Unlock()
	if s.rules == rules {
		return
	}
	s.rules = rules
	var entries []string
	for _, tn := range s.tenants {
		entries = append(entries, fmt.Sprintf("{match: {namespace: %s}, %s}", tn.Namespace, tn.rules))
	}
	s.service.SetRules(t, "tenants: ["+strings.Join(entries, ", ")+"]")
}

// grantRoles leaves a syncer with exactly what `vtranslate rules rbac` prints.
func (w *world) grantRoles(t *testing.T, tn *tenant, rules string) {
	t.Helper()
	last := tn.roles
	tn.roles = harness.Parse(t, w.service.HostRoles(t, tn.Tenant, "defaults: {"+rules+"}"))
	for _, role := range tn.roles {
		manifest, err := role.MarshalJSON()
		harness.Check(t, err)
		w.host.Apply(t, role.GetNamespace(), string(manifest))
	}
	for _, old := range last {
		if !slices.ContainsFunc(tn.roles, func(role *unstructured.Unstructured) bool {
			return role.GetKind() == old.GetKind() && role.GetNamespace() == old.GetNamespace() && role.GetName() == old.GetName()
		}) {
			resource := old.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(old.GetKind()) + "s")
			harness.Check(t, w.host.Dynamic.Resource(resource).Namespace(old.GetNamespace()).Delete(t.Context(), old.GetName(), metav1.DeleteOptions{}))
		}
	}
}
