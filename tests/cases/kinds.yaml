# Every synced kind: `object` is valid for an API server, and so is `edit`. tests/cluster/kinds.rs also runs these
# against real ones, and the property tests plant unknown fields in them.

- name: Pod
  object:
    apiVersion: v1
    kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec:
      subdomain: peers
      containers: [{name: app, image: "web:1", envFrom: [{secretRef: {name: login}}]}]
      volumes: [{name: id, projected: {sources: [{serviceAccountToken: {path: token}}]}}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {tier: db}}, mismatchLabelKeys: [app]}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [app]}
  edit: {metadata: {labels: {app: null, canary: "1"}}, spec: {activeDeadlineSeconds: 60}}
  expect:
    writes: [Host Patch Pod]
    references: [Secret shop login]
    object:
      metadata: {name: web-x-shop-x-a, namespace: team-a, labels: {app: null, canary: "1"}}
      spec: {activeDeadlineSeconds: 60, containers: [{envFrom: [{secretRef: {name: login-x-shop-x-a}}]}]}

- name: Service
  object:
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {type: NodePort, selector: {app: web}, ports: [{name: http, port: 80}]}
  edit: {spec: {type: LoadBalancer, externalTrafficPolicy: Local, selector: {app: null, tier: web}}}
  expect:
    object:
      spec:
        type: LoadBalancer
        selector: {app: null, tier: web, vcluster.loft.sh/managed-by: a, vcluster.loft.sh/namespace: shop}

- name: Endpoints
  related: &manual [{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {ports: [{port: 1}]}}]
  object:
    apiVersion: v1
    kind: Endpoints
    metadata: {name: db}
    subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 5432}]}]
  edit:
    subsets: [{addresses: [{ip: 192.0.2.2, targetRef: {kind: Pod, namespace: data, name: db, uid: x}}], ports: [{port: 1}]}]
  expect:
    object: {subsets: [{addresses: [{targetRef: {name: db-x-data-x-a, namespace: team-a, uid: null}}]}]}

- name: EndpointSlice
  related: *manual
  object:
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: db-1, labels: {kubernetes.io/service-name: db}}
    addressType: IPv4
    endpoints: [{addresses: [192.0.2.1]}]
    ports: [{port: 5432}]
  edit: {ports: [{port: 6432}]}
  expect:
    object: {metadata: {labels: {kubernetes.io/service-name: db-x-shop-x-a}}, ports: [{port: 6432}]}

- name: ConfigMap
  object: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {old: "1", kept: "2"}}
  edit: {data: {old: null, new: "3"}, binaryData: {blob: AAE=}}
  expect: {object: {data: {old: null, kept: "2", new: "3"}, binaryData: {blob: AAE=}}}

- name: Secret
  object:
    apiVersion: v1
    kind: Secret
    metadata: {name: robot, annotations: {kubernetes.io/service-account.name: robot}}
    type: kubernetes.io/service-account-token
    data: {note: b25l}
  edit: {data: {note: dHdv}}
  expect: {object: {type: Opaque, data: {note: dHdv}}}

- name: ServiceAccount
  object: {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}, imagePullSecrets: [{name: pull}]}
  edit: {metadata: {annotations: {role: reader}}, secrets: [{name: other}]}
  expect:
    object: {metadata: {annotations: {role: reader}}, secrets: null, imagePullSecrets: null, automountServiceAccountToken: false}

- name: PersistentVolumeClaim
  object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
      dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}
  edit: {spec: {storageClassName: fast}}
  expect: {findings: [], object: {spec: {storageClassName: fast, dataSource: {name: monday-x-shop-x-a}}}}

- name: PersistentVolume
  object:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk, namespace: null}
    spec:
      accessModes: [ReadWriteOnce]
      capacity: {storage: 1Gi}
      storageClassName: manual
      claimRef: {namespace: shop, name: data}
      csi: {driver: csi.example.com, volumeHandle: one, nodeStageSecretRef: {namespace: shop, name: key}}
  edit: {spec: {capacity: {storage: 2Gi}}}
  expect:
    object:
      metadata: {name: vcluster-disk-x-team-a-x-a, namespace: null, labels: {vcluster.loft.sh/managed-by: team-a-x-a}}
      spec:
        capacity: {storage: 2Gi}
        claimRef: {namespace: team-a, name: data-x-shop-x-a}
        storageClassName: vcluster-manual-x-team-a-x-a
        csi: {nodeStageSecretRef: {namespace: team-a, name: key-x-shop-x-a}}

- name: StorageClass
  object:
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast, namespace: null, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
    provisioner: csi.example.com
    parameters: {csi.storage.k8s.io/provisioner-secret-name: key, csi.storage.k8s.io/provisioner-secret-namespace: vault}
  edit: {allowVolumeExpansion: true}
  expect:
    object:
      metadata: {annotations: {storageclass.kubernetes.io/is-default-class: null}}
      allowVolumeExpansion: true
      parameters:
        csi.storage.k8s.io/provisioner-secret-name: key-x-vault-x-a
        csi.storage.k8s.io/provisioner-secret-namespace: team-a

- name: PriorityClass
  object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high, namespace: null}, value: 0, globalDefault: true}
  edit: {description: urgent}
  expect: {object: {description: urgent, globalDefault: null}}

