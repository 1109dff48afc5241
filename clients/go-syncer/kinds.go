package main

import (
	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
)

// kinds keeps a tenant's Secrets off the host, and the host's Nodes from the tenant, until something uses them.
var kinds = map[engine.Kind]engine.Policy{
	{APIVersion: "v1", Name: "Pod"}:                        {},
	{APIVersion: "v1", Name: "Service"}:                    {},
	{APIVersion: "v1", Name: "PersistentVolumeClaim"}:      {},
	{APIVersion: "policy/v1", Name: "PodDisruptionBudget"}: {},
	{APIVersion: "v1", Name: "Secret"}:                     {OnDemand: true, Demanded: isForced},
	{APIVersion: "v1", Name: "ConfigMap"}:                  {OnDemand: true, Demanded: isForced},
	{APIVersion: "v1", Name: "Node"}:                       {OnDemand: true, FromHost: true},
}

func isForced(object *vtranslate.Document) bool {
	return object.Annotations.Get("vcluster.loft.sh/force-sync") == "true"
}
