package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
)

// catalog is what an API server served when it was last asked. Nothing changes one.
type catalog struct {
	kinds map[Kind]servedKind
	// silent are the groups that did not answer, as an aggregated API may not. They keep the kinds that they had.
	silent map[string]error
	readAt time.Time
}

type servedKind struct {
	plural     string
	namespaced bool
	// watchable is false for reviews, metrics and the like.
	watchable bool
	// versions has the preferred one first.
	versions []string
}

func (s servedKind) equal(other servedKind) bool {
	return s.plural == other.plural && s.namespaced == other.namespaced && slices.Equal(s.versions, other.versions)
}

// find takes an empty version for any. Its error is a NoKindMatchError only if the kind is known not to be served.
func (c *catalog) find(kind Kind, version string) (servedKind, error) {
	served, ok := c.kinds[kind]
	if ok && (version == "" || slices.Contains(served.versions, version)) {
		return served, nil
	}
	if err := c.silent[kind.Group]; err != nil {
		return servedKind{}, fmt.Errorf("discovering %s: %w", kind, err)
	}
	return servedKind{}, &meta.NoKindMatchError{GroupKind: kind, SearchedVersions: strings.Fields(version)}
}

// discover renews the catalog, and reports whether it has changed.
func (c *Cluster) discover() (changed bool, err error) {
	last, next := c.catalog.Load(), &catalog{kinds: map[Kind]servedKind{}, silent: map[string]error{}, readAt: time.Now()}
	groups, lists, err := c.discovery.ServerGroupsAndResources()
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for version, err := range partial.Groups {
			next.silent[version.Group] = err
		}
	} else if err != nil {
		return false, err
	}
	resources := map[string][]metav1.APIResource{}
	for _, list := range lists {
		resources[list.GroupVersion] = list.APIResources
	}
	for _, group := range groups {
		for _, version := range group.Versions {
			next.add(group.Name, version.Version, resources[version.GroupVersion])
		}
	}
	for kind, served := range last.kinds {
		if next.silent[kind.Group] != nil {
			next.kinds[kind] = served
		}
	}
	c.catalog.Store(next)
	return !maps.EqualFunc(last.kinds, next.kinds, servedKind.equal) || len(last.silent) != len(next.silent), nil
}

func (c *catalog) add(group, version string, resources []metav1.APIResource) {
	for _, resource := range resources {
		if !strings.Contains(resource.Name, "/") {
			kind := Kind{Group: group, Kind: resource.Kind}
			c.kinds[kind] = servedKind{
				plural: resource.Name, namespaced: resource.Namespaced, watchable: slices.Contains(resource.Verbs, "watch"),
				versions: append(c.kinds[kind].versions, version),
			}
		}
	}
}

// commonVersion is the host's favourite of those that both serve, or failing that a version of either.
func commonVersion(virtual, host servedKind) string {
	for _, version := range host.versions {
		if slices.Contains(virtual.versions, version) {
			return version
		}
	}
	return cmp.Or(slices.Concat(virtual.versions, host.versions)...)
}
