# What the generator picks from where a schema says too little. A key is a type, a field, or `Type.field`.
# A field that is listed here always gets one of its values, and `~` leaves it out.

(string): [a, a, b, c, a-name-so-long-that-its-copy-on-the-host-has-to-be-hashed-01234]
(integer): [1, 2, 80]
(boolean): [true, false]
(map): [{}, {app: a}, {release: b, app.kubernetes.io/name: c}, {vcluster.loft.sh/namespace: a}]
(always): [spec, metadata, devices, requests, exactly]
(often): [volumes, volumeMounts, initContainers, env, envFrom, affinity, tolerations, topologySpreadConstraints,
  sources, podAffinity, podAntiAffinity, labelSelector, selector, subdomain, hostname, ports, addresses,
  rules, http, service, ingress, egress, from, to, claimRef, nodeAffinity, required]
(usual sources): [configMap, secret, projected, downwardAPI, emptyDir, ephemeral, hostPath, csi]

ObjectMeta:
  - {}
  - {labels: {app: a, release: b}}
  - {labels: {app.kubernetes.io/name: c}, annotations: {example.com/note: "two\nlines"}}
  - {labels: {app: b, vcluster.loft.sh/managed-by: other}, annotations: {example.com/note: ""}}
Quantity: [1m, "1", 1Gi]
IntOrString: [1, 80, a]
LabelSelectorRequirement: &requirements
  - {key: app, operator: In, values: [a, b]}
  - {key: release, operator: NotIn, values: [a]}
  - {key: app.kubernetes.io/name, operator: Exists}
  - {key: kubernetes.io/metadata.name, operator: DoesNotExist}
NodeSelectorRequirement: *requirements
status: [~]
apiVersion: [~]
kind: [~]
matchFields: [~, ~, [{key: metadata.name, operator: In, values: [one]}]]
namespace: [~, shop, blog]
ip: [192.0.2.1]

# Pods
Container.name: [a, b, c, d, vcluster-rewrite-hosts]
Container.image: ["web:1", "example.com/web:2"]
ResourceRequirements:
  - {requests: {cpu: 10m}}
  - {requests: {cpu: 10m, memory: 8Mi}, limits: {cpu: 20m, memory: 16Mi}}
  - {limits: {cpu: 20m, memory: 16Mi}}
