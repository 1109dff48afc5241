- name: without context a pod is a preview, and DNS is left alone
  withoutContext: true
  object: &pod {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: &app [{name: app, image: "web:1"}]}}
  expect:
    action: Preview
    needs: [Namespace shop, Service shop]
    findings: [missing-context]
    object: {spec: {dnsConfig: null, hostAliases: null, containers: [{env: null}]}}

- name: a pod carries its Namespace's labels and its virtual identity
  related: [{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: live}}}]
  object:
    <<: *pod
    metadata:
      name: web.v1
      labels: {b: "2", a: "1"}
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: web, uid: set, controller: true}]
  expect:
    object:
      metadata:
        labels: {vcluster.loft.sh/ns-label-a-x-c7ff6dcd94: live}
        ownerReferences: null
        annotations:
          vcluster.loft.sh/name: web.v1
          vcluster.loft.sh/labels: "a=\"1\"\nb=\"2\""
          vcluster.loft.sh/owner-set-kind: DaemonSet
          vcluster.loft.sh/owner-references: '[{"apiVersion":"apps/v1","kind":"DaemonSet","name":"web","uid":"set","controller":true}]'
          cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
          cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      spec: {hostname: web-v1, serviceAccountName: vc-workload-a, automountServiceAccountToken: false}

- name: the tenant's DNS comes first, and what an API server would refuse is cut
  object:
    <<: *pod
    spec:
      containers: *app
      dnsConfig: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3], searches: [cluster.local, corp], options: [{name: edns0}]}
  expect:
    findings: [dns-truncated]
    object:
      spec:
        dnsPolicy: None
        dnsConfig:
          nameservers: [10.96.0.53, 192.0.2.1, 192.0.2.2]
          searches: [shop.svc.cluster.local, svc.cluster.local, cluster.local, corp]
          options: [{name: ndots, value: "5"}, {name: edns0}]

- name: on the host's network ClusterFirst means the node's DNS
  object: {<<: *pod, spec: {containers: *app, hostNetwork: true}}
  expect: {action: Create, object: {spec: {dnsPolicy: null, dnsConfig: null}}}

- name: service variables come first, in order, and yield to the container's own
  related:
    - {apiVersion: v1, kind: Service, metadata: {name: a-db, namespace: shop}, spec: {clusterIP: "fd00::7", ports: [{port: 53, protocol: UDP}]}}
    - {apiVersion: v1, kind: Service, metadata: {name: headless, namespace: shop}, spec: {clusterIP: None}}
    - {apiVersion: v1, kind: Service, metadata: {name: other, namespace: blog}, spec: {clusterIP: 10.96.0.9}}
  object: {<<: *pod, spec: {containers: [{name: app, env: [{name: KUBERNETES_PORT, value: own}]}]}}
  expect:
    object:
      spec:
        enableServiceLinks: false
        containers:
          - env:
              - {name: A_DB_PORT, value: "udp://[fd00::7]:53"}
              - {name: A_DB_PORT_53_UDP}
              - {name: A_DB_PORT_53_UDP_ADDR, value: "fd00::7"}
              - {name: A_DB_PORT_53_UDP_PORT, value: "53"}
              - {name: A_DB_PORT_53_UDP_PROTO, value: udp}
              - {name: A_DB_SERVICE_HOST}
              - {name: A_DB_SERVICE_PORT}
              - {name: KUBERNETES_PORT_443_TCP, value: "tcp://10.96.0.2:443"}
              - {name: KUBERNETES_PORT_443_TCP_ADDR}
              - {name: KUBERNETES_PORT_443_TCP_PORT}
              - {name: KUBERNETES_PORT_443_TCP_PROTO}
              - {name: KUBERNETES_SERVICE_HOST}
              - {name: KUBERNETES_SERVICE_PORT}
              - {name: KUBERNETES_SERVICE_PORT_HTTPS}
              - {name: KUBERNETES_PORT, value: own}

- name: a subdomain that is no DNS label never reaches the script
  object: {<<: *pod, spec: {containers: *app, subdomain: "x/'; reboot; '"}}
  expect: {error: INVALID_FIELD, field: object.spec.subdomain}

