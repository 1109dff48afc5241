{{- if and .Values.tls.enabled .Values.tls.certManager.enabled }}
{{- if .Values.tls.existingSecret }}{{ fail "set tls.existingSecret or tls.certManager.enabled, not both" }}{{ end }}
{{- $_ := required "tls.certManager.issuerRef.name must name an Issuer or ClusterIssuer" .Values.tls.certManager.issuerRef.name }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "vtranslate.metadata" (dict "root" .) | nindent 2 }}
spec:
  secretName: {{ include "vtranslate.tlsSecret" . }}
  issuerRef: {{ toJson .Values.tls.certManager.issuerRef }}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  usages: [digital signature, server auth]
  dnsNames:
    {{- include "vtranslate.dnsNames" . | trim | nindent 4 }}
{{- end }}
