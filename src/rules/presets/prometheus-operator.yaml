# Prometheus Operator 0.95.2. The host's Prometheus scrapes the tenant's pods.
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
  parts:
    - {as: labelKey, path: spec.jobLabel}
    - {as: labelKey, path: "spec.podTargetLabels[*]"}
  refuse:
    - &classes
      name: scrape-classes
      paths: [spec.scrapeClass]
      reason: a scrape class can hold the host's credentials; leave it out
    - &proxies
      name: proxies
      paths:
        - spec.podMetricsEndpoints[*].proxyUrl
        - spec.podMetricsEndpoints[*].proxyFromEnvironment
        - spec.podMetricsEndpoints[*].proxyConnectHeader
        - spec.podMetricsEndpoints[*].oauth2.proxyUrl
        - spec.podMetricsEndpoints[*].oauth2.proxyFromEnvironment
        - spec.podMetricsEndpoints[*].oauth2.proxyConnectHeader
      reason: this would send the host's Prometheus to another address; remove it
    - &redirects
      name: redirects
      paths: ["spec.podMetricsEndpoints[*].followRedirects"]
      reason: a redirect can send the host's Prometheus to another address; remove this
    # A target's label can be a template, such as $1.
    - &addresses
      name: addresses
      paths: ["spec.podMetricsEndpoints[*].relabelings[*].targetLabel"]
      when: >-
        value.contains('$') || value.startsWith('__') && !value.startsWith('__tmp') && !value.startsWith('__param_')
        && !(value in ['__scheme__', '__metrics_path__', '__scrape_interval__', '__scrape_timeout__'])
      reason: this could send the host's Prometheus to another address; name an ordinary label
    - &label-maps
      name: label-maps
      paths: ["spec.podMetricsEndpoints[*].relabelings[*]", "spec.podMetricsEndpoints[*].metricRelabelings[*]"]
      when: >-
        value.?action.orValue('').lowerAscii() == 'labelmap'
        && value.?replacement.orValue('').split('$')[0].indexOf('_') < 1
      reason: this could set __address__ or namespace; start the replacement with a prefix, as in label_$1
    # The label namespace is all that keeps one tenant's series apart from another's.
    - &honor
      name: other-series
      paths: ["spec.podMetricsEndpoints[*].honorLabels"]
      reason: this lets your pods write series of other namespaces; remove it
    - &namespace
      name: other-series
      paths:
        - spec.podMetricsEndpoints[*].relabelings[*].targetLabel
        - spec.podMetricsEndpoints[*].metricRelabelings[*].targetLabel
        - spec.podTargetLabels[*]
      when: "value == 'namespace' || value.contains('$')"
      reason: this could write series of other namespaces; name another label than namespace
    # The conditions compile no regular expression: a monitor can have thousands of steps.
    - &drops
      name: other-series
      paths: ["spec.podMetricsEndpoints[*].relabelings[*]", "spec.podMetricsEndpoints[*].metricRelabelings[*]"]
      when: >-
        value.?action.orValue('').lowerAscii() == 'labelkeep' || value.?action.orValue('').lowerAscii() == 'labeldrop'
        && (value.?regex.orValue('') == '' || value.regex.lastIndexOf('(') > 0
        || value.regex.contains(')') && value.regex.indexOf(')') < size(value.regex) - 1
        || ['namespace', '.', '*', '+', '?', '[', '{', '\\', '^', '$'].exists(text,
        value.regex.replace('_.*', '_').replace('_.+', '_').contains(text)))
      reason: this could drop the label namespace; use labeldrop with plain names or prefixes, as in id|pod_.*
  patches:
    # All virtual namespaces are one on the host, so the namespaces become labels.
    - &any-namespace
      path: spec.selector.matchLabels["vcluster.loft.sh/namespace"]
      expression: >-
        object.?spec.?namespaceSelector.?any.orValue(false)
        || size(object.?spec.?namespaceSelector.?matchNames.orValue([])) > 0 ? null : value
    - &named-namespaces
      path: spec.selector
      expression: >-
        object.?spec.?namespaceSelector.?any.orValue(false)
        || size(object.?spec.?namespaceSelector.?matchNames.orValue([])) == 0 ? value
        : {'matchLabels': value.matchLabels, 'matchExpressions': value.?matchExpressions.orValue([])
        + [{'key': 'vcluster.loft.sh/namespace', 'operator': 'In', 'values': object.spec.namespaceSelector.matchNames}]}
    - {path: spec.namespaceSelector, remove: true}
    - {path: "spec.podMetricsEndpoints[*].followRedirects", default: false}
    # These name Secrets under free keys, which a path cannot reach, so they go even where proxies are allowed.
    - {path: "spec.podMetricsEndpoints[*].proxyConnectHeader", remove: true}
    - {path: "spec.podMetricsEndpoints[*].oauth2.proxyConnectHeader", remove: true}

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
  parts:
    - {as: labelKey, path: spec.jobLabel}
    - {as: labelKey, path: "spec.podTargetLabels[*]"}
    - {as: labelKey, path: "spec.targetLabels[*]"}
  refuse:
    - name: host-files
      paths:
        - spec.endpoints[*].bearerTokenFile
        - spec.endpoints[*].tlsConfig.caFile
        - spec.endpoints[*].tlsConfig.certFile
        - spec.endpoints[*].tlsConfig.keyFile
      reason: this would read a file of the host's Prometheus; name a Secret under authorization or tlsConfig
    - *classes
    - <<: *proxies
      paths:
        - spec.endpoints[*].proxyUrl
        - spec.endpoints[*].proxyFromEnvironment
        - spec.endpoints[*].proxyConnectHeader
        - spec.endpoints[*].oauth2.proxyUrl
        - spec.endpoints[*].oauth2.proxyFromEnvironment
        - spec.endpoints[*].oauth2.proxyConnectHeader
    - {<<: *redirects, paths: ["spec.endpoints[*].followRedirects"]}
    - {<<: *addresses, paths: ["spec.endpoints[*].relabelings[*].targetLabel"]}
    - {<<: *label-maps, paths: ["spec.endpoints[*].relabelings[*]", "spec.endpoints[*].metricRelabelings[*]"]}
    - {<<: *honor, paths: ["spec.endpoints[*].honorLabels"]}
    - <<: *namespace
      paths:
        - spec.endpoints[*].relabelings[*].targetLabel
        - spec.endpoints[*].metricRelabelings[*].targetLabel
        - spec.podTargetLabels[*]
        - spec.targetLabels[*]
    - {<<: *drops, paths: ["spec.endpoints[*].relabelings[*]", "spec.endpoints[*].metricRelabelings[*]"]}
  patches:
    - *any-namespace
    - *named-namespaces
    - {path: spec.namespaceSelector, remove: true}
    - {path: "spec.endpoints[*].followRedirects", default: false}
    - {path: "spec.endpoints[*].proxyConnectHeader", remove: true}
    - {path: "spec.endpoints[*].oauth2.proxyConnectHeader", remove: true}

# Only Prometheus can confine a query. Allow this where it has enforcedNamespaceLabel.
- group: monitoring.coreos.com
  kind: PrometheusRule
  refuse:
    - name: queries
      paths: ["spec.groups[*].rules"]
      reason: a rule can read and overwrite every series of the host's Prometheus; run it in a Prometheus of your own
