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

// keepOwnKeys guards a write to a virtual pod. No hook sees the host's answer to a resize, so vcluster finds the tenant's
// keys missing there, and would remove them from the pod.
func (p *plugin) keepOwnKeys(ctx context.Context, proposed *object) (changes, error) {
	held := p.memory.lastReadOfCopy(proposed.name)
	if held == nil {
		return nil, nil
	}
	shown := held.with(p.undo(held))
	if len(lostKeys(proposed, held, shown, shown)) == 0 {
		return nil, nil
	}
	// The tenant may have removed them.
	stored, err := p.virtual.get(ctx, proposed.name)
	if err != nil {
		return nil, err
	}
	return lostKeys(proposed, held, shown, stored), nil
}

// lostKeys gives proposed the values in from of the keys that it lacks, and that the copy has only as it is shown.
func lostKeys(proposed, held, shown, from *object) changes {
	result := changes{}
	for _, at := range []part{labelsPart, annotationsPart} {
		keys := func(o *object) fields { return fieldsOf(gjson.Parse(o.part(at))) }
		wanted, onHost, values := keys(proposed), keys(held), keys(from)
		for key := range keys(shown) {
			if wanted[key] == "" && onHost[key] == "" && values[key] != "" {
				wanted[key] = values[key]
				result[at] = wanted.String()
			}
		}
	}
	return result
}
