{{- if .Values.alerts.enabled }}
{{- $scope := printf "job=%q, namespace=%q" (include "vtranslate.fullname" .) .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "labels" .Values.alerts.labels) | nindent 2 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | replace `job="vtranslate"` $scope | fromYaml | toYaml | nindent 2 }}
{{- end }}
