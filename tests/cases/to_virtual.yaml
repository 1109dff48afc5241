- name: a pod gets its status, less the host's containers, and then its node
  toVirtual: true
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec: {containers: [{name: app}], readinessGates: [{conditionType: warm}]}
    status: {qosClass: BestEffort, conditions: [{type: warm, status: "True"}]}
  hostEdit: &running
    spec: {nodeName: one}
    status:
      phase: Running
      qosClass: Burstable
      conditions: [{type: warm, status: "False"}, {type: Ready, status: "True"}]
      containerStatuses: [{name: mesh}, {name: app}]
      initContainerStatuses: [{name: vcluster-rewrite-hosts}]
  expect:
    writes: [Virtual Patch Pod status, Virtual Create Pod binding]
    bodies: [{status: {phase: Running}}, {metadata: {uid: virtual-uid}, target: {name: one}}]
    references: [Node one]
    object:
      status:
        qosClass: BestEffort
        conditions: [{type: warm, status: "True"}, {type: Ready}]
        containerStatuses: [{name: app}]
        initContainerStatuses: null

- name: a terminating pod gets no binding
  toVirtual: true
  object: *pod
  hostEdit: *running
  edit: {metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"}}
  expect: {writes: [Virtual Patch Pod status]}

- {name: nor a later pod anything, toVirtual: true, object: *pod, hostEdit: *running, edit: {metadata: {uid: second}}, expect: {action: Skip}}

- name: only fromHost keys are mirrored, removals too
  toVirtual: true
  rules: {defaults: {annotations: {fromHost: ["*"], exclude: [private]}, labels: {fromHost: ["zone*"]}}}
  object: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {own: "1", zone-old: a}}}
  hostEdit: {metadata: {labels: {zone: b, billing: "7"}, annotations: {elb: "7", private: x}}}
  expect:
    object:
      metadata:
        labels: {own: "1", zone-old: null, zone: b, billing: null}
        annotations: {elb: "7", private: null, vtranslate/applied: null, vcluster.loft.sh/object-name: null}

- name: a budget keeps its own status
  toVirtual: true
  object: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}
  hostEdit: {status: {currentHealthy: 9}}
  expect: {action: None}

- name: a claim bound to one of the tenant's volumes gets that volume's own name
  toVirtual: true
  rules: {defaults: {sync: {persistentVolumes: toHost}}}
  related: [{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}}]
  object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {}}
  hostEdit:
    metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}
    spec: {volumeName: vcluster-disk-x-team-a-x-a}
    status: {phase: Bound}
  expect:
    object: {metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: disk}, status: {phase: Bound}}

- name: a route's status names its virtual parent
  toVirtual: true
  object: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web}, spec: {parentRefs: [{name: edge}]}}
  hostEdit: {status: {parents: [{parentRef: {name: edge-x-shop-x-a, namespace: team-a}}]}}
  expect: {object: {status: {parents: [{parentRef: {name: edge, namespace: shop}}]}}}

- name: a Node comes without the taints that the rules tolerate
  toVirtual: true
  rules: {defaults: {pods: {tolerations: ["dedicated=a:NoSchedule"]}}}
  object:
    apiVersion: v1
    kind: Node
    metadata: {name: one, namespace: null, labels: {zone: a}}
    spec: {taints: [{key: dedicated, value: a, effect: NoSchedule}, {key: dedicated, value: a, effect: NoExecute}]}
    status: {capacity: {cpu: "4"}}
  expect:
    writes: [Virtual Create Node]
    object: {metadata: {uid: null, labels: {zone: a}}, spec: {taints: [{effect: NoExecute}]}, status: {capacity: {cpu: "4"}}}

- name: an Event is told in virtual names
  toVirtual: true
  related: [{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, uid: virtual-uid}}]
  object: &event
    apiVersion: events.k8s.io/v1
    kind: Event
    metadata: {name: web-x-shop-x-a.17, namespace: team-a}
    regarding: {kind: Pod, namespace: team-a, name: web-x-shop-x-a, uid: host-uid}
    note: pod web-x-shop-x-a_team-a(host-uid) was team-a/web-x-shop-x-a
  expect:
    object:
      metadata: {name: web.17, namespace: shop, uid: null}
      regarding: {name: web, namespace: shop, uid: virtual-uid}
      note: pod web_shop(virtual-uid) was shop/web

- {name: it asks for its object, toVirtual: true, withoutContext: true, object: *event, expect: {needs: [Pod shop web]}}
- {name: and is skipped without one, toVirtual: true, object: *event, expect: {action: Skip}}

- name: another tenant's Event is skipped unasked
  toVirtual: true
  withoutContext: true
  object: {<<: *event, regarding: {kind: Pod, namespace: team-a, name: web-x-shop-x-b}}
  expect: {action: Skip}
