// Package vtranslate is the Go client of vtranslate, the service that rewrites a virtual Kubernetes
// cluster's objects for its host cluster.
//
// It has three layers, each usable without the next:
//
//   - [Client] calls the service for one tenant, with typed or unstructured objects.
//   - [Exchange] does what the answers about one object say, on [Document] values that are never decoded.
//   - [Syncer] runs an Exchange on dynamic clients, and needs nothing but an object's name.
//
// The API's messages are in the package vtranslatev1. This module does not depend on client-go:
// a dynamic client fits the [Resource] interface as it is.
package vtranslate
