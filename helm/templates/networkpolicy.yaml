{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "vtranslate.metadata" (dict "root" $) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "vtranslate.selectorLabels" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty list would admit everything, so it is left out. */}}
  {{- if or .clients .scrapers }}
  ingress:
    {{- with .clients }}
    - ports: [{port: grpc}]
      from: {{ toJson . }}
    {{- end }}
    {{- with .scrapers }}
    - ports: [{port: metrics}]
      from: {{ toJson . }}
    {{- end }}
  {{- end }}
  egress:
    {{- include "vtranslate.egress" (dict "policy" . "toApiServer" $.Values.authentication.enabled) | nindent 4 }}
{{- end }}
{{- end }}
