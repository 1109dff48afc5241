# All that the syncer may do on the host, for the tenant vc-team-a/team-a.
apiVersion: v1
kind: ServiceAccount
metadata: {name: syncer, namespace: vc-team-a}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: syncer, namespace: vc-team-a}
rules:
  - apiGroups: [""]
    resources: [pods, services, persistentvolumeclaims, secrets, configmaps]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods/status, pods/resize, pods/ephemeralcontainers]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: syncer, namespace: vc-team-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncer}
subjects: [{kind: ServiceAccount, name: syncer, namespace: vc-team-a}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vtranslate-syncer}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vtranslate-syncer-vc-team-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vtranslate-syncer}
subjects: [{kind: ServiceAccount, name: syncer, namespace: vc-team-a}]
