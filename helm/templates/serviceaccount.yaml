# It needs no role: Kubernetes lets every ServiceAccount read the keys that sign tokens.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "vtranslate.metadata" (dict "root" .) | nindent 2 }}
