apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {dedicated: team-a}
spec:
  taints: [{key: dedicated, value: team-a, effect: NoSchedule}]
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {dedicated: team-b}
spec:
  taints: [{key: dedicated, value: team-b, effect: NoSchedule}]
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
