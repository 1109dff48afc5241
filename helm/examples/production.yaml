# cert-manager, the Prometheus operator, and teams on nodes of their own.
image:
  repository: registry.example.com/vtranslate
priorityClassName: system-cluster-critical

rules:
  reservedTaints: [dedicated]
  tenants:
    - match: {namespace: "team-*"}
      pods:
        nodeSelector: {dedicated: "${tenant.namespace}"}
        tolerations: ["dedicated=${tenant.namespace}:NoSchedule"]

tls:
  certManager:
    enabled: true
    issuerRef: {kind: ClusterIssuer, name: internal-ca}
authentication:
  adminAccounts: [platform/vcluster-operator]
limits:
  namespaceRate: 500

networkPolicy:
  clients:
    - namespaceSelector: {}
      podSelector:
        matchLabels: {app: vcluster}
serviceMonitor: {enabled: true}
alerts: {enabled: true}
dashboard: {enabled: true}
