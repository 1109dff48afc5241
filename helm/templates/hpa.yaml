{{- with .Values.autoscaling }}
{{- if (include "vtranslate.scaling" $ | fromYaml).hasAutoscaler }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "vtranslate.metadata" (dict "root" $) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "vtranslate.fullname" $ }}}
  minReplicas: {{ .enabled | ternary .minReplicas $.Values.replicas }}
  maxReplicas: {{ .enabled | ternary .maxReplicas $.Values.replicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .targetCPUUtilizationPercentage }}}
  behavior:
    # Clients find a new replica only when a connection ages out, so give it time to take its share.
    scaleUp:
      policies: [{type: Percent, value: 100, periodSeconds: 120}]
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 120}]
{{- end }}
{{- end }}
