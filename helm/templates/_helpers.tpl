{{/* Short enough for the longest suffix, "-headless", to fit in a Service's name. */}}
{{- define "vtranslate.fullname" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "vtranslate.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "vtranslate.labels" -}}
{{ include "vtranslate.selectorLabels" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes a dict: `root`, and optionally a `suffix` for the name and more `labels`. */}}
{{- define "vtranslate.metadata" -}}
name: {{ include "vtranslate.fullname" .root }}{{ .suffix }}
namespace: {{ quote .root.Release.Namespace }}
labels:
  {{- merge (include "vtranslate.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- define "vtranslate.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{/* Each source has a name of its own, so that changing the source never takes over another's Secret. */}}
{{- define "vtranslate.tlsSecret" -}}
{{- $suffix := .Values.tls.certManager.enabled | ternary "-certificate" "-tls" -}}
{{- .Values.tls.existingSecret | default (print (include "vtranslate.fullname" .) $suffix) -}}
{{- end }}

{{- define "vtranslate.generatesCertificate" -}}
{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) (not .Values.tls.certManager.enabled) }}true{{ end -}}
{{- end }}

{{/* Every name of both Services, as a YAML list. */}}
{{- define "vtranslate.dnsNames" -}}
{{- $name := include "vtranslate.fullname" . -}}
{{- range list $name (print $name "-headless") }}
- {{ . }}
- {{ . }}.{{ $.Release.Namespace }}
- {{ . }}.{{ $.Release.Namespace }}.svc
- {{ . }}.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}
{{- end }}
{{- end }}

{{/* A NetworkPolicy's egress rules. Takes a dict: the `policy`'s values, and `toApiServer`. */}}
{{- define "vtranslate.egress" -}}
- ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
{{- if and .toApiServer .policy.apiServerPorts }}
- ports:
    {{- range .policy.apiServerPorts }}
    - port: {{ . }}
    {{- end }}
{{- end }}
{{- with .policy.extraEgress }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Empty under `helm template`, where even a list is not found. */}}
{{- define "vtranslate.seesCluster" -}}
{{- if lookup "apps/v1" "Deployment" .Release.Namespace "" }}true{{ end -}}
{{- end }}
