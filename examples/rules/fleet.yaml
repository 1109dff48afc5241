# Every team has its own nodes, and pulls through the host's mirror.
version: 1
generation: 1
reservedTaints: [dedicated]
defaults:
  annotations:
    fromHost: [kubernetes.io/elb.*]
  pods:
    images: {"docker.io/*": "mirror.example.com/docker/*"}
tenants:
  - match: {namespace: "team-*"}
    pods:
      nodeSelector: {dedicated: "${tenant.namespace}"}
      tolerations: ["dedicated=${tenant.namespace}:NoSchedule"]
  - match: {namespace: team-ml}
    pods:
      runtimeClassName: nvidia
