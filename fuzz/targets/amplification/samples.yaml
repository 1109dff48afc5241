# Requests in which many lists meet, in the format of tests/cases/. With `host` the call is CheckScheduling,
# and with `drain` too it is PlanDrain.

- name: a route against listeners and grants
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: web}
    spec:
      hostnames: [a.example.com]
      parentRefs: [{name: edge}]
      rules: [{backendRefs: [{name: db, namespace: bank}]}]
  hostEdit: {status: {parents: [{parentRef: {name: edge-x-shop-x-a}}]}}
  related:
    - &shop {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {a: b}}}
    - apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: edge, namespace: shop}
      spec:
        listeners:
          - {name: a}
          - name: b
            allowedRoutes:
              namespaces:
                from: Selector
                selector: &selector {matchLabels: {a: b}, matchExpressions: [{key: c, operator: NotIn, values: [d]}]}
          - {name: c, allowedRoutes: {namespaces: {from: None}}}
    - apiVersion: gateway.networking.k8s.io/v1beta1
      kind: ReferenceGrant
      metadata: {name: all, namespace: bank}
      spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop}], to: [{kind: Service}]}

- name: affinity and spread against Namespaces and labels
  object:
    apiVersion: v1
    kind: Pod
    metadata: &metadata {name: web, namespace: shop, labels: {a: b}, annotations: {a: b}}
    spec:
      containers: [{name: a}]
      affinity:
        podAffinity: &terms
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: *selector, namespaces: [a], namespaceSelector: *selector, matchLabelKeys: [a]}
            - {topologyKey: zone, labelSelector: {}}
      topologySpreadConstraints: &spread
        - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: *selector, matchLabelKeys: [a]}
  related: [*shop]

- name: containers against Services, volumes and the downward API
  rules: {defaults: {pods: {tolerations: ["a=b:NoSchedule"], images: {"*": "mirror.example.com/*"}}}}
  object:
    apiVersion: v1
    kind: Pod
    metadata: *metadata
    spec:
      serviceAccountName: robot
      subdomain: peers
      containers:
        - name: a
          image: a
          env: [{name: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          envFrom: [{secretRef: {name: a}}]
          volumeMounts: [{name: a, mountPath: /a}]
      initContainers: [{name: b}]
      imagePullSecrets: [{name: a}]
      tolerations: [{key: a}]
      hostAliases: [{ip: 192.0.2.1, hostnames: [a]}]
      dnsConfig: {searches: [a], options: [{name: a}]}
      volumes: [{name: a, projected: {sources: [{serviceAccountToken: {path: a}}, {secret: {name: a}}]}}]
  related:
    - *shop
    - {apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {clusterIP: 10.96.0.9, ports: [{name: a, port: 1}]}}

- name: a pod's lists against its copy's
  object:
    apiVersion: v1
    kind: Pod
    metadata: *metadata
    spec:
      containers: [{name: a, image: a, resources: {limits: {cpu: 1}}}]
      ephemeralContainers: [{name: b, image: a}]
      tolerations: [{key: a}]
      schedulingGates: [{name: a}]
      readinessGates: [{conditionType: a}]
    status: {conditions: [{type: a, status: "True"}]}
  edit: {spec: {containers: [{name: a, image: b}], tolerations: [{key: a}, {key: b}], schedulingGates: [{name: b}]}}
  hostEdit:
    status:
      conditions: [{type: b, status: "True"}]
      containerStatuses: [{name: a, image: a}]
      initContainerStatuses: [{name: c}]
      resourceClaimStatuses: [{name: a, resourceClaimName: a}]
  related: [*shop]

- name: a Service's ports against its copy's and its managers
  object:
    apiVersion: v1
    kind: Service
    metadata:
      <<: *metadata
      managedFields: [{manager: helm, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":1,"protocol":"TCP"}': {"f:nodePort": {}}}}}}]
    spec: {type: NodePort, clusterIP: 10.96.1.1, selector: {a: b}, ports: [{port: 1, nodePort: 30001}], externalIPs: [192.0.2.1]}
  edit: {spec: {ports: [{port: 1}, {port: 2}]}}
  hostEdit: {spec: {clusterIP: 10.96.1.2}, status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}}

- name: a budget against pods, controllers and other budgets
  object: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: *metadata, spec: {selector: *selector, maxUnavailable: 1}}
  related:
    - apiVersion: v1
      kind: Pod
      metadata: {<<: *metadata, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: a, uid: a, controller: true}]}
      status: {conditions: [{type: Ready, status: "True"}]}
    - apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: a, namespace: shop, uid: a, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: b, uid: b, controller: true}]}
      spec: {replicas: 3}
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: b, namespace: shop, uid: b}, spec: {replicas: 3}}
    - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: other, namespace: shop}, spec: {selector: *selector}}

