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

- name: an Event names what its object refers to, hashed or not
  toVirtual: true
  related:
    - &mounting
      apiVersion: v1
      kind: Pod
      metadata: {name: web, namespace: shop, uid: virtual-uid}
      spec: {containers: [{name: app}], volumes: [{name: v, secret: {secretName: certificate-of-the-storefront-in-the-second-european-region}}]}
  object:
    <<: *event
    note: >-
      "certificate-of-the-storefront-in-the-second-european-8eb7c0d046", team-a/ca.crt-x-shop-x-a and vcluster-disk-x-team-a-x-a. Asked db-x-data-x-a.team-a.svc in namespace "team-a"
      for team-a, not db-x-data-x-ab.
  expect:
    object:
      note: >-
        "certificate-of-the-storefront-in-the-second-european-region", shop/ca.crt and disk. Asked db.data.svc in namespace "shop"
        for team-a, not db-x-data-x-ab.

- name: and so does a status
  toVirtual: true
  object: *mounting
  hostEdit:
    status:
      conditions: [{type: PodScheduled, message: persistentvolumeclaim "data-x-shop-x-a" not found}]
      containerStatuses: [{name: app, image: web-x-shop-x-a, state: {waiting: {message: 'certificate-of-the-storefront-in-the-second-european-8eb7c0d046: pod=web-x-shop-x-a_team-a(host-uid)'}}}]
  expect:
    object:
      status:
        conditions: [{message: persistentvolumeclaim "data" not found}]
        containerStatuses: [{image: web-x-shop-x-a, state: {waiting: {message: 'certificate-of-the-storefront-in-the-second-european-region: pod=web_shop(virtual-uid)'}}}]

- name: a status about the latest spec has the tenant's generation, at any depth
  toVirtual: true
  rules: &widgets {defaults: {resources: [{group: example.com, kind: Widget}]}}
  object: &widget
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: w, generation: 5}
    spec: {size: 1}
    status: {observedGeneration: 9, conditions: [{type: Old, observedGeneration: 2}]}
  hostEdit: &observed
    metadata: {generation: 9}
    status:
      observedGeneration: 9
      conditions: [{type: Ready, observedGeneration: 9}, {type: Old, observedGeneration: 7}, {type: Late, observedGeneration: 8}]
      parts: {one: {observedGeneration: "9"}, two: {observedGeneration: -1}}
  expect:
    object:
      status:
        observedGeneration: 5
        conditions: [{observedGeneration: 5}, {observedGeneration: 2}, {observedGeneration: 4}]
        parts: {one: {observedGeneration: "5"}, two: {observedGeneration: -1}}

- name: an edit that the host has not got is not observed
  toVirtual: true
  rules: *widgets
  object: *widget
  hostEdit: *observed
  edit: {metadata: {generation: 6}, spec: {size: null}}
  expect: {object: {status: {observedGeneration: 5}}}

- name: one that changes nothing there is, without a write to the host
  toVirtual: true
  rules: *widgets
  object: *widget
  hostEdit: *observed
  edit: {metadata: {generation: 7, labels: {new: "1"}}}
  expect: {object: {status: {observedGeneration: 7}}}

- name: a pod's new image is not observed before it is sent
  toVirtual: true
  object: &counted {apiVersion: v1, kind: Pod, metadata: {name: web, generation: 2}, spec: {containers: [{name: app, image: "web:1"}]}}
  hostEdit: &seen {metadata: {generation: 1}, status: {phase: Running, observedGeneration: 1}}
  edit: {metadata: {generation: 3}, spec: {containers: [{name: app, image: "web:2"}]}}
  expect: {object: {status: {observedGeneration: 2}}}

- {name: and is after, toVirtual: true, object: *counted, hostEdit: *seen, expect: {object: {status: {observedGeneration: 2}}}}
- {name: a tenant that drops the field is at rest, toVirtual: true, object: *counted, hostEdit: *seen, edit: {status: {phase: Running}}, expect: {action: None}}

- name: one that counts no generations gets none
  toVirtual: true
  object: *counted
  hostEdit: *seen
  edit: {metadata: {generation: null}}
  expect: {object: {status: {phase: Running, observedGeneration: null}}}

- name: the Endpoints that the host makes are skipped
  toVirtual: true
  related: [{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}}]
  relatedLater: [{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {selector: {app: db}}}]
  object: {apiVersion: v1, kind: Endpoints, metadata: {name: db}}
  hostEdit: {metadata: {annotations: null}}
  expect: {action: Skip}
