{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-dashboard" "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  vtranslate.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
