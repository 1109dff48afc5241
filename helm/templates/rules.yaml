{{- $rules := deepCopy (.Values.rules | default dict) }}
{{- with .Values.rulesFile }}
  {{- if $rules }}{{ fail "set rules or rulesFile, not both" }}{{ end }}
  {{- $rules = fromYaml . }}
  {{- with $rules.Error }}{{ fail (print "rulesFile is no rules file; try `vtranslate rules check` on it: " .) }}{{ end }}
{{- end }}
{{- /* Without a cluster the revision stays 1, and clients would flap between replicas whose rules differ. */}}
{{- if and $rules (not (hasKey $rules "generation")) (not (include "vtranslate.seesCluster" .)) }}
  {{- $_ := set $rules "generation" (toJson $rules | sha256sum | trunc 7 | print "0x" | int64) }}
{{- end }}
{{- $_ := set $rules "version" ($rules.version | default 1) }}
{{- $_ := set $rules "generation" (add ($rules.generation | default 0) .Release.Revision) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-rules") | nindent 2 }}
data:
  rules.yaml: |
    {{- toYaml $rules | nindent 4 }}
