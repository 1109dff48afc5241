# The rules of the servers that the load test starts. Each tenant of the fleet has its own, as in production.
version: 1
reservedTaints: [dedicated]
tenants:
  - match: {namespace: "fleet-*"}
    pods:
      nodeSelector: {dedicated: "${tenant.namespace}"}
      tolerations: ["dedicated=${tenant.namespace}:NoSchedule"]
