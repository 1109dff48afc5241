- name: a database's pods carry the markers, and its certificate has the tenant's names
  rules: &preset {defaults: {presets: [cloudnative-pg]}}
  object: &cluster
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {name: db}
    spec: {instances: 3, storage: {size: 1Gi, storageClass: fast}, bootstrap: {initdb: {secret: {name: login}}}}
  expect:
    object:
      spec:
        affinity: null
        storage: {storageClass: fast}
        bootstrap: {initdb: {secret: {name: login-x-shop-x-a}}}
        inheritedMetadata: &marked {labels: {vcluster.loft.sh/managed-by: a, vcluster.loft.sh/namespace: shop}}
        certificates:
          serverAltDNSNames: [db-rw, db-rw.shop, db-rw.shop.svc, db-ro, db-ro.shop, db-ro.shop.svc, db-r, db-r.shop, db-r.shop.svc]

- name: the host refuses more names beside the tenant's own certificate
  rules: *preset
  object: {<<: *cluster, spec: {certificates: {serverTLSSecret: tls}}}
  expect: {object: {spec: {certificates: {serverTLSSecret: tls-x-shop-x-a, serverAltDNSNames: null}}}}

- name: the rules for pods hold for a database's
  rules: &placed
    reservedTaints: [dedicated]
    defaults:
      presets: [cloudnative-pg]
      pods:
        nodeSelector: {pool: a}
        tolerations: ["dedicated=a:NoSchedule"]
        images: {ghcr.io/*: mirror.example/*}
        priorityClassName: tenants
  object:
    <<: *cluster
    spec:
      imageName: ghcr.io/postgresql:18
      priorityClassName: system-node-critical
      affinity:
        nodeSelector: {pool: b, disk: ssd}
        tolerations: [{key: dedicated, value: b}, {key: spot}]
        additionalPodAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}, namespaceSelector: {}, topologyKey: zone}]
  expect:
    findings: [reserved-taint]
    object:
      spec:
        imageName: mirror.example/postgresql:18
        priorityClassName: tenants
        affinity:
          nodeSelector: {pool: a, disk: ssd}
          tolerations: [{key: spot}, {key: dedicated, value: a}]
          additionalPodAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {labelSelector: {matchLabels: {vcluster.loft.sh/managed-by: a}}, namespaceSelector: null}

- name: also where it says nothing of them
  rules: *placed
  object: *cluster
  expect: {object: {spec: {priorityClassName: tenants, affinity: {nodeSelector: {pool: a}, tolerations: [{value: a}]}}}}

- name: and for a pooler's
  rules: *placed
  object: {<<: *cluster, kind: Pooler, spec: {cluster: {name: db}}}
  expect:
    object:
      spec:
        cluster: {name: db-x-shop-x-a}
        template: {metadata: *marked, spec: {containers: [], nodeSelector: {pool: a}, tolerations: [{value: a}]}}

- name: a catalog is no way round the images
  rules: *placed
  object: {<<: *cluster, kind: ImageCatalog, spec: {images: [{major: 18, image: "ghcr.io/postgresql:18"}]}}
  expect: {object: {spec: {images: [{image: "mirror.example/postgresql:18"}]}}}

- name: the host's catalog stays usable
  rules: *preset
  object: {<<: *cluster, spec: {imageCatalogRef: {kind: ClusterImageCatalog, name: standard}}}
  expect: {object: {spec: {imageCatalogRef: {name: standard}}}}

- name: a database is no way out of a sandbox
  rules: {defaults: {presets: [cloudnative-pg], pods: {runtimeClassName: gvisor}}}
  object: *cluster
  expect: {error: REFERENCE_NOT_PERMITTED, field: object.spec}

- name: a claim's template is filled from the tenant's snapshot
  rules: *preset
  object:
    <<: *cluster
    spec: {storage: {pvcTemplate: {dataSource: {apiGroup: "", kind: PersistentVolumeClaim, name: old}}}}
  expect: {object: {spec: {storage: {pvcTemplate: {dataSource: {name: old-x-shop-x-a}}}}}}

- name: the host's defaults are no change
  rules: *preset
  object: *cluster
  hostEdit: {spec: {imageName: "postgresql:18", affinity: {podAntiAffinityType: preferred}, bootstrap: {initdb: {owner: app}}}}
  expect: {action: None}
