- kind: Certificate
  refused:
    - [external-issuers, spec.issuerRef.kind, {spec: {issuerRef: {kind: StepIssuer}}}]
    - - host-gateways
      - metadata.annotations["acme.cert-manager.io/http01-parentrefname"]
      - {metadata: {annotations: {acme.cert-manager.io/http01-parentrefname: edge}}}
    - [markers, 'spec.secretTemplate.labels["vtranslate/x"]', {spec: {secretTemplate: {labels: {vtranslate/x: a}}}}]
    - - replicators
      - spec.secretTemplate.annotations["kubed.appscode.com/sync"]
      - {spec: {secretTemplate: {annotations: {kubed.appscode.com/sync: ""}}}}

- kind: Gateway
  refused:
    - - secret-templates
      - metadata.annotations["cert-manager.io/secret-template"]
      - {metadata: {annotations: {cert-manager.io/secret-template: "{}"}}}

- kind: Issuer
  refused:
    - [ambient-credentials, "spec.acme.solvers[0].dns01.route53", {spec: {acme: {solvers: [{dns01: {route53: {}}}]}}}]
    - [ambient-credentials, "spec.acme.solvers[0].dns01.azureDNS", {spec: {acme: {solvers: [{dns01: {azureDNS: {}}}]}}}]
    - - ambient-credentials
      - spec.acme.solvers[1].dns01.cloudDNS
      - {spec: {acme: {solvers: [{}, {dns01: {cloudDNS: {serviceAccountSecretRef: {name: ""}}}}]}}}
    - [ambient-credentials, spec.vault.auth.aws, {spec: {vault: {auth: {aws: {role: a}}}}}]
    - - host-tokens
      - spec.vault.auth.kubernetes.serviceAccountRef
      - {spec: {vault: {auth: {kubernetes: {serviceAccountRef: {name: a}}}}}}
    - [webhook-solvers, "spec.acme.solvers[0].dns01.webhook", {spec: {acme: {solvers: [{dns01: {webhook: {}}}]}}}]
    - - solver-annotations
      - spec.acme.solvers[0].http01.ingress.ingressTemplate.metadata.annotations["a.io/auth-secret"]
      - {spec: {acme: {solvers: [{http01: {ingress: {ingressTemplate: {metadata: {annotations: {a.io/auth-secret: a}}}}}}]}}}
  accepted:
    - {spec: {acme: {solvers: [{dns01: {azureDNS: {clientID: a, clientSecretSecretRef: {name: a}}}}]}}}
    - {spec: {acme: {solvers: [{dns01: {cloudDNS: {serviceAccountSecretRef: {name: a}}}}]}}}
    - {spec: {acme: {solvers: [{http01: {ingress: {ingressTemplate: {metadata: {annotations: {a.io/ssl-redirect: a}}}}}}]}}}

- kind: ExternalSecret
  refused:
    - [cluster-stores, spec.secretStoreRef, {spec: {secretStoreRef: &cluster {kind: ClusterSecretStore, name: a}}}]
    - [cluster-stores, "spec.data[0].sourceRef.storeRef", {spec: {data: [{sourceRef: {storeRef: *cluster}}]}}]
    - [cluster-stores, "spec.dataFrom[0].sourceRef.storeRef", {spec: {dataFrom: [{sourceRef: {storeRef: *cluster}}]}}]
    - - host-generators
      - spec.dataFrom[0].sourceRef.generatorRef
      - {spec: {dataFrom: [{sourceRef: {generatorRef: {kind: ClusterGenerator, name: a}}}]}}
    - [manifests, spec.target.manifest, {spec: {target: {manifest: {apiVersion: v1, kind: Pod}}}}]
    - [merges, spec.target.creationPolicy, {spec: {target: {creationPolicy: CreateOrMerge}}}]
    - [token-secrets, spec.target.template.type, {spec: {target: {template: {type: kubernetes.io/service-account-token}}}}]
    - - templated-metadata
      - spec.target.template.templateFrom[0].target
      - {spec: {target: {template: {templateFrom: [{target: annotations}]}}}}
    - - markers
      - spec.target.template.metadata.labels["vcluster.loft.sh/namespace"]
      - {spec: {target: {template: {metadata: {labels: {vcluster.loft.sh/namespace: blog}}}}}}
    - - replicators
      - metadata.annotations["reflector.v1.k8s.emberstack.com/reflects"]
      - {metadata: {annotations: {reflector.v1.k8s.emberstack.com/reflects: prod/db}}}
  accepted:
    - {spec: {target: {creationPolicy: Owner, template: {type: kubernetes.io/tls, templateFrom: [{target: Data}]}}}}

