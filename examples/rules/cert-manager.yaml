# The host's cert-manager issues certificates for tenants. The paths are those of cert-manager 1.21.
# The Secret that it writes is a host object: tenants' pods mount it, and nothing copies it back.
version: 1
defaults:
  resources:
    - group: cert-manager.io
      kind: Certificate
      references:
        - {kind: Secret, path: spec.secretName}
        - {kind: Secret, path: spec.keystores.jks.passwordSecretRef.name}
        - {kind: Secret, path: spec.keystores.pkcs12.passwordSecretRef.name}
        # A ClusterIssuer, or an issuer of any other kind, is the host's own and keeps its name.
        - {group: cert-manager.io, kind: Issuer, path: spec.issuerRef, namePath: name, kindPath: kind}

    # The config of a webhook solver is free-form, so a Secret that is named there is not renamed.
    - group: cert-manager.io
      kind: Issuer
      references:
        - {kind: Secret, path: spec.ca.secretName}
        - {kind: Secret, path: spec.acme.privateKeySecretRef.name}
        - {kind: Secret, path: spec.acme.externalAccountBinding.keySecretRef.name}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.acmeDNS.accountSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.akamai.accessTokenSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.akamai.clientSecretSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.akamai.clientTokenSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.azureDNS.clientSecretSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.cloudDNS.serviceAccountSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.cloudflare.apiKeySecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.cloudflare.apiTokenSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.digitalocean.tokenSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.rfc2136.tsigSecretSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.route53.accessKeyIDSecretRef.name"}
        - {kind: Secret, path: "spec.acme.solvers[*].dns01.route53.secretAccessKeySecretRef.name"}
        - {kind: Secret, path: spec.vault.auth.clientCertificate.secretName}
        - {kind: Secret, path: spec.vault.auth.appRole.secretRef.name}
        - {kind: Secret, path: spec.vault.auth.kubernetes.secretRef.name}
        - {kind: Secret, path: spec.vault.auth.tokenSecretRef.name}
        - {kind: Secret, path: spec.vault.caBundleSecretRef.name}
        - {kind: Secret, path: spec.vault.clientCertSecretRef.name}
        - {kind: Secret, path: spec.vault.clientKeySecretRef.name}
        - {kind: Secret, path: spec.venafi.cloud.apiTokenSecretRef.name}
        - {kind: Secret, path: spec.venafi.ngts.credentialsRef.name}
        - {kind: Secret, path: spec.venafi.tpp.caBundleSecretRef.name}
        - {kind: Secret, path: spec.venafi.tpp.credentialsRef.name}
        - {kind: ServiceAccount, path: "spec.acme.solvers[*].dns01.route53.auth.kubernetes.serviceAccountRef.name"}
        - {kind: ServiceAccount, path: spec.vault.auth.aws.serviceAccountRef.name}
        - {kind: ServiceAccount, path: spec.vault.auth.kubernetes.serviceAccountRef.name}
        - group: gateway.networking.k8s.io
          kind: Gateway
          path: spec.acme.solvers[*].http01.gatewayHTTPRoute.parentRefs[*]
          namePath: name
          namespacePath: namespace
