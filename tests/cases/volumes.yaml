- name: a reserved volume stays reserved, and no uid crosses
  object: &reserved
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk, namespace: null}
    spec: {nfs: {path: /a}, claimRef: {namespace: shop, name: data, uid: claim-uid, resourceVersion: "3"}}
  expect: {references: [], object: {spec: {claimRef: {namespace: team-a, name: data-x-shop-x-a, uid: null, resourceVersion: null}}}}

- name: clearing the claim frees the volume
  object: *reserved
  hostEdit: &released {spec: {claimRef: &hosts {namespace: team-a, name: data-x-shop-x-a, uid: host-claim}}, status: {phase: Released}}
  edit: {spec: {claimRef: null}}
  expect: {findings: [], object: {spec: {claimRef: null}}}

- {name: and is not undone on its way, toVirtual: true, object: *reserved, hostEdit: *released, edit: {spec: {claimRef: null}}, expect: {action: None}}

- name: clearing only its uid offers the volume to a new claim of that name
  object: *reserved
  hostEdit: *released
  edit: {spec: {claimRef: {uid: null}}}
  expect: {object: {spec: {claimRef: {name: data-x-shop-x-a, uid: null}}}}

- name: the host's binding comes back, with the virtual claim's uid
  toVirtual: true
  related: &claims [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop, uid: claim-uid}}]
  object: &free {<<: *reserved, spec: {nfs: {path: /a}}}
  hostEdit: &bound {spec: {claimRef: *hosts}, status: {phase: Bound}}
  expect: {object: {spec: {claimRef: {namespace: shop, name: data, uid: claim-uid}}, status: {phase: Bound}}}

- name: and is not written again
  object: *free
  hostEdit: *bound
  edit: {spec: {claimRef: {namespace: shop, name: data, uid: claim-uid}}}
  expect: {findings: [], bodies: [{spec: null}]}

- name: nor taken from the claim that has it
  object: *free
  hostEdit: *bound
  edit: {spec: {claimRef: {namespace: shop, name: other}}}
  expect: {findings: [immutable-field], object: {spec: {claimRef: *hosts}}}

- name: a released volume is not given to a later claim of the same name
  toVirtual: true
  related: *claims
  object: *free
  hostEdit: *released
  expect: {object: {spec: {claimRef: {name: data, uid: host-claim}}}}

- name: a claim of the host's own is not shown
  toVirtual: true
  object: *free
  hostEdit: {spec: {claimRef: {<<: *hosts, namespace: other}}, status: {phase: Bound}}
  expect: {object: {spec: {claimRef: null}}}

- {name: a volume that the host frees is free, toVirtual: true, object: *reserved, hostEdit: {spec: {claimRef: null}}, expect: {object: {spec: {claimRef: null}}}}

- name: a volume gets its first node affinity
  object: *free
  edit: {spec: &pinned {nodeAffinity: {required: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [one]}]}]}}}}
  expect: {findings: [], object: {spec: *pinned}}

- name: but no second
  object: {<<: *free, spec: *pinned}
  edit: {spec: {nodeAffinity: {required: {nodeSelectorTerms: []}}}}
  expect: {findings: [immutable-field], object: {spec: *pinned}}

- name: a virtual binder that misses the host's volume has the last word
  toVirtual: true
  object: &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {}}
  hostEdit: &provisioned {spec: {volumeName: pvc-1}, status: {phase: Bound}}
  edit: {spec: {volumeName: pvc-1}, status: {phase: Lost}}
  expect: {action: None, findings: [virtual-binder]}

- name: a claim that the host lost and found is bound again
  toVirtual: true
  object: *claim
  hostEdit: *provisioned
  edit:
    metadata: {managedFields: [{manager: vtranslate, fieldsV1: {"f:status": {"f:phase": {}}}}]}
    spec: {volumeName: pvc-1}
    status: {phase: Lost}
  expect: {findings: [], object: {status: {phase: Bound}}}

- name: what a virtual binder has bound stays bound while the host catches up
  toVirtual: true
  object: *claim
  hostEdit: {status: {phase: Pending}}
  edit:
    metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes", pv.kubernetes.io/bound-by-controller: "yes"}}
    spec: {volumeName: disk}
    status: {phase: Bound}
  expect: {action: None}
