package harness

import "fmt"

// OneOnEachNode is what a chart installs, on the host and in each tenant alike.
func OneOnEachNode(replicas int) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: etcd}
spec:
  replicas: %d
  podManagementPolicy: Parallel
  selector: {matchLabels: {app.kubernetes.io/name: etcd}}
  template:
    metadata: {labels: {app.kubernetes.io/name: etcd}}
    spec:
      containers: [{name: main, image: "registry.example/app:1"}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              namespaceSelector: {}
              labelSelector: {matchLabels: {app.kubernetes.io/name: etcd}}`, replicas)
}
