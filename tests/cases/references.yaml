- name: nginx annotations
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: web
      annotations: {nginx.ingress.kubernetes.io/auth-secret: kube-system/admin, nginx.ingress.kubernetes.io/custom-headers: headers}
  expect:
    references: [ConfigMap shop headers, Secret kube-system admin]
    object: {metadata: {annotations: {nginx.ingress.kubernetes.io/auth-secret: team-a/admin-x-kube-system-x-a}}}

- name: ALB reads keys in any case, and another tenant's host name is only a name
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: web
      annotations:
        alb.ingress.kubernetes.io/actions.split: '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"db-x-shop-x-b"},{"serviceName":"web-x-shop-x-a"}]}}'
        alb.ingress.kubernetes.io/auth-idp-oidc: '{"secretName":"oidc"}'
  expect:
    object:
      metadata:
        annotations:
          alb.ingress.kubernetes.io/actions.split: null
          alb.ingress.kubernetes.io/actions.split-x-shop-x-a: '{"forwardConfig":{"TargetGroups":[{"ServiceName":"db-x-shop-x-b-x-shop-x-a"},{"serviceName":"web-x-shop-x-a"}]},"type":"forward"}'
          alb.ingress.kubernetes.io/auth-idp-oidc: '{"secretName":"oidc-x-shop-x-a"}'

- name: an ALB action that cannot be read is refused
  object: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, annotations: {alb.ingress.kubernetes.io/actions.x: "{"}}}
  expect: {error: INVALID_FIELD, field: 'object.metadata.annotations["alb.ingress.kubernetes.io/actions.x"]'}

- name: a StorageClass cannot name Secrets by template
  object:
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast}
    parameters: {csi.storage.k8s.io/node-stage-secret-name: key, csi.storage.k8s.io/node-stage-secret-namespace: "${pvc.namespace}"}
  expect: {error: REFERENCE_NOT_PERMITTED}

- name: a claim over synced volumes gets the tenant's marker
  rules: &volumes {defaults: {sync: {persistentVolumes: toHost}}}
  object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, annotations: {volume.beta.kubernetes.io/storage-class: manual}}
    spec: {volumeName: disk, selector: {}}
  expect:
    object:
      metadata: {annotations: {volume.beta.kubernetes.io/storage-class: null}}
      spec:
        volumeName: vcluster-disk-x-team-a-x-a
        storageClassName: vcluster-manual-x-team-a-x-a
        selector: {matchLabels: {vcluster.loft.sh/managed-by: team-a-x-a}}

- name: a volume that the host provisioned stays the host's
  rules: *volumes
  object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast}}
  hostEdit: {spec: {volumeName: pvc-1}}
  edit: {spec: {volumeName: pvc-1}}
  expect: {findings: [], object: {spec: {volumeName: pvc-1, storageClassName: fast}}}

- name: a claim reads from another namespace only with a grant
  object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {dataSourceRef: {kind: PersistentVolumeClaim, namespace: bank, name: ledger}}
  expect: {error: REFERENCE_NOT_PERMITTED, field: object.spec.dataSourceRef}

- name: a backend in another namespace needs that namespace's grants
  withoutContext: true
  object: &route
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: web}
    spec: {rules: [{backendRefs: [{name: own}, {name: api, namespace: bank}]}]}
  expect: {action: Preview, needs: [ReferenceGrant bank]}

- name: with a grant it is renamed
  related:
    - &grant
      apiVersion: gateway.networking.k8s.io/v1beta1
      kind: ReferenceGrant
      metadata: {name: open, namespace: bank}
      spec: {from: &from [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop}], to: [{group: "", kind: Service}]}
  object: *route
  expect: {object: {spec: {rules: [{backendRefs: [{name: own-x-shop-x-a, namespace: null}, {name: api-x-bank-x-a, namespace: team-a}]}]}}}

- name: a grant for another name, or in another namespace, does not do
  related:
    - {<<: *grant, spec: {from: *from, to: [{group: "", kind: Service, name: other}]}}
    - {<<: *grant, metadata: {name: open, namespace: shop}}
  object: *route
  expect: {error: REFERENCE_NOT_PERMITTED, field: "object.spec.rules[0].backendRefs[1]"}

- name: a revoked grant cuts that backend off and leaves the others
  related: [*grant]
  relatedLater: []
  object: *route
  edit: {}
  expect:
    findings: [reference-not-permitted]
    object: {spec: {rules: [{backendRefs: [{name: own-x-shop-x-a}, {name: api-x-bank-x-a.not-permitted}]}]}}