- name: a workload against nodes and pods
  object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 100
      selector: {matchLabels: {a: b}}
      template:
        metadata: {labels: {a: b}}
        spec:
          containers: &containers [{name: a, resources: {limits: {cpu: 1m}}, ports: [{containerPort: 1, hostPort: 1}]}]
          initContainers: [{name: b, restartPolicy: Always, resources: {limits: {cpu: 1m}}}]
          tolerations: [{key: a, operator: Exists}]
          nodeSelector: {zone: a}
          affinity:
            podAntiAffinity: *terms
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: NotIn, values: [b]}]}]
          topologySpreadConstraints: *spread
  related:
    - *shop
    - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: shop}, spec: {selector: *selector}}
  host:
    - &node
      apiVersion: v1
      kind: Node
      metadata: {name: a, labels: {zone: a}}
      spec: {taints: [{key: a, effect: NoSchedule}]}
      status: {allocatable: {cpu: "1000", pods: "10000"}}
    - apiVersion: v1
      kind: Pod
      metadata: *metadata
      spec: {nodeName: a, containers: *containers, affinity: {podAntiAffinity: *terms}}

- name: many replicas that fit
  object:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 10000
      selector: {matchLabels: {a: b}}
      template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a}], tolerations: [{operator: Exists}], topologySpreadConstraints: *spread}}
  host: [*node]

- name: claims and containers against quotas, ranges, classes and volumes
  object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 10000
      podManagementPolicy: Parallel
      volumeClaimTemplates: [{metadata: {name: data}, spec: &claim {resources: {requests: {storage: 1Gi}}, selector: {matchLabels: {a: b}}}}]
      template:
        spec:
          runtimeClassName: vm
          containers: [{name: a, resources: {limits: {cpu: 1m}}}]
          volumes:
            - {name: a, persistentVolumeClaim: {claimName: a}}
            - {name: b, ephemeral: {volumeClaimTemplate: {spec: *claim}}}
            - {name: c, rbd: {image: a, monitors: [a], readOnly: true}}
  related: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: *claim}]
  host:
    - *node
    - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, scheduling: {nodeSelector: {zone: a}, tolerations: [{key: a}]}}
    - {apiVersion: v1, kind: LimitRange, metadata: &home {name: a, namespace: team-a}, spec: {limits: [{type: Container, max: {memory: "1"}}]}}
    - {apiVersion: v1, kind: ResourceQuota, metadata: *home, spec: {hard: {pods: "9000", requests.storage: 1Pi}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: *home, spec: {storageClassName: a}}
    - {apiVersion: v1, kind: Pod, metadata: *home, spec: {nodeName: a, volumes: [{persistentVolumeClaim: {claimName: a}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: a, allocatable: {count: 9000}, topologyKeys: [zone]}]}}
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: a, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
      provisioner: a
      volumeBindingMode: WaitForFirstConsumer
      allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: a, labels: {a: b}}
      spec:
        storageClassName: a
        capacity: {storage: 1Gi}
        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}

- name: pods that leave, against nodes, budgets, quotas and each other
  object: {}
  drain: [a]
  host:
    - *node
    - {<<: *node, metadata: {name: b, labels: {zone: a}}}
    - *shop
    - &leaving
      apiVersion: v1
      kind: Pod
      metadata: {<<: *metadata, ownerReferences: [{kind: ReplicaSet, name: a, controller: true}]}
      spec: {nodeName: a, tolerations: [{key: a, operator: Exists}]}
      status: {conditions: [{type: Ready, status: "True"}]}
    - <<: *leaving
      metadata: {name: choosy, namespace: shop, labels: {a: b}, ownerReferences: [{kind: StatefulSet, name: a, controller: true}]}
      spec:
        nodeName: a
        containers: *containers
        tolerations: [{key: a, operator: Exists}]
        affinity: {podAntiAffinity: *terms}
        topologySpreadConstraints: *spread
        volumes: [{name: a, persistentVolumeClaim: {claimName: web}}]
    - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: *metadata, spec: {selector: *selector, maxUnavailable: 1}}
    - {apiVersion: v1, kind: ResourceQuota, metadata: *metadata, status: {hard: {pods: "9"}, used: {pods: "2"}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: *metadata, spec: {storageClassName: a}}

- name: a policy's peers
  object:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: *metadata
    spec: {podSelector: *selector, ingress: [{from: [{podSelector: *selector, namespaceSelector: *selector}, {podSelector: {}}]}]}

- name: an Ingress's backends and annotations
  object:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: web
      annotations: {alb.ingress.kubernetes.io/actions.a: '{"targetGroups":[{"serviceName":"a"}]}', nginx.ingress.kubernetes.io/auth-secret: a}
    spec: {tls: [{secretName: a}], rules: [{http: {paths: [{backend: {service: {name: a, port: {name: use-annotation}}}}]}}]}

- name: a Secret's keys against its copy's managers
  object: {apiVersion: v1, kind: Secret, metadata: *metadata, data: {a: YQ==}, stringData: {b: b}}
  edit: {data: {a: Yg==}}
  hostEdit: {metadata: {managedFields: [{manager: operator, fieldsV1: {"f:data": {"f:c": {}}}}]}, data: {c: Yw==}}

- name: a custom resource's references and fields
  rules:
    defaults:
      resources: [{group: example.com, kind: Widget, references: [{path: "spec.secrets[*]", kind: Secret}], podTemplates: [{path: "spec.templates[*]"}]}]
  object:
    apiVersion: example.com/v1
    kind: Widget
    metadata: *metadata
    spec: {secrets: [a], data: {a: {data: {a: 1}}}, templates: [{metadata: {labels: {a: b}}, spec: {containers: [{}]}}, {spec: {}}]}
  related: [*shop]