- kind: PushSecret
  refused:
    - [cluster-stores, "spec.secretStoreRefs[1]", {spec: {secretStoreRefs: [{name: a}, *cluster]}}]
    - [host-generators, spec.selector.generatorRef, {spec: {selector: {generatorRef: {kind: STSSessionToken}}}}]

- kind: SecretStore
  refused:
    - [unknown-providers, spec.provider.newer, {spec: {provider: {newer: {}}}}]
    - [kubernetes-providers, spec.provider.kubernetes, {spec: {provider: {kubernetes: {}}}}]
    - [webhook-provider, spec.provider.webhook, {spec: {provider: {webhook: {}}}}]
    - [ambient-credentials, spec.provider.aws, {spec: {provider: {aws: {role: admin}}}}]
    - [ambient-credentials, spec.provider.aws, {spec: {provider: {aws: {auth: {jwt: {}}}}}}]
    - [ambient-credentials, spec.provider.gcpsm, {spec: {provider: {gcpsm: {auth: {}}}}}]
    - [ambient-credentials, spec.provider.volcengine, {spec: {provider: {volcengine: {}}}}]
    - [ambient-credentials, spec.provider.oracle, {spec: {provider: {oracle: {auth: {}, principalType: InstancePrincipal}}}}]
    - [ambient-credentials, spec.provider.azurekv, {spec: {provider: {azurekv: {authType: ManagedIdentity}}}}]
    - [ambient-credentials, spec.provider.azurekv, {spec: {provider: {azurekv: {authType: WorkloadIdentity}}}}]
    - [ambient-credentials, spec.provider.vault.auth.kubernetes, {spec: {provider: {vault: {auth: {kubernetes: {}}}}}}]
    - - ambient-credentials
      - spec.provider.vault.auth.iam
      - {spec: {provider: {vault: {auth: {iam: {jwt: {}, secretRef: {}}}}}}}
    - - host-tokens
      - spec.provider.aws.auth.jwt.serviceAccountRef
      - {spec: {provider: {aws: {auth: {jwt: {serviceAccountRef: {name: a}}}}}}}
  accepted:
    - {spec: {provider: {aws: {auth: {secretRef: {accessKeyIDSecretRef: {name: a}}}}}}}
    - {spec: {provider: {gcpsm: {auth: {secretRef: {secretAccessKeySecretRef: {name: a}}}}}}}
    - {spec: {provider: {azurekv: {authSecretRef: {clientId: {name: a}}}}}}
    - {spec: {provider: {oracle: {auth: {user: a}}}}}
    - {spec: {provider: {vault: {auth: {kubernetes: {secretRef: {name: a}}}}}}}

- kind: ServiceMonitor
  refused:
    - [host-files, "spec.endpoints[0].bearerTokenFile", {spec: {endpoints: [{bearerTokenFile: /token}]}}]
    - [host-files, "spec.endpoints[0].tlsConfig.caFile", {spec: {endpoints: [{tlsConfig: {caFile: /ca}}]}}]
    - [scrape-classes, spec.scrapeClass, {spec: {scrapeClass: mesh}}]
    - [proxies, "spec.endpoints[0].proxyUrl", {spec: {endpoints: [{proxyUrl: "http://proxy.example"}]}}]
    - [redirects, "spec.endpoints[0].followRedirects", {spec: {endpoints: [{followRedirects: true}]}}]
    - [addresses, &target "spec.endpoints[0].relabelings[0].targetLabel", {spec: {endpoints: [{relabelings: [{targetLabel: __address__}]}]}}]
    - [addresses, *target, {spec: {endpoints: [{relabelings: [{targetLabel: $1}]}]}}]
    - [other-series, *target, {spec: {endpoints: [{relabelings: [{targetLabel: namespace}]}]}}]
    - [label-maps, &step "spec.endpoints[0].relabelings[0]", {spec: {endpoints: [{relabelings: [{action: LabelMap}]}]}}]
    - [label-maps, *step, {spec: {endpoints: [{relabelings: [{action: labelmap, replacement: __$1}]}]}}]
    - [other-series, *step, {spec: {endpoints: [{relabelings: [{action: labelkeep, regex: a}]}]}}]
    - [other-series, *step, {spec: {endpoints: [{relabelings: [{action: labeldrop}]}]}}]
    - [other-series, *step, {spec: {endpoints: [{relabelings: [{action: labeldrop, regex: name.*}]}]}}]
    - [other-series, *step, {spec: {endpoints: [{relabelings: [{action: labeldrop, regex: a|namespace}]}]}}]
    - [other-series, *step, {spec: {endpoints: [{relabelings: [{action: labeldrop, regex: (name|a)space}]}]}}]
    - [other-series, *step, {spec: {endpoints: [{relabelings: [{action: labeldrop, regex: name(space)}]}]}}]
    - [other-series, *step, {spec: {endpoints: [{relabelings: [{action: labeldrop, regex: 'namespac\w'}]}]}}]
    - [label-maps, *step, {spec: {endpoints: [{relabelings: [{action: labelmap, replacement: "${1}_a"}]}]}}]
    - [other-series, "spec.endpoints[0].honorLabels", {spec: {endpoints: [{honorLabels: true}]}}]
    - [other-series, "spec.targetLabels[0]", {spec: {targetLabels: [namespace]}}]
  accepted:
    - spec:
        endpoints:
          - honorLabels: false
            bearerTokenFile: ""
            relabelings:
              - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
              - {targetLabel: __param_module, replacement: a}
              - {action: labelmap, regex: __meta_kubernetes_pod_label_(.+), replacement: label_$1}
            metricRelabelings:
              - {action: drop, sourceLabels: [__name__], regex: go_.*}
              - {action: labeldrop, regex: (id|pod_.*)}
              - {targetLabel: __name__, replacement: renamed}

