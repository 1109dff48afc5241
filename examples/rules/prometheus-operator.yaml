# The host's Prometheus scrapes tenants' pods. The paths are those of prometheus-operator 0.93.
# A monitor selects in its own virtual namespace only. Relabelings and jobLabel see the host's label keys.
version: 1
defaults:
  resources:
    - group: monitoring.coreos.com
      kind: PodMonitor
      selectors:
        - {path: spec.selector, absentMeansAll: true}
      references:
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].authorization.credentials.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].basicAuth.username.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].basicAuth.password.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].bearerTokenSecret.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].oauth2.clientSecret.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].tlsConfig.keySecret.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].oauth2.tlsConfig.keySecret.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].tlsConfig.ca.secret.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].tlsConfig.cert.secret.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].oauth2.tlsConfig.ca.secret.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].oauth2.tlsConfig.cert.secret.name"}
        - {kind: Secret, path: "spec.podMetricsEndpoints[*].oauth2.clientId.secret.name"}
        - {kind: ConfigMap, path: "spec.podMetricsEndpoints[*].tlsConfig.ca.configMap.name"}
        - {kind: ConfigMap, path: "spec.podMetricsEndpoints[*].tlsConfig.cert.configMap.name"}
        - {kind: ConfigMap, path: "spec.podMetricsEndpoints[*].oauth2.tlsConfig.ca.configMap.name"}
        - {kind: ConfigMap, path: "spec.podMetricsEndpoints[*].oauth2.tlsConfig.cert.configMap.name"}
        - {kind: ConfigMap, path: "spec.podMetricsEndpoints[*].oauth2.clientId.configMap.name"}
      patches:
        - {remove: true, path: spec.namespaceSelector}
        # These name Secrets under free keys, which a path cannot reach.
        - {remove: true, path: "spec.podMetricsEndpoints[*].proxyConnectHeader"}
        - {remove: true, path: "spec.podMetricsEndpoints[*].oauth2.proxyConnectHeader"}

    - group: monitoring.coreos.com
      kind: ServiceMonitor
      selectors:
        - {path: spec.selector, absentMeansAll: true}
      references:
        - {kind: Secret, path: "spec.endpoints[*].authorization.credentials.name"}
        - {kind: Secret, path: "spec.endpoints[*].basicAuth.username.name"}
        - {kind: Secret, path: "spec.endpoints[*].basicAuth.password.name"}
        - {kind: Secret, path: "spec.endpoints[*].bearerTokenSecret.name"}
        - {kind: Secret, path: "spec.endpoints[*].oauth2.clientSecret.name"}
        - {kind: Secret, path: "spec.endpoints[*].tlsConfig.keySecret.name"}
        - {kind: Secret, path: "spec.endpoints[*].oauth2.tlsConfig.keySecret.name"}
        - {kind: Secret, path: "spec.endpoints[*].tlsConfig.ca.secret.name"}
        - {kind: Secret, path: "spec.endpoints[*].tlsConfig.cert.secret.name"}
        - {kind: Secret, path: "spec.endpoints[*].oauth2.tlsConfig.ca.secret.name"}
        - {kind: Secret, path: "spec.endpoints[*].oauth2.tlsConfig.cert.secret.name"}
        - {kind: Secret, path: "spec.endpoints[*].oauth2.clientId.secret.name"}
        - {kind: ConfigMap, path: "spec.endpoints[*].tlsConfig.ca.configMap.name"}
        - {kind: ConfigMap, path: "spec.endpoints[*].tlsConfig.cert.configMap.name"}
        - {kind: ConfigMap, path: "spec.endpoints[*].oauth2.tlsConfig.ca.configMap.name"}
        - {kind: ConfigMap, path: "spec.endpoints[*].oauth2.tlsConfig.cert.configMap.name"}
        - {kind: ConfigMap, path: "spec.endpoints[*].oauth2.clientId.configMap.name"}
      patches:
        - {remove: true, path: spec.namespaceSelector}
        # These name Secrets under free keys, which a path cannot reach.
        - {remove: true, path: "spec.endpoints[*].proxyConnectHeader"}
        - {remove: true, path: "spec.endpoints[*].oauth2.proxyConnectHeader"}
        # These would read the files of the host's Prometheus.
        - {remove: true, path: "spec.endpoints[*].bearerTokenFile"}
        - {remove: true, path: "spec.endpoints[*].tlsConfig.caFile"}
        - {remove: true, path: "spec.endpoints[*].tlsConfig.certFile"}
        - {remove: true, path: "spec.endpoints[*].tlsConfig.keyFile"}
