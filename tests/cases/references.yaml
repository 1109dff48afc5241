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
