- name: only the node port that the tenant chose is sent
  object:
    apiVersion: v1
    kind: Service
    metadata:
      name: web
      managedFields:
        - {manager: helm, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":80,"protocol":"TCP"}': {"f:nodePort": {}}}}}}
        - {manager: vtranslate, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":81,"protocol":"TCP"}': {"f:nodePort": {}}}}}}
    spec: {type: NodePort, clusterIP: 10.96.1.1, selector: {}, ports: [{name: a, port: 80, nodePort: 30080}, {name: b, port: 81, nodePort: 30081}]}
  expect: {object: {spec: {clusterIP: null, selector: null, ports: [{nodePort: 30080}, {nodePort: null}]}}}

- name: an intercepted create has only chosen ports
  object: {apiVersion: v1, kind: Service, metadata: {name: web, uid: null}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}
  expect: {object: {spec: {ports: [{nodePort: 30080}]}}}

- name: changed ports keep the host's node ports
  object: &balancer
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {type: LoadBalancer, externalTrafficPolicy: Local, clusterIP: 10.96.1.1, ports: [{name: a, port: 80}]}
  hostEdit: &allocated
    spec: {clusterIP: 10.96.2.2, clusterIPs: [10.96.2.2], healthCheckNodePort: 31000, ports: [{name: a, port: 80, nodePort: 32000}]}
  edit: {spec: {ports: [{name: b, port: 443}, {name: a, port: 8080}]}}
  expect: {object: {spec: {clusterIP: 10.96.2.2, healthCheckNodePort: 31000, ports: [{nodePort: null}, {port: 8080, nodePort: 32000}]}}}

- name: allocations that no longer apply go
  object: *balancer
  hostEdit: *allocated
  edit: {spec: {type: ExternalName, externalName: example.com, externalTrafficPolicy: null, clusterIP: null}}
  expect: {object: {spec: {clusterIP: null, clusterIPs: null, healthCheckNodePort: null, ports: [{nodePort: null}]}}}

- name: a recreated Service keeps its copy, which cannot become headless
  object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
  hostEdit: {spec: {clusterIP: 10.96.2.2}}
  edit: {metadata: {uid: second}, spec: {clusterIP: None}}
  expect:
    findings: [immutable-field]
    object: {metadata: {annotations: {vcluster.loft.sh/object-uid: second}}, spec: {clusterIP: 10.96.2.2}}

- name: the virtual Service takes the host's address in three patches
  toVirtual: true
  object: *balancer
  hostEdit: *allocated
  edit:
    metadata:
      annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 192.0.2.0/24}
      managedFields: [{manager: helm}, {manager: vtranslate}]
    spec: {loadBalancerSourceRanges: [192.0.2.0/24]}
  expect:
    bodies:
      - {spec: {type: ExternalName}}
      - {spec: {type: LoadBalancer, clusterIP: 10.96.2.2, externalTrafficPolicy: Local, loadBalancerSourceRanges: [192.0.2.0/24]}}
      - {metadata: {managedFields: [{manager: helm}]}}
    object:
      metadata: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 192.0.2.0/24, vtranslate/saved-spec: null}}
      spec: {externalName: null, healthCheckNodePort: 31000, ports: [{nodePort: 32000}]}

# The annotation is a stored format: an upgrade may find a Service in this state.
- name: the interim state is resumed, with the tenant's edits since
  toVirtual: true
  object: *balancer
  hostEdit: *allocated
  edit: &interim
    metadata:
      annotations:
        vtranslate/saved-spec: '{"spec":{"type":"LoadBalancer","externalTrafficPolicy":"Local","clusterIP":"10.96.1.1","ports":[{"name":"a","port":80}]}}'
    spec: {type: ExternalName, externalName: address-change.vtranslate.invalid, externalTrafficPolicy: null, clusterIP: null, sessionAffinity: ClientIP}
  expect:
    writes: [Virtual Patch Service, Virtual Patch Service]
    object: {spec: {type: LoadBalancer, externalName: null, clusterIP: 10.96.2.2, sessionAffinity: ClientIP}}