- name: volumes
  object:
    <<: *pod
    spec:
      containers: [{name: app, volumeMounts: [{name: logs, mountPath: /var/log/}]}]
      volumes:
        - {name: logs, hostPath: {path: /var/log/pods/}}
        - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {}}}}
        - {name: me, downwardAPI: {items: [{fieldRef: {fieldPath: metadata.name}}, {fieldRef: {fieldPath: "metadata.labels['release']"}}]}}
  expect:
    references: [PersistentVolumeClaim shop web-scratch]
    object:
      spec:
        containers: [{volumeMounts: [{mountPropagation: HostToContainer}]}]
        volumes:
          - {hostPath: {path: /tmp/vcluster/team-a/a/log/pods}}
          - {ephemeral: null, persistentVolumeClaim: {claimName: web-scratch-x-shop-x-a}}
          - downwardAPI:
              items:
                - {fieldRef: {fieldPath: "metadata.annotations['vcluster.loft.sh/name']"}}
                - {fieldRef: {fieldPath: "metadata.labels['vcluster.loft.sh/label-a-x-a4d451ec23']"}}

- name: tokens in a Secret, which is created first
  object:
    <<: *pod
    spec:
      serviceAccountName: robot
      containers: *app
      volumes: [{name: id, projected: {sources: [{serviceAccountToken: {path: one, audience: vault}}, {serviceAccountToken: {path: two}}]}}]
  expect:
    writes: [Host Create Secret, Host Create Pod]
    references: []
    tokens: [{place: id, audiences: [vault], serviceAccount: robot}, {place: id.2}]
    bodies:
      - {metadata: {name: web-sa-token-x-shop-x-a, labels: {vcluster.loft.sh/managed-by: a}}, stringData: {id: "", id.2: ""}}
      - null
    object: {spec: {volumes: [{projected: {sources: [{secret: {items: [{key: id, path: one}]}}, {secret: {items: [{key: id.2}]}}]}}]}}

- name: tokens in annotations, where the rules ask for that
  rules: &in_annotations {defaults: {pods: {tokensInSecrets: false}}}
  object: &with_token {<<: *pod, spec: {containers: *app, volumes: [{name: id, projected: {sources: [{serviceAccountToken: {path: one}}]}}]}}
  expect:
    writes: [Host Create Pod]
    object: {spec: {volumes: [{projected: {sources: [{secret: null, downwardAPI: {items: [{path: one}]}}]}}]}}

- name: a running pod keeps those when the rule changes
  earlierRules: *in_annotations
  object: *with_token
  edit: {}
  expect: {action: None}

- name: a certificate from the host's signer is refused
  object: {<<: *pod, spec: {containers: *app, volumes: [{name: id, projected: {sources: [{podCertificate: {signerName: x}}]}}]}}
  expect: {error: REFERENCE_NOT_PERMITTED, field: "object.spec.volumes[0].projected.sources[0].podCertificate"}

- name: ephemeral containers are added after the create
  object: {<<: *pod, spec: {containers: *app, ephemeralContainers: [{name: debug, image: busybox}]}}
  expect:
    writes: [Host Create Pod, Host Patch Pod ephemeralcontainers]
    bodies: [{spec: {ephemeralContainers: null}}, {spec: {ephemeralContainers: [{name: debug}]}}]

- name: synced classes and accounts are renamed, and a priority is capped
  rules: {defaults: {sync: {priorityClasses: toHost, serviceAccounts: toHost, resourceClaims: toHost}}}
  object:
    <<: *pod
    spec: {containers: *app, priorityClassName: top, priority: 2000000000, resourceClaims: [{name: g, resourceClaimName: gpu}]}
  expect:
    object:
      spec:
        priorityClassName: vcluster-top-x-team-a-x-a
        priority: 1000000000
        serviceAccountName: default-x-shop-x-a
        resourceClaims: [{resourceClaimName: v4fmbw80ohkkpg}]

- name: what came with a class goes with it
  rules: {defaults: {pods: {priorityClassName: tenants, runtimeClassName: sandbox}}}
  object:
    <<: *pod
    spec: {containers: *app, priorityClassName: low, priority: 1, preemptionPolicy: Never, runtimeClassName: own, overhead: {cpu: 1m}}
  expect: {object: {spec: {priorityClassName: tenants, priority: null, preemptionPolicy: null, runtimeClassName: sandbox, overhead: null}}}

- name: an old host gets no pod-level resources
  hostVersion: v1.33.2-eks-1
  object: {<<: *pod, spec: {containers: *app, resources: {limits: {cpu: "1"}}}}
  expect: {action: Create, findings: [unsupported-field], object: {spec: {resources: null}}}

