- name: a Certificate names the tenant's Secrets and Issuer
  rules: &preset {defaults: {presets: [cert-manager]}}
  object: &certificate
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: web}
    spec: {secretName: tls, issuerRef: {name: ca}, dnsNames: [web.shop.svc]}
  expect:
    object: {spec: {secretName: tls-x-shop-x-a, issuerRef: {name: ca-x-shop-x-a}, dnsNames: [web.shop.svc], secretTemplate: null}}

- name: a ClusterIssuer stays usable
  rules: *preset
  object: {<<: *certificate, spec: {issuerRef: {name: acme, kind: ClusterIssuer}}}
  expect: {object: {spec: {issuerRef: {name: acme}}}}

- name: so does an external one
  rules: *preset
  object: {<<: *certificate, spec: {issuerRef: {name: pca, kind: AWSPCAClusterIssuer, group: awspca.cert-manager.io}}}
  expect: {object: {spec: {issuerRef: {name: pca}}}}

- name: an external issuer of the host's namespace does not
  rules: *preset
  object: &external {<<: *certificate, spec: {issuerRef: {name: pca, kind: AWSPCAIssuer, group: awspca.cert-manager.io}}}
  expect: {error: REFERENCE_NOT_PERMITTED, field: object.spec.issuerRef.kind}

- name: unless the operator describes and allows it
  rules:
    defaults:
      presets: [cert-manager]
      resources:
        - group: cert-manager.io
          kind: Certificate
          references: [{path: spec.issuerRef, namePath: name, kindPath: kind, group: awspca.cert-manager.io, kind: AWSPCAIssuer}]
          allow: [{name: external-issuers, when: "value == 'AWSPCAIssuer'"}]
  object: *external
  expect: {object: {spec: {issuerRef: {name: pca-x-shop-x-a}}}}

- name: a Secret's template cannot forge a marker
  rules: *preset
  object: &forging {<<: *certificate, spec: {secretTemplate: {annotations: {vcluster.loft.sh/object-namespace: blog}}}}
  expect: &forged {error: REFERENCE_NOT_PERMITTED, field: 'object.spec.secretTemplate.annotations["vcluster.loft.sh/object-namespace"]'}

- name: nor in an update
  rules: *preset
  object: *certificate
  edit: {spec: {secretTemplate: {annotations: {vcluster.loft.sh/object-namespace: blog}}}}
  expect: *forged

- name: nor call a replicator
  rules: *preset
  object: {<<: *certificate, spec: {secretTemplate: {annotations: {replicator.v1.mittwald.de/replicate-from: prod/tls}}}}
  expect: {error: REFERENCE_NOT_PERMITTED}

- name: nor by way of an Ingress
  rules: *preset
  object: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, annotations: {cert-manager.io/secret-template: "{}"}}}
  expect: {error: REFERENCE_NOT_PERMITTED, field: 'object.metadata.annotations["cert-manager.io/secret-template"]'}

- name: its other keys follow the rules for labels and annotations
  rules: {defaults: {presets: [cert-manager], annotations: {exclude: [secret]}}}
  object: {<<: *certificate, spec: {secretTemplate: {labels: {team: a, release: b}, annotations: {note: c, secret: d}}}}
  expect: {object: {spec: {secretTemplate: {labels: {team: a, release: null}, annotations: {note: c, secret: null}}}}}

- name: an operator's lists add to the preset's, and a field that both name is renamed once
  rules: &added
    defaults:
      presets: [cert-manager]
      resources:
        - group: cert-manager.io
          kind: Certificate
          references: [{path: spec, namePath: secretName, kind: Secret}]
          refuse: [{name: authorities, paths: [spec.isCA], reason: ask for a leaf}]
          patches: [{path: spec.duration, default: 24h}]
  object: *certificate
  expect: {object: {spec: {secretName: tls-x-shop-x-a, issuerRef: {name: ca-x-shop-x-a}, duration: 24h}}}

- name: a default gives way to the tenant's value, and false says nothing to refuse
  rules: *added
  object: {<<: *certificate, spec: {duration: 1h, isCA: false}}
  expect: {object: {spec: {duration: 1h}}}

- name: the operator's refusal holds
  rules: *added
  object: {<<: *certificate, spec: {isCA: true}}
  expect: {error: REFERENCE_NOT_PERMITTED, field: object.spec.isCA}

- name: and so does the preset's
  rules: *added
  object: *forging
  expect: *forged

- name: even for a tenant whose entry takes the preset away, while the operator's entry still syncs the kind
  rules: &taken
    defaults:
      presets: [cert-manager]
      resources: [{group: cert-manager.io, kind: Certificate, patches: [{path: spec.duration, set: 24h}]}]
    tenants: [{match: {namespace: team-a}, presets: null}]
  object: *forging
  expect: *forged

- name: the preset's other kinds do go
  rules: *taken
  object: &issuer {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}, spec: {selfSigned: {}}}
  expect: {error: UNKNOWN_KIND}

- name: a condition that fails refuses the object
  rules: {defaults: {resources: [{group: cert-manager.io, kind: Issuer, refuse: [{name: odd, paths: [spec], when: value, reason: none}]}]}}
  object: *issuer
  expect: {error: RULE_FAILED, field: object.spec}

- name: a self-signed Issuer crosses as it is
  rules: *preset
  object: *issuer
  expect: {object: {spec: {selfSigned: {}, acme: null}}}

- name: solver pods are placed as the tenant's pods are
  rules:
    reservedTaints: [dedicated]
    defaults: {presets: [cert-manager], pods: {nodeSelector: {pool: a}, tolerations: ["dedicated=a:NoSchedule"]}}
  object:
    <<: *issuer
    spec:
      acme:
        solvers:
          - http01: {ingress: {name: web}}
          - http01:
              gatewayHTTPRoute:
                parentRefs: [{name: edge, namespace: infra}]
                podTemplate:
                  spec: {serviceAccountName: vc-a, nodeSelector: {pool: b}, tolerations: [{key: dedicated, operator: Exists}]}
          - dns01: {route53: {secretAccessKeySecretRef: {name: aws}}}
  expect:
    findings: [reserved-taint]
    object:
      spec:
        acme:
          solvers:
            - http01:
                gatewayHTTPRoute: null
                ingress: {name: web-x-shop-x-a, podTemplate: {spec: &placed {nodeSelector: {pool: a}, tolerations: [{value: a}]}}}
            - http01:
                gatewayHTTPRoute:
                  parentRefs: [{name: edge-x-infra-x-a, namespace: team-a}]
                  podTemplate: {spec: {<<: *placed, serviceAccountName: vc-workload-a}}
            - {http01: null, dns01: {route53: {secretAccessKeySecretRef: {name: aws-x-shop-x-a}}}}

- name: an error in a part names the tenant's field
  rules: {reservedTaints: [dedicated], defaults: {presets: [cert-manager]}}
  object: {<<: *issuer, spec: {acme: {solvers: [{http01: {ingress: {podTemplate: {spec: {tolerations: [{key: 1}]}}}}}]}}}
  expect: {error: INVALID_FIELD, field: "object.spec.acme.solvers[0].http01.ingress.podTemplate.spec.tolerations[0].key"}
