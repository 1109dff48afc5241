package main

import (
	"context"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// firstResizing is the host version from which vcluster resizes pods in place.
var firstResizing = version.MajorMinor(1, 35)

// mayResize is true for a host that does not tell its version.
func (c *cluster) mayResize() bool {
	config := rest.CopyConfig(c.config)
	config.Timeout = callTimeout
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return true
	}
	info, err := client.ServerVersion()
	if err != nil {
		return true
	}
	running, err := version.ParseGeneric(info.GitVersion)
	return err != nil || running.AtLeast(firstResizing)
}

// keepOwnKeys guards a write to a virtual pod. No hook sees the host's answer to a resize, so vcluster takes the renamed
// keys there for an edit on the host, and would give them to the pod in place of its own.
func (p *plugin) keepOwnKeys(ctx context.Context, proposed *object) (changes, error) {
	held := p.memory.lastReadOfCopy(proposed.name)
	if held == nil {
		return nil, nil
	}
	shown := p.shown(held)
	if len(restoredKeys(proposed, held, shown, shown)) == 0 {
		return nil, nil
	}
	// The tenant may have made the same change.
	stored, err := p.virtual.get(ctx, proposed.name)
	if err != nil {
		return nil, err
	}
	return restoredKeys(proposed, held, shown, stored), nil
}

// restoredKeys gives proposed the values in from, where it has followed the copy as it is held and not as it is shown.
func restoredKeys(proposed, held, shown, from *object) changes {
	result := changes{}
	for _, at := range []part{labelsPart, annotationsPart} {
		keys := func(o *object) fields { return fieldsOf(gjson.Parse(o.part(at))) }
		wanted, onHost, expected, values := keys(proposed), keys(held), keys(shown), keys(from)
		for _, side := range []fields{onHost, expected} {
			for key := range side {
				if wanted[key] == onHost[key] && wanted[key] != expected[key] && wanted[key] != values[key] {
					wanted.set(key, orNull(values[key]))
					result[at] = wanted.String()
				}
			}
		}
	}
	return result
}