- name: dedicated nodes cannot be reached by toleration or by name
  rules: &dedicated {reservedTaints: [dedicated], defaults: {pods: {tolerations: ["dedicated=a:NoSchedule"], nodeSelector: {pool: a}}}}
  object:
    <<: *pod
    spec:
      containers: *app
      nodeName: theirs
      nodeSelector: {pool: b}
      tolerations: [{key: dedicated, operator: Exists}, {operator: Exists, effect: NoExecute, tolerationSeconds: 9}]
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}, {matchExpressions: [{key: ssd, operator: Exists}]}]}}}
  expect:
    findings: [reserved-taint, reserved-taint]
    object:
      spec:
        nodeName: null
        nodeSelector: {pool: a}
        tolerations:
          - {key: node.kubernetes.io/not-ready, effect: NoExecute, tolerationSeconds: 9}
          - {key: node.kubernetes.io/unreachable}
          - {key: node.kubernetes.io/unschedulable}
          - {key: node.kubernetes.io/memory-pressure}
          - {key: node.kubernetes.io/disk-pressure}
          - {key: node.kubernetes.io/pid-pressure}
          - {key: node.kubernetes.io/network-unavailable}
          - {key: dedicated, operator: Equal, value: a, effect: NoSchedule}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{}, {matchFields: [{key: metadata.name, operator: In, values: [theirs]}]}]

- name: the virtual scheduler's choice is still checked by the host's
  rules: {defaults: {pods: {virtualScheduler: true, nodeSelector: {pool: a}}}}
  object: {<<: *pod, spec: {containers: *app, nodeName: one, nodeSelector: {ssd: "1"}, affinity: {podAffinity: {}}}}
  expect:
    object:
      spec:
        nodeName: null
        nodeSelector: {ssd: null, pool: a}
        affinity:
          podAffinity: null
          nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{values: [one]}]}]}}

- name: a key that an API server has folded is not folded again, even if the label changed since
  object:
    <<: *pod
    metadata: {name: web, labels: {rev: "2"}}
    spec:
      containers: *app
      topologySpreadConstraints:
        - {matchLabelKeys: [rev], labelSelector: {matchExpressions: [{key: rev, operator: In, values: ["1"]}]}}
        - {matchLabelKeys: [absent], labelSelector: {}}
  expect:
    object:
      spec:
        topologySpreadConstraints:
          - {matchLabelKeys: null, labelSelector: {matchExpressions: [{values: ["1"]}]}}
          - {matchLabelKeys: null, labelSelector: {}}

- name: a required union of namespaces needs them all
  withoutContext: true
  object:
    <<: *pod
    spec:
      enableServiceLinks: false
      containers: *app
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {}, namespaces: [data], namespaceSelector: {matchLabels: {stage: live}}}
  expect: {needs: [Namespace, Namespace shop]}

- name: a workload's preview keeps what needs a pod
  object:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report}
    spec:
      jobTemplate:
        spec:
          template:
            metadata: {labels: {app.kubernetes.io/name: report}}
            spec:
              containers: *app
              topologySpreadConstraints: [{labelSelector: {}, matchLabelKeys: [job-name]}]
              volumes: [{name: id, projected: {sources: [{serviceAccountToken: {path: token}}]}}]
  expect:
    action: Preview
    tokens: []
    object:
      spec:
        jobTemplate:
          spec:
            template:
              metadata: {labels: {vcluster.loft.sh/label-a-x-71dafa318e: report, vcluster.loft.sh/namespace: shop}}
              spec:
                hostname: null
                dnsPolicy: None
                topologySpreadConstraints: [{matchLabelKeys: [job-name], labelSelector: {matchLabels: {vcluster.loft.sh/namespace: shop}}}]
                volumes: [{projected: {sources: [{serviceAccountToken: {path: token}}]}}]

- name: each container's envFrom wins over service variables, with its prefix
  related:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: proxy, namespace: shop}, data: {KUBERNETES_PORT: "1", OTHER: x}, binaryData: {KUBERNETES_SERVICE_PORT: eA==}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: proxy, namespace: blog}, data: {KUBERNETES_SERVICE_HOST: theirs}}
    - {apiVersion: v1, kind: Secret, metadata: {name: proxy, namespace: shop}, data: {TCP: eA==, TCP_ADDR: eA==, TCP_PORT: eA==}, stringData: {TCP_PROTO: x}}
  object:
    <<: *pod
    spec:
      initContainers: [{name: first, envFrom: [&plain {configMapRef: {name: proxy}}, {secretRef: {name: proxy}}]}]
      containers: [{name: app, envFrom: [&prefixed {prefix: KUBERNETES_PORT_443_, secretRef: {name: proxy}}]}]
      ephemeralContainers: [{name: debug, envFrom: [*plain, *prefixed]}]
  expect:
    findings: []
    object:
      spec:
        initContainers: [{env: [{name: KUBERNETES_PORT_443_TCP}, {name: KUBERNETES_PORT_443_TCP_ADDR}, {name: KUBERNETES_PORT_443_TCP_PORT}, {name: KUBERNETES_PORT_443_TCP_PROTO}, &host {name: KUBERNETES_SERVICE_HOST}, &port {name: KUBERNETES_SERVICE_PORT}, &https {name: KUBERNETES_SERVICE_PORT_HTTPS}]}]
        containers: [{env: [{name: KUBERNETES_PORT}, *host, *port, *https]}]
        ephemeralContainers: [{env: [*host, *port, *https]}]

