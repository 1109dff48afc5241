package vtranslate

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Tenant identifies a virtual cluster.
type Tenant struct {
	// Namespace is the host namespace that holds the tenant's copies.
	Namespace string
	// Name is the virtual cluster's name.
	Name string
}

// ParseTenant reads "NAMESPACE/NAME".
func ParseTenant(text string) (Tenant, error) {
	namespace, name, _ := strings.Cut(text, "/")
	tenant := Tenant{Namespace: namespace, Name: name}
	if !tenant.valid() {
		return Tenant{}, invalidTenant(text)
	}
	return tenant, nil
}

// String is the inverse of [ParseTenant].
func (t Tenant) String() string {
	return t.Namespace + "/" + t.Name
}

func (t Tenant) valid() bool {
	return len(validation.IsDNS1123Label(t.Namespace)) == 0 && len(validation.IsDNS1123Label(t.Name)) == 0
}

func invalidTenant(text string) error {
	return fmt.Errorf("tenant %q must be NAMESPACE/NAME, both DNS labels, such as vc-team-a/team-a", text)
}
