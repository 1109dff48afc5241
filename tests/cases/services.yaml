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