- name: a source that comes later cannot win, and the tenant is told
  related: &cache [{apiVersion: v1, kind: Service, metadata: {name: cache, namespace: shop}, spec: {clusterIP: 10.96.0.9}}]
  object: {<<: *pod, spec: {containers: [{name: app, envFrom: [{secretRef: {name: later}}]}]}}
  expect: {action: Create, findings: [env-source-missing]}

- name: unless it is optional, or its prefix fits no variable
  related: *cache
  object: {<<: *pod, spec: {containers: [{name: app, envFrom: [{secretRef: {name: later, optional: true}}, {prefix: APP_, secretRef: {name: other}}]}]}}
  expect: {action: Create, findings: []}

- name: without a class the host's default class decides the priority
  rules: {defaults: {sync: {priorityClasses: fromHost}}}
  object: {<<: *pod, spec: {containers: *app, priority: 0, preemptionPolicy: PreemptLowerPriority}}
  expect: {action: Create, object: {spec: {priority: null, preemptionPolicy: null}}}

- name: the hosts file's container shares pod-level resources
  object: {<<: *pod, spec: {containers: *app, subdomain: peers, resources: {requests: {memory: 8Mi}}}}
  expect: {findings: [], object: {spec: {initContainers: [{name: vcluster-rewrite-hosts, resources: null}]}}}

- name: and takes a name that is free
  object: {<<: *pod, spec: {containers: *app, subdomain: peers, volumes: [{name: vcluster-rewrite-hosts}]}}
  expect: {object: {spec: {initContainers: [&free {name: vcluster-rewrite-hosts-1}], volumes: [{name: vcluster-rewrite-hosts}, *free], containers: [{volumeMounts: [*free]}]}}}

- name: a Windows pod does without it
  object: {<<: *pod, spec: {containers: *app, subdomain: peers, os: {name: windows}}}
  expect: &windows {findings: [unsupported-field], object: {spec: {initContainers: null, volumes: null, subdomain: null}}}

- name: so does one that only selects Windows nodes
  object: {<<: *pod, spec: {containers: *app, subdomain: peers, nodeSelector: {kubernetes.io/os: windows}}}
  expect: *windows

- name: the full name as host name becomes an override
  object: &full_name {<<: *pod, spec: {containers: *app, subdomain: peers, setHostnameAsFQDN: true}}
  expect:
    findings: []
    object:
      spec:
        setHostnameAsFQDN: null
        hostnameOverride: web.peers.shop.svc.cluster.local
        initContainers:
          - args: [-c, 'sed -E ''s/^([^#[:space:]]+[[:space:]]+)web(\.peers\.shop\.svc\.cluster\.local)?$/\1web.peers.shop.svc.cluster.local web/'' /etc/hosts >/hosts/hosts']

- name: which an older host does not have
  hostVersion: v1.34.3
  object: *full_name
  expect: &short_name {findings: [unsupported-field], object: {spec: {hostnameOverride: null}}}

- name: and which a kubelet would cut
  object: {<<: *pod, spec: {containers: *app, subdomain: a-subdomain-that-leaves-no-room-for-more, setHostnameAsFQDN: true}}
  expect: *short_name

- name: the tenant's choice of propagation stands, and so does a mount that can have none
  object:
    <<: *pod
    spec:
      containers:
        - name: app
          volumeMounts:
            - {mountPath: /var/log, mountPropagation: None}
            - {mountPath: /var/log/pods, recursiveReadOnly: IfPossible}
            - {mountPath: /var/lib/kubelet/pods, recursiveReadOnly: Disabled}
  expect: {object: {spec: {containers: [{volumeMounts: [{mountPropagation: None}, {mountPropagation: null}, {mountPropagation: HostToContainer}]}]}}}

- name: a pod's group is renamed
  object: {<<: *pod, spec: {containers: *app, schedulingGroup: {podGroupName: gang}}}
  expect: {references: [PodGroup shop gang], object: {spec: {schedulingGroup: {podGroupName: gang-x-shop-x-a}}}}

- name: a comparison gets round no reserved taint
  rules: {reservedTaints: [tier]}
  object: {<<: *pod, spec: {containers: *app, tolerations: [{key: tier, operator: Gt, value: "0"}, {key: tier, operator: Lt, value: "9"}, &sla {key: sla, operator: Gt, value: "900"}]}}
  expect: {findings: [reserved-taint, reserved-taint], object: {spec: {tolerations: [*sla]}}}