- name: and is never sent to the host
  object: *balancer
  hostEdit: *allocated
  edit: *interim
  expect: {object: {spec: {type: LoadBalancer, externalName: null, externalTrafficPolicy: Local, sessionAffinity: ClientIP}}}

- name: a failure before the last patch is made up for
  toVirtual: true
  object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
  edit: {metadata: {managedFields: [{manager: helm}, {manager: vtranslate, fieldsV1: {"f:spec": {}}}]}}
  expect: {bodies: [{metadata: {managedFields: [{manager: helm}]}}]}

- name: a chosen node port that is on its way to the host is not undone
  toVirtual: true
  object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80}]}}
  hostEdit: {spec: {ports: [{port: 80, nodePort: 32000}]}}
  edit:
    metadata: {managedFields: [{manager: helm, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":80,"protocol":"TCP"}': {"f:nodePort": {}}}}}}]}
    spec: {ports: [{port: 80, nodePort: 30080}]}
  expect: {action: None}

- name: the API Service is never touched
  object: {apiVersion: v1, kind: Service, metadata: {name: kubernetes, namespace: default}}
  expect: {action: Skip}

- name: Endpoints wait for their Service
  withoutContext: true
  object: &endpoints {apiVersion: v1, kind: Endpoints, metadata: {name: db}}
  expect: {action: Preview, needs: [Service shop db]}

- name: their copy goes when the Service gets a selector
  related: [{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}}]
  relatedLater: [{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {selector: {app: db}}}]
  object: *endpoints
  edit: {}
  expect: {writes: [Host Delete Endpoints]}

- name: the host's own make way when the Service loses its selector
  related: &selectorless [{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}}]
  object: *endpoints
  hostEdit: {metadata: {annotations: null, labels: {endpoints.kubernetes.io/managed-by: endpoint-controller}}}
  expect: {writes: [Host Delete Endpoints]}

- name: but not those that somebody else made from the Service's labels
  related: *selectorless
  object: *endpoints
  hostEdit: {metadata: {annotations: null}}
  expect: {error: NOT_OURS}

- name: nor another tenant's
  related: *selectorless
  object: *endpoints
  hostEdit:
    metadata:
      annotations: null
      labels: {endpoints.kubernetes.io/managed-by: endpoint-controller, vcluster.loft.sh/managed-by: other}
  expect: {error: NOT_OURS}

- name: nor the copy of those that the virtual cluster's controller left
  related: *selectorless
  object: {<<: *endpoints, metadata: {name: db, labels: {endpoints.kubernetes.io/managed-by: endpoint-controller}}}
  edit: {subsets: [{addresses: [{ip: 192.0.2.1}]}]}
  expect: {writes: [Host Patch Endpoints]}

- name: the host mirrors Endpoints into slices itself
  object:
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: db-x, labels: {kubernetes.io/service-name: db, endpointslice.kubernetes.io/managed-by: endpointslicemirroring-controller.k8s.io}}
  expect: {action: Skip}

- name: ports that the host has yet to see do not get one node port twice
  toVirtual: true
  object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{name: a, port: 80}]}}
  hostEdit: {spec: {ports: [{name: a, port: 80, nodePort: 32000}]}}
  edit: {spec: {ports: [{name: a, port: 8080, nodePort: 30001}, {name: b, port: 80, nodePort: 30002}]}}
  expect: {action: None}

- name: a chosen address and policy are sent, and what was allocated is not
  object: &chosen
    apiVersion: v1
    kind: Service
    metadata: {name: web, managedFields: [{manager: helm, fieldsV1: {"f:spec": {"f:clusterIP": {}, "f:ipFamilyPolicy": {}}}}]}
    spec: &dual {clusterIP: 10.96.0.9, clusterIPs: [10.96.0.9, "fd00::9"], ipFamilies: [IPv4, IPv6], ipFamilyPolicy: PreferDualStack}
  expect: {object: {spec: {clusterIP: 10.96.0.9, clusterIPs: null, ipFamilies: null, ipFamilyPolicy: PreferDualStack}}}

