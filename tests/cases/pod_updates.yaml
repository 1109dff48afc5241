- name: an update needs neither the cluster nor Services
  object: &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec: {containers: [&app {name: app, image: "web:1", resources: {requests: {cpu: 100m}}}]}
  relatedLater: [{apiVersion: v1, kind: Namespace, metadata: {name: shop}}]
  withoutContext: true
  edit: {}
  expect: {action: None, needs: []}

- name: a changed image rule restarts no pod
  earlierRules: {}
  rules: &mirror {defaults: {pods: {images: {"web:*": "mirror/web:*"}}}}
  object: *pod
  edit: {}
  expect: {action: None}

- name: a new image goes through the rules, and the host's sidecar stays
  rules: *mirror
  object: *pod
  hostEdit: {spec: {containers: [{name: mesh, image: proxy}, *app]}}
  edit: {spec: {containers: [{<<: *app, image: "web:2"}]}}
  expect: {writes: [Host Patch Pod], object: {spec: {containers: [{image: proxy}, {image: "mirror/web:2"}]}}}

- name: a resize touches only what the tenant changed, and is recorded afterwards
  object: *pod
  hostEdit: {spec: {containers: [{name: mesh}, {<<: *app, resources: {requests: {cpu: 100m, memory: 1Gi}}}]}}
  edit: &bigger {spec: {containers: [{<<: *app, resources: {requests: {cpu: 200m}}}]}}
  expect:
    writes: [Host Patch Pod resize, Host Patch Pod]
    bodies:
      - {metadata: {annotations: null}, spec: {containers: [{name: mesh}, {resources: {requests: {cpu: 200m, memory: 1Gi}}}]}}
      - {spec: null}

- name: an old host is not asked to resize
  hostVersion: "1.32"
  object: *pod
  edit: *bigger
  expect: &keeps_its_size {action: None, findings: [immutable-field]}

- name: one that has the subresource is
  hostVersion: "1.33"
  object: *pod
  edit: *bigger
  expect: &resized {writes: [Host Patch Pod resize, Host Patch Pod], findings: []}

- name: but it cannot lower a memory limit, and then the request stays too
  hostVersion: "1.33"
  object: &limited {<<: *pod, spec: {containers: [{name: app, resources: {requests: {memory: 600Mi}, limits: {memory: 1Gi}}}]}}
  edit: &smaller {spec: {containers: [{name: app, resources: {requests: {memory: 500Mi}, limits: {memory: 512Mi}}}]}}
  expect: *keeps_its_size

- {name: the next can, hostVersion: "1.34", object: *limited, edit: *smaller, expect: *resized}

- name: a resize policy goes the same way
  object: *pod
  edit: {spec: {containers: [{<<: *app, resizePolicy: &restart [{resourceName: memory, restartPolicy: RestartContainer}]}]}}
  expect: {<<: *resized, object: {spec: {containers: [{resizePolicy: *restart}]}}}

- name: and so do pod-level resources
  object: &shared {<<: *pod, spec: {containers: [*app], resources: {limits: {cpu: "1", memory: 1Gi}}}}
  hostEdit: {spec: {resources: {limits: {memory: 2Gi}}}}
  edit: &more {spec: {resources: {limits: {cpu: "2"}}}}
  expect: {<<: *resized, object: {spec: {resources: {limits: {cpu: "2", memory: 2Gi}}}}}

- {name: but not before 1.36, hostVersion: "1.35", object: *shared, edit: *more, expect: *keeps_its_size}
- {name: when such a pod's containers are fixed too, hostVersion: "1.35", object: *shared, edit: *bigger, expect: *keeps_its_size}

- name: as are init containers
  hostVersion: "1.35"
  object: {<<: *pod, spec: {containers: [*app], initContainers: [{name: first, resources: {requests: {cpu: 1m}}}]}}
  edit: {spec: {initContainers: [{name: first, resources: {requests: {cpu: 2m}}}]}}
  expect: *keeps_its_size

- name: other than sidecars
  hostVersion: "1.35"
  object: {<<: *pod, spec: {containers: [*app], initContainers: [{name: first, restartPolicy: Always, resources: {requests: {cpu: 1m}}}]}}
  edit: {spec: {initContainers: [{name: first, restartPolicy: Always, resources: {requests: {cpu: 2m}}}]}}
  expect: *resized

- name: the host's own resize stands
  object: *pod
  hostEdit: *bigger
  expect: {action: None}

- name: a new ephemeral container is translated
  object: *pod
  edit: {spec: {ephemeralContainers: [{name: debug, envFrom: [{secretRef: {name: login}}]}]}}
  expect:
    writes: [Host Patch Pod ephemeralcontainers]
    object: {spec: {ephemeralContainers: [{envFrom: [{secretRef: {name: login-x-shop-x-a}}]}]}}

- name: node constraints are narrowed in the patch that opens the tenant's gate
  object: {<<: *pod, spec: {containers: [*app], schedulingGates: [{name: mine}]}}
  hostEdit: {spec: {schedulingGates: [{name: mine}, {name: queue}], nodeSelector: {flavor: spot}}}
  edit:
    spec:
      schedulingGates: null
      nodeSelector: {zone: b}
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: &terms {nodeSelectorTerms: [{matchExpressions: [{key: ssd, operator: Exists}]}]}}}
  expect:
    writes: [Host Patch Pod]
    object:
      spec:
        schedulingGates: [{name: queue}]
        nodeSelector: {zone: b, flavor: spot}
        affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: *terms}}

