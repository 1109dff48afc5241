apiVersion: v1
kind: Service
metadata:
  {{- include "vtranslate.metadata" (dict "root" .) | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  selector:
    {{- include "vtranslate.selectorLabels" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.service.port }}, targetPort: grpc, appProtocol: {{ .Values.tls.enabled | ternary "tls" "grpc" }}}
---
# For syncers, which spread their calls over its addresses, and for Prometheus.
apiVersion: v1
kind: Service
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-headless" "labels" (dict "app.kubernetes.io/component" "headless")) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "vtranslate.selectorLabels" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.service.port }}, targetPort: grpc, appProtocol: {{ .Values.tls.enabled | ternary "tls" "grpc" }}}
    - {name: metrics, port: 9464, targetPort: metrics, appProtocol: http}