- name: Ingress
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web}
    spec: {defaultBackend: {service: {name: web, port: {number: 80}}}, tls: [{secretName: old}]}
  edit: {spec: {tls: [{secretName: new}]}}
  expect:
    object: {spec: {defaultBackend: {service: {name: web-x-shop-x-a}}, tls: [{secretName: new-x-shop-x-a}]}}

- name: NetworkPolicy
  object:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: closed}
    spec: {podSelector: {}, ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]}
  edit: {spec: {ingress: [{from: [{namespaceSelector: {}}, {ipBlock: {cidr: 192.0.2.0/24}}]}]}}
  expect:
    object:
      spec:
        podSelector: {matchLabels: {vcluster.loft.sh/namespace: shop}}
        ingress:
          - from:
              - {namespaceSelector: null, podSelector: {matchLabels: {vcluster.loft.sh/managed-by: a, vcluster.loft.sh/namespace: null}}}
              - {podSelector: null}

- name: PodDisruptionBudget
  object:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web}
    spec: {selector: {matchLabels: {app: web}}, maxUnavailable: 1}
  edit: {spec: {maxUnavailable: null, minAvailable: 2, unhealthyPodEvictionPolicy: AlwaysAllow}}
  expect: {object: {spec: {minAvailable: 2, maxUnavailable: null, unhealthyPodEvictionPolicy: AlwaysAllow}}}

- name: ResourceClaim
  object:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
    metadata: {name: gpu}
    spec: {devices: {requests: [{name: one, exactly: {deviceClassName: gpu.example.com}}]}}
  edit: {metadata: {labels: {job: train}}}
  expect: {object: {metadata: {name: v4fmbw80ohkkpg, labels: {job: train}}}}

- name: ResourceClaimTemplate
  object:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec:
      metadata: {labels: {vcluster.loft.sh/managed-by: b}, annotations: {vcluster.loft.sh/object-name: other}}
      spec: {devices: {requests: [{name: one, exactly: {deviceClassName: gpu.example.com}}]}}
  edit: {metadata: {labels: {job: train}}}
  expect:
    object: {spec: {metadata: {labels: {vcluster.loft.sh/managed-by: null}, annotations: {vcluster.loft.sh/object-name: null}}}}

# The kinds below are custom resources, which a bare API server does not serve.

- name: VolumeSnapshot
  object:
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    metadata: {name: monday}
    spec: {source: {persistentVolumeClaimName: data}}
  edit: {spec: {volumeSnapshotClassName: cheap}}
  expect: {object: {spec: {source: {persistentVolumeClaimName: data-x-shop-x-a}, volumeSnapshotClassName: cheap}}}

- name: Gateway
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {name: edge}
    spec: {gatewayClassName: shared, listeners: [{name: http, port: 80, protocol: HTTP}]}
  edit:
    spec:
      infrastructure: {labels: {vcluster.loft.sh/managed-by: b}}
      listeners:
        - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}, allowedRoutes: {namespaces: {from: Selector, selector: {}}}}
  expect:
    references: [Secret shop tls]
    object:
      spec:
        infrastructure: {labels: {vcluster.loft.sh/managed-by: null}}
        listeners: [{tls: {certificateRefs: [{name: tls-x-shop-x-a}]}, allowedRoutes: {namespaces: {from: Same, selector: null}}}]

- name: HTTPRoute
  object: &route
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: web}
    spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: old, port: 80}]}]}
  edit: &route_edit
    spec: {rules: [{backendRefs: [{name: new, port: 80, filters: [{type: RequestMirror, requestMirror: {backendRef: {name: spy}}}]}]}]}
  expect: &route_expect
    object:
      spec:
        parentRefs: [{name: edge-x-shop-x-a}]
        rules: [{backendRefs: [{name: new-x-shop-x-a, filters: [{requestMirror: {backendRef: {name: spy-x-shop-x-a}}}]}]}]
- {name: GRPCRoute, object: {<<: *route, kind: GRPCRoute}, edit: *route_edit, expect: *route_expect}
- {name: TLSRoute, object: {<<: *route, kind: TLSRoute}, edit: *route_edit, expect: *route_expect}
- {name: TCPRoute, object: {<<: *route, kind: TCPRoute}, edit: *route_edit, expect: *route_expect}
- {name: UDPRoute, object: {<<: *route, kind: UDPRoute}, edit: *route_edit, expect: *route_expect}

- name: BackendTLSPolicy
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: BackendTLSPolicy
    metadata: {name: web}
    spec: {targetRefs: [{group: "", kind: Service, name: web}], validation: {hostname: web.example.com}}
  edit: {spec: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}
  expect: {references: [ConfigMap shop ca, Service shop web], object: {spec: {validation: {caCertificateRefs: [{name: ca-x-shop-x-a}]}}}}

- name: ReferenceGrant
  object:
    apiVersion: gateway.networking.k8s.io/v1beta1
    kind: ReferenceGrant
    metadata: {name: open}
    spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: blog}], to: [{group: "", kind: Service}]}
  edit: {spec: {to: [{group: "", kind: Service, name: web}]}}
  expect: {object: {spec: {from: [{namespace: team-a}], to: [{name: web-x-shop-x-a}]}}}
