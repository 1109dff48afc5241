# No image is published: build the repository's Dockerfile and push it to your registry.
image:
  repository: vtranslate
  tag: "" # The chart's appVersion when empty.
  digest: "" # sha256:..., which wins over the tag.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The rules file, as values. Its `generation` is added to the release's revision.
rules: {}
# Or the file's text: --set-file rulesFile=rules.yaml
rulesFile: ""
# ConfigMaps of this namespace with more rules files, so that each team keeps its own. They lie over the above, in order.
rulesConfigMaps: []

tls:
  # Turn it off only under a mesh that encrypts: tokens and Secrets cross this connection.
  enabled: true
  # A kubernetes.io/tls Secret of your own. With neither this nor cert-manager, a Job makes a certificate once.
  existingSecret: ""
  certManager:
    enabled: false
    issuerRef: {} # name, and optionally kind and group.

authentication:
  # Turn it off only under a mesh that authorizes callers: anyone who connects could act for any tenant.
  enabled: true
  audience: vtranslate
  # ServiceAccounts, as NAMESPACE/NAME, that may act for every tenant.
  adminAccounts: []
  # Those that a token may name. When empty, the issuer of the pod's own token.
  issuers: []
  # Where the keys that sign tokens are fetched, and where the Job stores its certificate.
  apiServer: https://kubernetes.default.svc

# Each key is the `serve` flag of that name; one that is left out keeps the server's default. The others are
# maxRequestSize, maxSchedulingRequestSize, maxCallsInFlight, namespaceShare, namespaceRate, maxConnections,
# maxConnectionAge and requestTimeout.
limits:
  maxBytesInFlight: 768Mi # Keep it to about three quarters of the memory limit.

# Sized in docs/performance.md. There is no CPU limit, since throttling would delay every tenant.
resources:
  requests: {cpu: 500m, memory: 256Mi}
  limits: {memory: 1Gi}

shutdown:
  delaySeconds: 5 # Still serving while endpoints update.
  timeoutSeconds: 20 # Then waiting for calls in flight.

logLevel: info

replicas: 3 # Only without autoscaling.
autoscaling:
  enabled: true
  minReplicas: 3
  maxReplicas: 10
  targetCPUUtilizationPercentage: 70
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

service:
  port: 50051
  annotations: {}
listenAddress: 0.0.0.0 # "::" in an IPv6 cluster.
clusterDomain: cluster.local

networkPolicy:
  enabled: true
  # Who may call, and who may read the metrics, which name tenants' namespaces. An empty list admits nobody.
  clients:
    - namespaceSelector: {}
  scrapers:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # The pods reach only DNS, these ports of the API server, and `extraEgress`, such as a trace collector.
  apiServerPorts: [443, 6443, 8443]
  extraEgress: []

# The first two need the Prometheus operator. The dashboard is a ConfigMap for Grafana's sidecar.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

fullnameOverride: ""
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Replaces the default, which prefers to spread over nodes and zones.
topologySpreadConstraints: []
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
extraArgs: []
extraEnv: [] # Such as OTEL_EXPORTER_OTLP_ENDPOINT.