- name: two chosen addresses bring what the host needs to take them
  object: {<<: *chosen, metadata: {name: web, managedFields: [{manager: helm, fieldsV1: {"f:spec": {"f:clusterIPs": {}}}}]}}
  expect: {object: {spec: {<<: *dual, ipFamilies: null}}}

- name: going back to one family releases the second address
  object: *chosen
  hostEdit: {spec: *dual}
  edit: {spec: &single {clusterIP: 10.96.0.9, clusterIPs: [10.96.0.9], ipFamilies: [IPv4], ipFamilyPolicy: SingleStack}}
  expect: {findings: [], object: {spec: *single}}

- name: and is not undone while it is on its way
  toVirtual: true
  object: *chosen
  hostEdit: {spec: *dual}
  edit: {spec: *single}
  expect: {action: None}

- name: a host with fewer families than the tenant prefers is at rest
  toVirtual: true
  object: *chosen
  hostEdit: {spec: {<<: *single, ipFamilyPolicy: PreferDualStack}}
  expect: {action: None}

- name: and so is one with more
  toVirtual: true
  object: {<<: *chosen, spec: {<<: *single, ipFamilyPolicy: PreferDualStack}}
  hostEdit: {spec: *dual}
  expect: {action: None}

- name: the second address is the host's
  toVirtual: true
  object: *chosen
  hostEdit: {spec: {<<: *dual, clusterIPs: [10.96.0.9, "fd00::77"]}}
  expect: {object: {spec: {clusterIPs: [10.96.0.9, "fd00::77"], ipFamilyPolicy: PreferDualStack}}}

- name: a choice that the copy already has is no conflict
  object: {<<: *chosen, metadata: {name: web}}
  hostEdit: {spec: *dual}
  edit: {metadata: {managedFields: [{manager: helm, fieldsV1: {"f:spec": {"f:clusterIP": {}, "f:ipFamilies": {}}}}]}}
  expect: {findings: [], bodies: [{spec: null}]}

- name: nor is one that is withdrawn
  object: *chosen
  hostEdit: {spec: *dual}
  edit: {metadata: {managedFields: null}}
  expect: {findings: [], object: {spec: *dual}}

- name: a recreated Service cannot move its copy
  object: *chosen
  hostEdit: {spec: *dual}
  edit: {metadata: {uid: second}, spec: {clusterIP: 10.96.0.8}}
  expect: {findings: [immutable-field], object: {spec: *dual}}

- name: a load balancer's addresses stay away from another type
  toVirtual: true
  object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer}, status: {loadBalancer: {}}}
  hostEdit: {status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
  edit: {spec: {type: NodePort}}
  expect: {action: None}

- name: an external name inside the cluster is the copy's
  object: &alias {apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: db-0.db.data.svc.cluster.local.}}
  expect: {object: {spec: {externalName: db-0.db-x-data-x-a.team-a.svc.cluster.local.}}}

- {name: but not for the tenant's own DNS, toVirtual: true, object: *alias, hostEdit: {}, expect: {action: None}}

- name: each cluster has its own domain
  rules: {defaults: {clusterDomain: tenant.test, hostClusterDomain: host.test}}
  object: {<<: *alias, spec: {type: ExternalName, externalName: kubernetes.default.svc.tenant.test}}
  expect: {object: {spec: {externalName: a.team-a.svc.host.test}}}

- name: a slice of names
  related: [{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}}]
  object:
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: db, labels: {kubernetes.io/service-name: db}}
    addressType: FQDN
    endpoints: [{addresses: [db.data.svc, 10-0-0-1.data.pod.cluster.local, db.data, db.data.svc.example.com, db-x-data-x-a.team-a.svc, db-x-data-x-b.team-a.svc]}]
  expect:
    object:
      endpoints:
        - addresses:
            - db-x-data-x-a.team-a.svc
            - 10-0-0-1.team-a.pod.cluster.local
            - db.data
            - db.data.svc.example.com
            - db-x-data-x-a.team-a.svc
            - db-x-data-x-b-x-team-a-x-a.team-a.svc
