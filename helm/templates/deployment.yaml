{{- $name := include "vtranslate.fullname" . }}
{{- $host := contains ":" .Values.listenAddress | ternary (printf "[%s]" .Values.listenAddress) .Values.listenAddress }}
{{- $scaling := include "vtranslate.scaling" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "vtranslate.metadata" (dict "root" .) | nindent 2 }}
  {{- if hasKey $scaling "replicas" }}
  annotations: {vtranslate/states-replicas: "true"}
  {{- end }}
spec:
  {{- if hasKey $scaling "replicas" }}
  replicas: {{ $scaling.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  # Time for clients to find a new replica before the next old one goes.
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "vtranslate.selectorLabels" . | nindent 6 }}
  template:
    # No checksum: the server reloads its rules and its certificate.
    metadata:
      labels:
        {{- merge (include "vtranslate.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: {{ .Values.authentication.enabled }}
      # The kubelet would set variables such as VTRANSLATE_PORT, in the namespace of the server's own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.timeoutSeconds 5 }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "vtranslate.selectorLabels" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: vtranslate
          image: {{ include "vtranslate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen={{ $host }}:{{ .Values.service.port }}
            - --metrics-listen={{ $host }}:9464
            - --rules=/etc/vtranslate/rules/rules.yaml
            {{- range .Values.rulesConfigMaps }}
            - --rules=/etc/vtranslate/more-rules/{{ . }}
            {{- end }}
            - --log-level={{ .Values.logLevel }}
            - --shutdown-delay={{ .Values.shutdown.delaySeconds }}s
            - --shutdown-timeout={{ .Values.shutdown.timeoutSeconds }}s
            {{- if .Values.tls.enabled }}
            - --tls-cert=/etc/vtranslate/tls/tls.crt
            - --tls-key=/etc/vtranslate/tls/tls.key
            {{- end }}
            {{- with .Values.authentication }}
            {{- if .enabled }}
            - {{ print "--token-keys-api-server=" .apiServer | quote }}
            - {{ print "--token-audience=" .audience | quote }}
            {{- range .issuers }}
            - {{ print "--token-issuer=" . | quote }}
            {{- end }}
            {{- range .adminAccounts }}
            - {{ print "--admin-account=" . | quote }}
            {{- end }}
            {{- else }}
            - --allow-unauthenticated
            {{- end }}
            {{- end }}
            {{- range $key, $value := .Values.limits }}
            - --{{ kebabcase $key }}={{ kindIs "string" $value | ternary $value (int64 $value) }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env: {{ toJson . }}
          {{- end }}
          ports:
            - {name: grpc, containerPort: {{ .Values.service.port }}}
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          # Patient, so that a busy replica is not restarted onto its neighbours.
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: rules, mountPath: /etc/vtranslate/rules, readOnly: true}
            {{- range $index, $configMap := .Values.rulesConfigMaps }}
            - {name: more-rules-{{ $index }}, mountPath: /etc/vtranslate/more-rules/{{ $configMap }}, readOnly: true}
            {{- end }}
            {{- if .Values.tls.enabled }}
            - {name: tls, mountPath: /etc/vtranslate/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: rules
          configMap: {name: {{ $name }}-rules}
        {{- range $index, $configMap := .Values.rulesConfigMaps }}
        - name: more-rules-{{ $index }}
          configMap: {name: {{ quote $configMap }}}
        {{- end }}
        {{- if .Values.tls.enabled }}
        - name: tls
          secret: {secretName: {{ include "vtranslate.tlsSecret" . | quote }}}
        {{- end }}