- name: a route attaches only to the listeners that admit its namespace
  related:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: live}}}
    - &gateway
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: edge, namespace: infra}
      spec:
        listeners:
          - {name: admin, protocol: HTTPS}
          - {name: live, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {stage: live}}}}}
          - {name: raw, protocol: TCP, allowedRoutes: {namespaces: {from: All}}}
  object: {<<: *route, spec: {parentRefs: [{name: edge, namespace: infra}]}}
  expect: {object: {spec: {parentRefs: [{name: edge-x-infra-x-a, namespace: team-a, sectionName: live}]}}}

- name: and is refused where none does
  related: [*gateway]
  object: {<<: *route, spec: {parentRefs: [{name: edge, namespace: infra, sectionName: admin}]}}
  expect: {error: REFERENCE_NOT_PERMITTED, field: "object.spec.parentRefs[0]"}

- name: an ALB key that the host would refuse
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web, annotations: {alb.ingress.kubernetes.io/conditions.a-backend-with-a-name-that-is-far-too-long: "[]"}}
  expect: {error: INVALID_FIELD}

- name: URLs that an Ingress controller calls
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: web
      annotations:
        nginx.ingress.kubernetes.io/auth-url: http://me:pw@Auth.sso.svc.cluster.local.:4180/check?from=web.shop.svc
        nginx.ingress.kubernetes.io/mirror-target: https://shadow.shop.svc$request_uri
        nginx.ingress.kubernetes.io/auth-signin: https://auth.sso.svc/start
        haproxy-ingress.github.io/auth-url: https://example.com/a@auth.sso.svc
  expect:
    object:
      metadata:
        annotations:
          nginx.ingress.kubernetes.io/auth-url: http://me:pw@auth-x-sso-x-a.team-a.svc.cluster.local.:4180/check?from=web.shop.svc
          nginx.ingress.kubernetes.io/mirror-target: https://shadow-x-shop-x-a.team-a.svc$request_uri
          nginx.ingress.kubernetes.io/auth-signin: https://auth.sso.svc/start
          haproxy-ingress.github.io/auth-url: https://example.com/a@auth.sso.svc

- name: the API Service is a backend, and nothing to sync
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: api
      namespace: default
      annotations:
        nginx.ingress.kubernetes.io/default-backend: kubernetes
        alb.ingress.kubernetes.io/conditions.kubernetes: "[]"
        alb.ingress.kubernetes.io/actions.go: '{"forwardConfig":{"targetGroups":[{"serviceName":"kubernetes"}]}}'
    spec: {defaultBackend: {service: {name: kubernetes}}}
  expect:
    references: []
    object:
      metadata:
        annotations:
          nginx.ingress.kubernetes.io/default-backend: a
          alb.ingress.kubernetes.io/conditions.a: "[]"
          alb.ingress.kubernetes.io/actions.go-x-default-x-a: '{"forwardConfig":{"targetGroups":[{"serviceName":"a"}]}}'
      spec: {defaultBackend: {service: {name: a}}}

- name: and a route's
  object: {apiVersion: gateway.networking.k8s.io/v1, kind: TLSRoute, metadata: {name: api, namespace: default}, spec: {rules: [{backendRefs: [{name: kubernetes}]}]}}
  expect: {references: [], object: {spec: {rules: [{backendRefs: [{name: a}]}]}}}

- name: an Ingress's issuer, and ALB's control port
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: web
      annotations: {cert-manager.io/issuer: acme, cert-manager.io/cluster-issuer: shared, alb.ingress.kubernetes.io/target-control-port.web.80: "3000"}
  expect:
    references: [Issuer shop acme]
    object:
      metadata:
        annotations:
          cert-manager.io/issuer: acme-x-shop-x-a
          cert-manager.io/cluster-issuer: shared
          alb.ingress.kubernetes.io/target-control-port.web-x-shop-x-a.80: "3000"

- name: a Service may carry that port too
  object: {apiVersion: v1, kind: Service, metadata: {name: web, annotations: {alb.ingress.kubernetes.io/target-control-port.web.http: "3000"}}}
  expect: {object: {metadata: {annotations: {alb.ingress.kubernetes.io/target-control-port.web-x-shop-x-a.http: "3000"}}}}

- name: an external issuer of the whole cluster is the host's own
  object: &issued
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata:
      name: edge
      annotations: {cert-manager.io/issuer: pca, cert-manager.io/issuer-kind: AWSPCAClusterIssuer, cert-manager.io/issuer-group: awspca.cert-manager.io}
  expect: {references: [], object: {metadata: {annotations: {cert-manager.io/issuer: pca}}}}

- name: unless a rule covers it
  rules: {defaults: {resources: [{group: awspca.cert-manager.io, kind: AWSPCAClusterIssuer, scope: Cluster}]}}
  object: *issued
  expect: {object: {metadata: {annotations: {cert-manager.io/issuer: vcluster-pca-x-team-a-x-a}}}}
