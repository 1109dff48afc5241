{{/*
A Deployment falls to one replica when `replicas` leaves its manifest, and server-side apply refuses to set a count that
an autoscaler owns. So the field never leaves, and an autoscaler never hands the count back: without autoscaling, it is
held to one number. Rendering without a cluster cannot see which of the two came before, and always takes an autoscaler.

Gives YAML: `hasAutoscaler`, and `replicas` if the Deployment states them.
*/}}
{{- define "vtranslate.scaling" -}}
{{- $name := include "vtranslate.fullname" . }}
{{- $deployment := lookup "apps/v1" "Deployment" .Release.Namespace $name }}
{{- $autoscaler := lookup "autoscaling/v2" "HorizontalPodAutoscaler" .Release.Namespace $name }}
{{- $isFixed := not .Values.autoscaling.enabled }}
{{- /* No autoscaler goes down to zero. */}}
{{- if and $isFixed (or (not .Values.replicas) (and (include "vtranslate.seesCluster" .) (not $autoscaler))) }}
replicas: {{ .Values.replicas }}
{{- else }}
hasAutoscaler: true
{{- if and $deployment (not $autoscaler) }}
replicas: {{ max $deployment.spec.replicas .Values.autoscaling.minReplicas }}
{{- else if dig "metadata" "annotations" "vtranslate/states-replicas" "" $deployment }}
replicas: {{ $deployment.spec.replicas }}
{{- end }}
{{- end }}
{{- end }}
