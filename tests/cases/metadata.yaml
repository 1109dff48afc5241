- name: a tenant cannot forge markers or bookkeeping
  object:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      finalizers: [example.com/hold]
      labels: {vcluster.loft.sh/managed-by: b, vcluster.loft.sh/ns-label-a-x-1: forged}
      annotations: {vtranslate/other: x, vcluster.loft.sh/object-name: other, vcluster.loft.sh/token-x: x, kept: "1"}
  expect:
    object:
      metadata:
        finalizers: null
        labels: {vcluster.loft.sh/managed-by: a, vcluster.loft.sh/label-a-x-e5f1b28ab2: b, vcluster.loft.sh/ns-label-a-x-1: null}
        annotations:
          vtranslate/other: null
          vcluster.loft.sh/token-x: null
          vcluster.loft.sh/object-name: settings
          vcluster.loft.sh/managed-annotations: kept

- name: the tenant's removals go, and the host's additions and rewrites stay
  object: &map
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, labels: {gone: "1", same: "1"}, annotations: {gone: "1", same: "1", changed: "1"}}
  hostEdit: {metadata: {labels: {same: host, added: host}, annotations: {same: host, changed: host, added: host}}}
  edit: {metadata: {labels: {gone: null}, annotations: {gone: null, changed: "2"}}}
  expect:
    object:
      metadata:
        labels: {gone: null, same: host, added: host}
        annotations: {gone: null, same: host, changed: "2", added: host, vcluster.loft.sh/managed-annotations: "changed\nsame"}

- name: markers are put back
  object: *map
  hostEdit: {metadata: {labels: {vcluster.loft.sh/managed-by: null, vcluster.loft.sh/namespace: blog}}}
  expect: {object: {metadata: {labels: {vcluster.loft.sh/managed-by: a, vcluster.loft.sh/namespace: shop}}}}

- name: another tenant's marker is not
  object: *map
  hostEdit: {metadata: {labels: {vcluster.loft.sh/managed-by: b}}}
  expect: {error: NOT_OURS, field: current.metadata}

- name: a key that becomes the host's keeps its value there
  earlierRules: {}
  rules: {defaults: {annotations: {exclude: ["go*"]}, labels: {fromHost: [gone]}}}
  object: *map
  edit: {}
  expect: {object: {metadata: {labels: {gone: "1"}, annotations: {gone: "1"}}}}

- name: isolating a key of an existing copy is refused
  earlierRules: {}
  rules: {defaults: {labels: {isolate: [same]}}}
  object: *map
  edit: {}
  expect: {error: ISOLATION_CHANGED}

- name: so is ending the isolation of a key that only a selector has
  earlierRules: {}
  rules: {defaults: {labels: {isolate: []}}}
  object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app.kubernetes.io/name: web}}}
  edit: {}
  expect: {error: ISOLATION_CHANGED}

- name: with relabel the old spelling goes
  earlierRules: {}
  rules: &relabel {defaults: {labels: {isolate: [same], relabel: true}}}
  object: *map
  edit: {}
  expect: {object: {metadata: {labels: {same: null, vcluster.loft.sh/label-a-x-0967115f28: "1"}}}}

# A copy without our annotation is one that vcluster made.

- name: adoption is refused under other isolation
  earlierRules: {}
  rules: {defaults: {labels: {isolate: [same]}}}
  object: *map
  hostEdit: &vclusters {metadata: {annotations: {vtranslate/applied: null}}}
  expect: {error: ISOLATION_CHANGED}

- name: adoption with relabel
  earlierRules: {}
  rules: *relabel
  object: *map
  hostEdit: *vclusters
  expect: {object: {metadata: {labels: {same: null, vcluster.loft.sh/label-a-x-0967115f28: "1"}}}}

- name: adoption removes listed annotations, and leaves to the host those that vcluster mirrored
  object: *map
  hostEdit: {metadata: {annotations: {vtranslate/applied: null, elb: "7"}}}
  edit: {metadata: {annotations: {gone: null, elb: "7"}}}
  expect: {object: {metadata: {annotations: {gone: null, elb: "7", vcluster.loft.sh/managed-annotations: "changed\nsame"}}}}

- name: adoption of a pod removes the labels that it lists
  object: {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {release: "1", kept: "1"}}, spec: {containers: [{name: app}]}}
  hostEdit: {metadata: {labels: {added: host}, annotations: {vtranslate/applied: null}}}
  edit: {metadata: {labels: {release: null}}}
  expect: {object: {metadata: {labels: {vcluster.loft.sh/label-a-x-a4d451ec23: null, kept: "1", added: host}}}}

# These ledgers were worked out from src/reconcile/ledger/README.md. They must be understood for ever: otherwise the copy would be adopted
# afresh, and the host's rewrites would be undone.
- name: a stored ledger of format 1
  object:
    apiVersion: v1
    kind: Service
    metadata: {name: web, labels: {app.kubernetes.io/name: web}, annotations: {team: one}}
    spec: {ports: [{port: 80}], publishNotReadyAddresses: true, selector: {app: web}}
  hostEdit:
    metadata:
      annotations:
        team: host
        vtranslate/applied: "1:AQIJ9MyYgyTPupTOHpH1PBiHAAAAAAAAIs0YDx1SVbZ18XHQR7jH+8mqHIT9BfoIuRDHRaicvlTPR2xGziJ5eHzxqvychQxO6tu54tQG951Ju/z36vsEzydjhG7bVCTw"
    spec: {ports: [{port: 81}]}
  expect: {action: None}

- name: a stored ledger of format 1, of a pod
  object:
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      activeDeadlineSeconds: 60
      nodeSelector: {zone: a}
      schedulingGates: [{name: mine}]
      tolerations: [{key: gpu, operator: Exists}]
      containers: [{name: app, image: "web:1", resources: {limits: {cpu: "1"}}}]
  hostEdit:
    metadata:
      annotations:
        vtranslate/applied: "1:IzLaWGDDe5xS4xw+dau77V3nyHzwZJVje0eXduLRmBKgBTi26j9m/rDk9EOfa7Uj+2mfMNRwtMfze3tA/xuQSbVgS6HHllk0/2tYaDHE2nPPLsnM"
    spec: {tolerations: null, containers: [{name: app, image: mirrored}]}
  expect: {action: None}

- name: an object that another controller syncs is skipped
  object: {apiVersion: v1, kind: Secret, metadata: {name: tls, labels: {vcluster.loft.sh/controlled-by: other}}}
  expect: {action: Skip}

- name: a name is required
  object: {apiVersion: v1, kind: Secret, metadata: {generateName: tls-}}
  expect: {error: INVALID_FIELD, field: object.metadata.name}

- name: a label's value is a string
  object: {apiVersion: v1, kind: Secret, metadata: {name: tls, labels: {example.com/size: 1}}}
  expect: {error: INVALID_FIELD, field: 'object.metadata.labels["example.com/size"]'}

- name: a name is one segment of a URL
  object: {apiVersion: v1, kind: Secret, metadata: {name: ../tls}}
  expect: {error: INVALID_FIELD, field: object.metadata.name}

- name: handing an isolated key to the host is a change of isolation
  earlierRules: {}
  rules: {defaults: {labels: {fromHost: [app.kubernetes.io/name]}}}
  object: {apiVersion: v1, kind: Secret, metadata: {name: tls, labels: {app.kubernetes.io/name: web}}}
  edit: {}
  expect: {error: ISOLATION_CHANGED}

- name: an empty list is no empty selector
  object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: []}}
  expect: {error: INVALID_FIELD, field: object.spec.selector}
