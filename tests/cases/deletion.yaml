- name: our copy goes with its object
  gone: true
  object: &secret {apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {key: b25l}}
  expect: {writes: [Host Delete Secret], bodies: [{preconditions: {uid: host-uid}}]}

- name: a host object whose annotations give another name stays
  gone: true
  object: *secret
  hostEdit: {metadata: {annotations: {vcluster.loft.sh/object-name: other}}}
  expect: {action: Skip}

- name: so does one of another host namespace
  gone: true
  object: *secret
  hostEdit: {metadata: {namespace: team-b}}
  expect: {action: Skip}

- name: and one that a host's operator made from our copy of another kind, with that copy's annotations
  gone: true
  object: *secret
  hostEdit: {metadata: {annotations: {vcluster.loft.sh/object-kind: "example.com/v1, Kind=Secret"}}}
  expect: {action: Skip}

- name: or with only some of them
  gone: true
  object: *secret
  hostEdit: &made_by_an_operator
    metadata:
      annotations: {vcluster.loft.sh/object-kind: null}
      ownerReferences: [{apiVersion: example.com/v1, kind: Vault, name: tls-x-shop-x-a, uid: other}]
  expect: {action: Skip}

- {name: which is not updated either, object: *secret, hostEdit: *made_by_an_operator, expect: {error: NOT_OURS}}

- name: and one that was replicated from another host namespace
  gone: true
  object: *secret
  hostEdit: {metadata: {annotations: {vcluster.loft.sh/object-host-namespace: team-b}}}
  expect: {action: Skip}

- name: and a copy that a host's controller has taken over
  gone: true
  object: *secret
  hostEdit: &taken_over {metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: other, controller: true}]}}
  expect: {action: Skip}

- {name: which still follows its object, object: *secret, hostEdit: *taken_over, edit: {data: {key: dHdv}}, expect: {action: Update}}
- {name: but no later one, object: *secret, hostEdit: *taken_over, edit: {metadata: {uid: second}}, expect: {error: NOT_OURS}}

- name: a pod goes even so
  gone: true
  object: {apiVersion: v1, kind: Pod, metadata: {name: web}}
  hostEdit: *taken_over
  expect: {writes: [Host Delete Pod]}

- name: so does a copy in another version of its kind, or one whose controller is the tenant's Service
  gone: true
  object: *secret
  hostEdit:
    metadata:
      annotations: {vcluster.loft.sh/object-kind: "/v2, Kind=Secret"}
      ownerReferences: [{apiVersion: v1, kind: Service, name: a, uid: other, controller: true}]
  expect: {writes: [Host Delete Secret]}

- name: a token Secret lives as long as its pod
  gone: true
  object: &tokens {apiVersion: v1, kind: Secret, metadata: {name: web-sa-token}}
  hostEdit: &as_token_secret {metadata: {annotations: {vcluster.loft.sh/object-name: null, vtranslate/tokens-of: web}}}
  related: [{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}}]
  expect: {action: Skip}

- {name: and no longer, gone: true, object: *tokens, hostEdit: *as_token_secret, expect: {writes: [Host Delete Secret]}}

- name: a new uid replaces the copy
  object: *secret
  edit: {metadata: {uid: second}}
  expect: {writes: [Host Delete Secret]}

- name: once
  object: *secret
  edit: {metadata: {uid: second}}
  hostEdit: &going {metadata: {deletionTimestamp: "2030-01-01T00:00:00Z", deletionGracePeriodSeconds: 30}}
  expect: {action: Wait}

- name: a sealed Secret is replaced when its data changes
  object: {<<: *secret, immutable: true}
  edit: {data: {key: dHdv}}
  expect: {writes: [Host Delete Secret]}

- name: but not for a label
  object: {<<: *secret, immutable: true}
  edit: {metadata: {labels: {v: "2"}}}
  expect: {writes: [Host Patch Secret]}

- name: any other kind keeps its copy
  object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1}
  edit: {value: 2, description: more}
  expect: {findings: [immutable-field], object: {value: 1, description: more}}

- name: a new claim does not get an old one's data
  object: &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}
  hostEdit: {spec: {volumeName: pvc-1}}
  edit: {metadata: {uid: second}}
  expect: {error: CLAIM_REPLACED}

- name: unless it names the volume
  object: *claim
  hostEdit: {spec: {volumeName: pvc-1}}
  edit: {metadata: {uid: second}, spec: {volumeName: pvc-1}}
  expect: {writes: [Host Patch PersistentVolumeClaim]}

- name: a new volume of another disk is refused
  object: &volume {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {csi: {driver: d, volumeHandle: one}}}
  edit: {metadata: {uid: second}, spec: {csi: {volumeHandle: two}}}
  expect: {error: CLAIM_REPLACED}

- name: and one of the same disk is updated
  object: *volume
  edit: {metadata: {uid: second}, spec: {capacity: {storage: 2Gi}}}
  expect: {writes: [Host Patch PersistentVolume]}

- name: a terminating pod takes its copy along
  object: &pod {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app}]}}
  edit: *going
  expect: {writes: [Host Delete Pod], bodies: [{gracePeriodSeconds: 30}]}

- {name: and then waits, object: *pod, edit: *going, hostEdit: *going, expect: {action: Wait}}

- name: unless its grace was shortened
  object: *pod
  edit: {metadata: {deletionTimestamp: "2030-01-01T00:00:00Z", deletionGracePeriodSeconds: 1}}
  hostEdit: *going
  expect: {writes: [Host Delete Pod], bodies: [{gracePeriodSeconds: 1}]}

- name: an eviction on the host reaches the virtual pod
  object: *pod
  hostEdit: *going
  expect: {writes: [Virtual Delete Pod], bodies: [{gracePeriodSeconds: 30, preconditions: {uid: virtual-uid}}]}

- name: a started pod without a copy fails, for its Job's sake, and goes
  object: {<<: *pod, status: {phase: Pending, startTime: "2030-01-01T00:00:00Z"}}
  expect:
    writes: [Virtual Patch Pod status, Virtual Delete Pod]
    bodies: [{status: {phase: Failed}}, {gracePeriodSeconds: 0}]

- {name: a finished one stays, object: {<<: *pod, status: {phase: Succeeded}}, expect: {action: Skip}}

- name: without the cluster a running pod is only shown
  withoutContext: true
  object: {<<: *pod, status: {phase: Running}}
  expect: {action: Preview}

- {name: nothing is deleted towards the virtual side, toVirtual: true, gone: true, object: *pod, expect: {action: Skip}}

- name: a timestamp of the wrong type deletes nothing
  object: {<<: *pod, metadata: {name: web, deletionTimestamp: false}}
  expect: {error: INVALID_FIELD, field: object.metadata.deletionTimestamp}

- name: a terminating claim gets no new copy
  object: {<<: *claim, metadata: {name: data, deletionTimestamp: "2030-01-01T00:00:00Z"}}
  expect: {action: Skip}

- name: leaving out a Secret's default type replaces nothing
  object: {<<: *secret, type: Opaque}
  edit: {type: null}
  expect: {writes: [Host Patch Secret]}

- name: the host's default class on an adopted claim is no edit of the tenant's
  object: *claim
  hostEdit: {metadata: {annotations: {vtranslate/applied: null}}, spec: {storageClassName: default}}
  expect: {findings: [], object: {spec: {storageClassName: default}}}