- name: without a gate the node selector is fixed, and the rest is updated
  object: *pod
  edit: {metadata: {labels: {v: "2"}}, spec: {nodeSelector: {zone: b}}}
  expect: {findings: [immutable-field], object: {metadata: {labels: {v: "2"}}, spec: {nodeSelector: null}}}

- name: tolerations are only added, and never a reserved one
  rules: {reservedTaints: [dedicated]}
  object: {<<: *pod, spec: {containers: [*app], tolerations: [{key: slow, operator: Exists, tolerationSeconds: 300}]}}
  hostEdit: {spec: {tolerations: [{key: hosts, operator: Exists}, {key: slow, operator: Exists, tolerationSeconds: 300}]}}
  edit: {spec: {tolerations: [{key: slow, operator: Exists, tolerationSeconds: 5}, {key: dedicated, operator: Exists}]}}
  expect: {findings: [reserved-taint], object: {spec: {tolerations: [{key: slow, tolerationSeconds: 5}, {key: hosts}, {key: slow, tolerationSeconds: 300}]}}}

- name: a toleration that a webhook removed stays removed
  object: {<<: *pod, spec: {containers: [*app], tolerations: [{key: gpu, operator: Exists}]}}
  hostEdit: {spec: {tolerations: null}}
  expect: {action: None}

- name: a node that flowed back does not become affinity
  rules: {reservedTaints: [dedicated]}
  object: *pod
  hostEdit: {spec: {nodeName: one}}
  edit: {spec: {nodeName: one}}
  expect: {action: None, findings: []}

- name: a readiness gate's condition reaches the host
  object: {<<: *pod, spec: {containers: [*app], readinessGates: [{conditionType: warm}]}}
  hostEdit: {status: {conditions: [{type: warm, status: "False"}, {type: Ready, status: "False"}]}}
  edit: {status: {conditions: [{type: Ready, status: "True"}, {type: warm, status: "True"}]}}
  expect:
    writes: [Host Patch Pod status]
    object: {status: {conditions: [{type: warm, status: "True"}, {type: Ready, status: "False"}]}}

- name: the Namespace's labels follow it
  related: [{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: live}}}]
  relatedLater: [{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {owner: us}}}]
  object: *pod
  edit: {}
  expect: {object: {metadata: {labels: {vcluster.loft.sh/ns-label-a-x-c7ff6dcd94: null, vcluster.loft.sh/ns-label-a-x-4c1029697e: us}}}}

- name: and stay when the Namespace is not found
  related: [{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: live}}}]
  relatedLater: []
  object: *pod
  edit: {}
  expect: {action: None}

- name: a changed command is reported
  object: *pod
  edit: {spec: {containers: [{<<: *app, command: [sleep]}]}}
  expect: {action: None, findings: [immutable-field]}

- name: only a new container's sources are asked for
  object: {<<: *pod, spec: {containers: [{name: app, envFrom: [{secretRef: {name: old}}]}]}}
  related: [{apiVersion: v1, kind: Service, metadata: {name: cache, namespace: shop}, spec: {clusterIP: 10.96.0.9}}]
  edit: {spec: {ephemeralContainers: [{name: debug}]}}
  expect: {writes: [Host Patch Pod ephemeralcontainers], findings: []}

- name: the virtual side's conditions stay, and those that the host dropped go
  toVirtual: true
  object:
    <<: *pod
    status:
      conditions:
        - &evicted {type: DisruptionTarget, status: "True", reason: EvictionByEvictionAPI, lastTransitionTime: "2030-01-01T00:05:00Z"}
        - {type: PodResizePending, status: "True"}
        - {type: balancer, status: "True"}
        - &saved {type: example.com/saved, status: "True"}
        - {type: example.com/probed, status: "False"}
        - {type: Ready, status: "False", lastTransitionTime: "2030-01-01T00:05:00Z"}
  hostEdit:
    spec: {readinessGates: [{conditionType: balancer}]}
    status: {conditions: [&ready {type: Ready, status: "True"}, &probed {type: example.com/probed, status: "True"}]}
  expect: {object: {status: {conditions: [*ready, *probed, *evicted, *saved]}}}

- name: the host's disruption arrives
  toVirtual: true
  object: &disrupted {<<: *pod, status: {conditions: [*evicted]}}
  hostEdit: &preempted {status: {conditions: [{type: DisruptionTarget, status: "True", reason: PreemptionByScheduler}]}}
  expect: {object: *preempted}

- name: and so does its end
  toVirtual: true
  object: *disrupted
  hostEdit: &called_off {status: {conditions: [{type: DisruptionTarget, status: "False", lastTransitionTime: "2030-01-01T00:07:00Z"}]}}
  expect: {object: *called_off}

- name: which does not undo an eviction that is under way
  toVirtual: true
  object: *disrupted
  edit: {metadata: {deletionTimestamp: "2030-01-01T00:09:00Z"}}
  hostEdit: *called_off
  expect: {action: None}

- name: nor one that came later
  toVirtual: true
  object: *disrupted
  hostEdit: {status: {conditions: [{type: DisruptionTarget, status: "False", lastTransitionTime: "2030-01-01T00:02:00Z"}]}}
  expect: {action: None}
