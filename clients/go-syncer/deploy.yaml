# One tenant's syncer. Apply it in the tenant's host namespace, beside:
#
# - the roles that `vtranslate rules rbac` prints,
# - the ConfigMap `syncer`, with the keys name, dns-ip and kubernetes-ip,
# - the Secret `syncer`, whose key kubeconfig is that of an administrator of the virtual cluster,
# - the ConfigMap `vtranslate-ca`, copied from the service's namespace.
#
# README.md has the commands.
apiVersion: v1
kind: ServiceAccount
metadata: {name: syncer}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: syncer}
spec:
  # One holds the Lease, and the other stands by.
  replicas: 2
  selector:
    matchLabels: &labels {app.kubernetes.io/name: vtranslate-syncer}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: syncer
      # The namespace holds all the tenant's Services, and each would add its variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
      containers:
        - name: syncer
          image: vtranslate-syncer:0.2.0
          args:
            - --tenant=$(NAMESPACE)/$(NAME)
            - --dns-ip=$(DNS_IP)
            - --kubernetes-ip=$(KUBERNETES_IP)
            - --virtual-kubeconfig=/etc/syncer/kubeconfig
            - --server=vtranslate-headless.vtranslate.svc:50051
            - --tls-ca=/etc/syncer/ca.crt
            - --token-file=/etc/syncer/token
            - --leader-elect
            - --metrics-listen=:9464
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: NAME, valueFrom: {configMapKeyRef: {name: syncer, key: name}}}
            - {name: DNS_IP, valueFrom: {configMapKeyRef: {name: syncer, key: dns-ip}}}
            - {name: KUBERNETES_IP, valueFrom: {configMapKeyRef: {name: syncer, key: kubernetes-ip}}}
          ports:
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: credentials, mountPath: /etc/syncer, readOnly: true}
      volumes:
        - name: credentials
          projected:
            sources:
              - secret: {name: syncer}
              - configMap: {name: vtranslate-ca}
              - serviceAccountToken: {audience: vtranslate, expirationSeconds: 3600, path: token}
