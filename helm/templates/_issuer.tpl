{{/* Another name than the server's, so that its Services and its budget do not select this pod. */}}
{{- define "vtranslate.issuerLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}-issuer
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* The pod that makes the certificate. It opts out of meshes, whose proxies would keep it from ending. */}}
{{- define "vtranslate.issuerPod" -}}
{{- $name := include "vtranslate.fullname" . -}}
metadata:
  labels:
    {{- merge (include "vtranslate.issuerLabels" . | fromYaml) (dict "sidecar.istio.io/inject" "false") .Values.podLabels | toYaml | nindent 4 }}
  annotations: {{ merge (dict "linkerd.io/inject" "disabled") .Values.podAnnotations | toJson }}
spec:
  serviceAccountName: {{ $name }}-issuer
  automountServiceAccountToken: true
  enableServiceLinks: false
  restartPolicy: OnFailure
  securityContext: {{ toJson .Values.podSecurityContext }}
  {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
  {{- with get $.Values $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- with (.Values.affinity | default dict).nodeAffinity }}
  affinity: {nodeAffinity: {{ toJson . }}}
  {{- end }}
  containers:
    - name: issuer
      image: {{ include "vtranslate.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - certificate
        - {{ print "--api-server=" .Values.authentication.apiServer | quote }}
        - --namespace={{ .Release.Namespace }}
        - --secret={{ include "vtranslate.tlsSecret" . }}
        - --config-map={{ $name }}-ca
        {{- range append (include "vtranslate.dnsNames" . | fromYamlArray) "localhost" }}
        - --dns-name={{ . }}
        {{- end }}
      resources:
        requests: {cpu: 100m, memory: 64Mi}
        limits: {cpu: 100m, memory: 64Mi}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
{{- end }}
