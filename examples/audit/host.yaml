# A small host with two tenants, cut down to the fields that matter. node-3 is dedicated to team-a.
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1, topology.kubernetes.io/zone: east}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels: {kubernetes.io/hostname: node-2, topology.kubernetes.io/zone: west}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels: {kubernetes.io/hostname: node-3, topology.kubernetes.io/zone: west}
spec:
  taints: [{key: dedicated, value: team-a, effect: NoSchedule}]
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
# The host's own database repels every pod with its label, in any namespace.
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  namespace: data
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
spec:
  nodeName: node-1
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, namespaceSelector: {}, labelSelector: {matchLabels: {app: db}}}
  containers: [{name: db, image: db}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-1
  namespace: data
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
spec:
  nodeName: node-2
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, namespaceSelector: {}, labelSelector: {matchLabels: {app: db}}}
  containers: [{name: db, image: db}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# So the database of the tenant blue finds no node.
apiVersion: v1
kind: Pod
metadata:
  name: db-0-x-shop-x-blue
  namespace: team-a
  labels: {app: db, vcluster.loft.sh/managed-by: blue, vcluster.loft.sh/namespace: shop}
  annotations:
    vcluster.loft.sh/object-name: db-0
    vcluster.loft.sh/owner-references: '[{"kind":"StatefulSet","name":"db","controller":true}]'
  ownerReferences: [{apiVersion: v1, kind: Service, name: blue, controller: true}]
spec:
  containers: [{name: db, image: db}]
status: {phase: Pending}
---
# Both of its web replicas are on one node, and one has its token in an annotation.
apiVersion: v1
kind: Pod
metadata:
  name: web-0-x-shop-x-blue
  namespace: team-a
  labels: {app: web, vcluster.loft.sh/managed-by: blue, vcluster.loft.sh/namespace: shop}
  annotations:
    vcluster.loft.sh/object-name: web-0
    vcluster.loft.sh/owner-references: '[{"kind":"StatefulSet","name":"web","controller":true}]'
    vcluster.loft.sh/token-qhzkwmra: not-a-real-token
  ownerReferences: [{apiVersion: v1, kind: Service, name: blue, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: web, image: web}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1-x-shop-x-blue
  namespace: team-a
  labels: {app: web, vcluster.loft.sh/managed-by: blue, vcluster.loft.sh/namespace: shop}
  annotations:
    vcluster.loft.sh/object-name: web-1
    vcluster.loft.sh/owner-references: '[{"kind":"StatefulSet","name":"web","controller":true}]'
  ownerReferences: [{apiVersion: v1, kind: Service, name: blue, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: web, image: web}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# vcluster copies maxUnavailable as it is.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web-x-shop-x-blue
  namespace: team-a
  labels: {vcluster.loft.sh/managed-by: blue, vcluster.loft.sh/namespace: shop}
  annotations: {vcluster.loft.sh/object-name: web}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: web}}
---
# The tenant red tolerates every taint.
apiVersion: v1
kind: Pod
metadata:
  name: api-0-x-shop-x-red
  namespace: team-b
  labels: {app: api, vcluster.loft.sh/managed-by: red, vcluster.loft.sh/namespace: shop}
  annotations:
    vcluster.loft.sh/object-name: api-0
    vcluster.loft.sh/owner-references: '[{"kind":"StatefulSet","name":"api","controller":true}]'
  ownerReferences: [{apiVersion: v1, kind: Service, name: red, controller: true}]
spec:
  nodeName: node-3
  tolerations: [{operator: Exists}]
  containers: [{name: api, image: api}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: queue-0-x-shop-x-red
  namespace: team-b
  labels: {app: queue, vcluster.loft.sh/managed-by: red, vcluster.loft.sh/namespace: shop}
  annotations:
    vcluster.loft.sh/object-name: queue-0
    vcluster.loft.sh/owner-references: '[{"kind":"StatefulSet","name":"queue","controller":true}]'
  ownerReferences: [{apiVersion: v1, kind: Service, name: red, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: queue, image: queue}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