- kind: PodMonitor
  refused:
    - - addresses
      - spec.podMetricsEndpoints[0].relabelings[0].targetLabel
      - {spec: {podMetricsEndpoints: [{relabelings: [{targetLabel: __address__}]}]}}
    - - other-series
      - spec.podMetricsEndpoints[0].metricRelabelings[0].targetLabel
      - {spec: {podMetricsEndpoints: [{metricRelabelings: [{targetLabel: namespace}]}]}}

- kind: PrometheusRule
  refused:
    - [queries, "spec.groups[0].rules", {spec: {groups: [{rules: [{record: up, expr: up}]}]}}]

- kind: Cluster
  refused:
    - [host-accounts, spec.serviceAccountName, {spec: {serviceAccountName: vc-a}}]
    - [host-accounts, spec.serviceAccountTemplate, {spec: {serviceAccountTemplate: {metadata: {annotations: {role: a}}}}}]
    - - host-tokens
      - spec.projectedVolumeTemplate.sources[0].serviceAccountToken
      - {spec: {projectedVolumeTemplate: {sources: [{serviceAccountToken: {}}]}}}
    - - ambient-credentials
      - spec.backup.barmanObjectStore.s3Credentials.inheritFromIAMRole
      - {spec: {backup: {barmanObjectStore: {s3Credentials: {inheritFromIAMRole: true}}}}}
    - [pod-patches, 'metadata.annotations["cnpg.io/podPatch"]', {metadata: {annotations: {cnpg.io/podPatch: "[]"}}}]
    - [plugins, spec.plugins, {spec: {plugins: [{name: a}]}}]
    - [backup-recovery, spec.bootstrap.recovery.backup, {spec: {bootstrap: {recovery: {backup: {name: a}}}}}]
    - - host-snapshots
      - spec.bootstrap.recovery.volumeSnapshots.storage.kind
      - {spec: {bootstrap: {recovery: {volumeSnapshots: {storage: {kind: Populator, name: a}}}}}}
    - [unnamed-replicas, spec.replica, {spec: {replica: {primary: one, source: two}}}]
    - [relabelings, spec.monitoring.podMonitorRelabelings, {spec: {monitoring: {podMonitorRelabelings: [{}]}}}]
    - - markers
      - spec.inheritedMetadata.labels["cnpg.io/cluster"]
      - {spec: {inheritedMetadata: {labels: {cnpg.io/cluster: other}}}}
  accepted:
    - {spec: {replica: {self: one, primary: one, source: two}, plugins: []}}
    - {spec: {backup: {barmanObjectStore: {s3Credentials: {inheritFromIAMRole: false}}}}}

- kind: Pooler
  refused:
    - [pooler-pods, spec.template.spec.volumes, {spec: {template: {spec: {volumes: []}}}}]
    - [pooler-pods, "spec.template.spec.containers[0].command", {spec: {template: {spec: {containers: [{command: [sh]}]}}}}]
    - [pooler-images, spec.pgbouncer.image, {spec: {pgbouncer: {image: mine}}}]
    - [pooler-images, spec.pgbouncer.imageCatalogRef, {spec: {pgbouncer: {imageCatalogRef: {kind: ImageCatalog}}}}]
    - [service-addresses, spec.serviceTemplate.spec.externalIPs, {spec: {serviceTemplate: {spec: {externalIPs: [192.0.2.1]}}}}]
  accepted:
    - {spec: {template: {spec: {containers: [{name: pgbouncer, resources: {}}]}}}}

- kind: ScheduledBackup
  refused:
    - [plugins, spec.pluginConfiguration, {spec: {pluginConfiguration: {name: a}}}]
