{{- if include "vtranslate.generatesCertificate" . }}
{{- /* Made once, since every client holds the authority's certificate. Its key is thrown away. */}}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "vtranslate.tlsSecret" .)).data }}
{{- if not $data }}
  {{- $authority := genCA "vtranslate authority" 3650 }}
  {{- $names := append (include "vtranslate.dnsNames" . | fromYamlArray) "localhost" }}
  {{- $leaf := genSignedCert (include "vtranslate.fullname" .) nil $names 3650 $authority }}
  {{- $data = dict "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) "ca.crt" (b64enc $authority.Cert) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-tls") | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
---
# What clients trust, readable without access to the key.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-ca") | nindent 2 }}
data:
  ca.crt: {{ get $data "ca.crt" | b64dec | quote }}
{{- end }}