Container.resources: [~, {requests: {cpu: 5m}}, {requests: {cpu: 5m, memory: 4Mi}, limits: {memory: 8Mi}}]
PodSpec.resources: [~, ~, ~, ~, {requests: {cpu: 20m}}, {limits: {cpu: 20m, memory: 16Mi}}]
PodSpec.os: [~, ~, ~, {name: linux}, {name: windows}]
PodSpec.hostNetwork: [~, ~, ~, ~, ~, true]
PodSpec.nodeName: [~, ~, ~, one]
PodSpec.schedulingGates: [~, ~, [{name: example.com/quota}]]
PodSpec.readinessGates: [~, [{conditionType: example.com/warm}]]
PodSpec.priorityClassName: [~, ~, high, system-cluster-critical]
PodSpec.nodeSelector: [~, ~, {zone: a}]
PodSpec.dnsConfig: [~, ~, {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3], searches: [corp], options: [{name: ndots, value: "1"}]}]
# Admission fills these in or looks them up, and its refusal names no field.
PodSpec.priority: [~]
PodSpec.preemptionPolicy: [~]
PodSpec.overhead: [~]
PodSpec.runtimeClassName: [~]
PodSpec.serviceAccount: [~]
PodSpec.serviceAccountName: [~, default]
PodSpec.ephemeralContainers: [~]
Container.restartPolicy: [~, ~, Always]
mountPath: [/data, /cache, /etc/hosts, /var/log, /var/log/pods, /var/lib/kubelet/pods]
devicePath: [/dev/disk, /etc/hosts]
VolumeMount.readOnly: [~, true]
recursiveReadOnly: [~, Enabled, IfPossible, Disabled]
HostPathVolumeSource.path: [/data, /var/log]
fieldPath: [metadata.name, metadata.namespace, metadata.uid, metadata.labels, "metadata.labels['release']", spec.serviceAccountName]
ResourceFieldSelector: [{resource: limits.cpu, containerName: a}]
expirationSeconds: [~, 600]
ContainerResizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]
Toleration:
  - {operator: Exists}
  - {operator: Exists, effect: NoExecute, tolerationSeconds: 9}
  - {key: dedicated, value: b}
  - {key: slow, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
topologyKey: [kubernetes.io/hostname, zone]
matchLabelKeys: [~, [app], [release]]
mismatchLabelKeys: [~, ~, [app.kubernetes.io/name]]

# Services and what they lead to
ServiceSpec.ports:
  - [{port: 80}]
  - [{name: a, port: 80, targetPort: a}, {name: b, port: 53, protocol: UDP}]
  - [{name: a, port: 443, nodePort: 30020}, {name: b, port: 80}]
ServiceSpec.type: [~, ClusterIP, NodePort, LoadBalancer, LoadBalancer, ExternalName]
externalName: [example.com, a.shop.svc.cluster.local]
clusterIP: [~, ~, ~, None, 10.96.0.77]
clusterIPs: [~]
ipFamilies: [~, [IPv4]]
externalIPs: [~, ~, [192.0.2.7]]
healthCheckNodePort: [~, ~, 30021]
loadBalancerSourceRanges: [~, ~, [192.0.2.0/24]]
trafficDistribution: [~, PreferClose]
EndpointSlice.metadata: [{labels: {kubernetes.io/service-name: manual}}]
addressType: [IPv4]
Endpoint.addresses: [[192.0.2.1]]
targetRef: [~, {kind: Pod, name: a, namespace: shop}]
cidr: [192.0.2.0/24]
except: [~, [192.0.2.8/32]]
host: [~, example.com, "*.example.com"]
HTTPIngressPath.path: [/, /a]
IngressBackend:
  - {service: {name: a, port: {number: 80}}}
  - {service: {name: a-name-so-long-that-its-copy-on-the-host-has-to-be-hashed-01234, port: {name: a}}}
  - {resource: {apiGroup: example.com, kind: Bucket, name: a}}
IngressSpec.defaultBackend: [{service: {name: b, port: {number: 80}}}]

# Data and storage
ConfigMap.data: [~, {a: b}, {KUBERNETES_PORT: "1", b: ""}]
binaryData: [~, {c: AAE=}]
Secret.data: [~, {a: Yg==}, {tls.crt: Yg==, tls.key: Yw==}]
Secret.type: [~, Opaque, example.com/own]
accessModes: [[ReadWriteOnce], [ReadOnlyMany, ReadWriteMany], [ReadWriteOncePod]]
PersistentVolumeClaimSpec.resources: [{requests: {storage: 1Gi}}]
dataSource: [~, ~, ~, ~, {kind: PersistentVolumeClaim, name: a}, {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: b}]
dataSourceRef: [~, ~, ~, ~, {kind: PersistentVolumeClaim, name: a}, {apiGroup: example.com, kind: Backup, name: b}]
PersistentVolumeSpec.capacity: [{storage: 1Gi}, {storage: 2Gi}]
SecretReference: [{name: a, namespace: shop}, {name: b, namespace: blog}]
CSIPersistentVolumeSource.driver: [example.com]
parameters: [~, {tier: fast}, {csi.storage.k8s.io/provisioner-secret-name: a, csi.storage.k8s.io/provisioner-secret-namespace: shop}]

# The rest
PodDisruptionBudgetSpec: [
  {minAvailable: 1, selector: {matchLabels: {app: a}}},
  {minAvailable: 50%, selector: {}},
  {maxUnavailable: 1, selector: {matchExpressions: [{key: release, operator: Exists}]}, unhealthyPodEvictionPolicy: AlwaysAllow},
  {maxUnavailable: 0%},
  {}]
PriorityClass.value: [-1, 1000000000]
