{{- if include "vtranslate.generatesCertificate" . }}
{{- /* A Job makes the certificate in the cluster, so rendering needs no randomness and no manifest holds a key. */}}
{{- $secret := include "vtranslate.tlsSecret" . }}
{{- $configMap := print (include "vtranslate.fullname" .) "-ca" }}
{{- $account := print (include "vtranslate.fullname" .) "-issuer" }}
{{- /* Argo CD waits for this wave, so the Job marks an earlier certificate as kept before anything is pruned. */}}
{{- $first := toJson (dict "argocd.argoproj.io/sync-wave" "-1") }}
{{- $pod := include "vtranslate.issuerPod" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-issuer") | nindent 2 }}
  annotations: {{ $first }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-issuer") | nindent 2 }}
  annotations: {{ $first }}
# The Job creates by server-side apply, where `create` can be held to a name.
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ quote $secret }}], verbs: [get, create, patch]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ quote $configMap }}], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-issuer") | nindent 2 }}
  annotations: {{ $first }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $account }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote .Release.Namespace }}}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "vtranslate.metadata" (dict "root" $ "suffix" "-issuer") | nindent 2 }}
  annotations: {{ $first }}
spec:
  podSelector:
    matchLabels:
      {{- include "vtranslate.issuerLabels" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    {{- include "vtranslate.egress" (dict "policy" . "toApiServer" true) | nindent 4 }}
{{- end }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A Job's pod cannot be changed, so another pod or revision is another Job. */}}
  name: {{ include "vtranslate.fullname" . | trunc 47 | trimSuffix "-" }}-issuer-{{ print $pod .Release.Revision | sha256sum | trunc 8 }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "vtranslate.labels" . | nindent 4 }}
  annotations: {{ $first }}
spec:
  backoffLimit: 20
  template:
    {{- $pod | nindent 4 }}
{{- /* Helm deletes what leaves its manifest, so a certificate that a release holds stays there. */}}
{{- $held := lookup "v1" "Secret" .Release.Namespace $secret }}
{{- if eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $held) .Release.Name }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-tls") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
type: kubernetes.io/tls
data:
  {{- toYaml $held.data | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vtranslate.metadata" (dict "root" . "suffix" "-ca") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  ca.crt: {{ get $held.data "ca.crt" | b64dec | quote }}
{{- end }}
{{- end }}
