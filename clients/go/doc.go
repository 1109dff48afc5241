// Package vtranslate is the Go client of vtranslate, the service that rewrites a virtual Kubernetes
// cluster's objects for its host cluster.
//
// It has three layers, each usable without the next:
//
//   - [Client] calls the service for one tenant, with typed or unstructured objects.
//   - [Clusters.Apply] carries out the writes of one answer.
//   - [Syncer] brings both sides of one object into agreement.
//
// The API's messages are in the package vtranslatev1. This module does not depend on client-go:
// a dynamic client fits the [Resource] interface as it is.
package vtranslate
