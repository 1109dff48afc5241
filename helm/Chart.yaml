apiVersion: v2
name: vtranslate
description: A stateless gRPC service that rewrites virtual clusters' objects for their host
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
keywords: [vcluster, multi-tenancy, grpc]
