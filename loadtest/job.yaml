# Loads the release `vtranslate` from within its own namespace. Its real tenants will feel it, so use a release of its own.
# The image is the Dockerfile's stage `loadtest`. The tables go to the log.
apiVersion: batch/v1
kind: Job
metadata:
  name: vtranslate-loadtest
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 1800
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: loadtest
          image: vtranslate-loadtest:0.2.0
          env:
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          args:
            - --target=vtranslate-headless.$(NAMESPACE).svc:50051
            - --namespace=$(NAMESPACE)
            - --ca=/credentials/ca.crt
            - --token-file=/credentials/token
            - --out=/results
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: credentials, mountPath: /credentials, readOnly: true}
            - {name: results, mountPath: /results}
      volumes:
        - name: credentials
          projected:
            sources:
              - configMap: {name: vtranslate-ca}
              - serviceAccountToken: {audience: vtranslate, expirationSeconds: 3600, path: token}
        - name: results
          emptyDir: {}
