# cert-manager 1.21.3. A ClusterIssuer is the host's offer to everyone, so it has no entry and keeps its name.
- group: cert-manager.io
  kind: Certificate
  references:
    - {kind: Secret, path: spec.secretName, madeOnHost: true}
    - {kind: Secret, path: spec.keystores.jks.passwordSecretRef.name}
    - {kind: Secret, path: spec.keystores.pkcs12.passwordSecretRef.name}
    - {group: cert-manager.io, kind: Issuer, path: spec.issuerRef, namePath: name, kindPath: kind}
    - group: networking.k8s.io
      kind: Ingress
      path: metadata.annotations["acme.cert-manager.io/http01-override-ingress-name"]
  parts:
    - {as: metadata, path: spec.secretTemplate}
  refuse:
    # External issuers follow the convention: AWSPCAIssuer is namespaced, and AWSPCAClusterIssuer is not.
    - name: external-issuers
      paths: [spec.issuerRef.kind]
      when: "!(value in ['', 'Issuer'] || value.contains('Cluster'))"
      reason: this would name an issuer in the host's namespace; use an Issuer or a cluster-scoped issuer
    - name: host-gateways
      paths: [metadata.annotations]
      keys: [acme.cert-manager.io/http01-parentrefname, acme.cert-manager.io/http01-parentrefnamespace]
      reason: this would attach a route to a Gateway of the host's; name your Gateway in an Issuer's parentRefs
    - name: markers
      paths: [spec.secretTemplate.labels, spec.secretTemplate.annotations]
      keys: [vcluster.loft.sh/*, vtranslate/*]
      reason: this key says whose an object is on the host; remove it
    - name: replicators
      paths: [spec.secretTemplate.labels, spec.secretTemplate.annotations]
      keys:
        - reflector.v1.k8s.emberstack.com/*
        - replicator.v1.mittwald.de/*
        - kubed.appscode.com/*
        - cert-manager.io/allow-direct-injection
      reason: this asks the host to copy Secrets between its namespaces; remove it

- group: cert-manager.io
  kind: Issuer
  references:
    - {kind: Secret, path: spec.ca.secretName}
    # cert-manager makes this one unless the tenant brings it. One that it makes stays on the host.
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
    - {group: networking.k8s.io, kind: Ingress, path: "spec.acme.solvers[*].http01.ingress.name"}
    - {kind: Secret, path: "spec.acme.solvers[*].http01.ingress.podTemplate.spec.imagePullSecrets[*].name"}
    - {kind: Secret, path: "spec.acme.solvers[*].http01.gatewayHTTPRoute.podTemplate.spec.imagePullSecrets[*].name"}
  parts:
    - {as: labels, path: "spec.acme.solvers[*].selector.matchLabels"}
    - {as: labels, path: "spec.acme.solvers[*].http01.gatewayHTTPRoute.labels"}
    - {as: metadata, path: "spec.acme.solvers[*].http01.ingress.ingressTemplate.metadata"}
    # The pods that answer challenges. They get no markers, so a tenant's "deny all" does not cut them off.
    - {as: tolerations, path: &ingress "spec.acme.solvers[*].http01.ingress", at: podTemplate.spec.tolerations}
    - {as: nodeSelector, path: *ingress, at: podTemplate.spec.nodeSelector}
    - {as: priorityClassName, path: *ingress, at: podTemplate.spec.priorityClassName}
    - {as: podAffinity, path: *ingress, at: podTemplate.spec.affinity.podAffinity}
    - {as: podAntiAffinity, path: *ingress, at: podTemplate.spec.affinity.podAntiAffinity}
    - {as: metadata, path: *ingress, at: podTemplate.metadata}
    - {as: serviceAccountName, path: "spec.acme.solvers[*].http01.ingress.podTemplate.spec.serviceAccountName"}
    - {as: tolerations, path: &route "spec.acme.solvers[*].http01.gatewayHTTPRoute", at: podTemplate.spec.tolerations}
    - {as: nodeSelector, path: *route, at: podTemplate.spec.nodeSelector}
    - {as: priorityClassName, path: *route, at: podTemplate.spec.priorityClassName}
    - {as: podAffinity, path: *route, at: podTemplate.spec.affinity.podAffinity}
    - {as: podAntiAffinity, path: *route, at: podTemplate.spec.affinity.podAntiAffinity}
    - {as: metadata, path: *route, at: podTemplate.metadata}
    - {as: serviceAccountName, path: "spec.acme.solvers[*].http01.gatewayHTTPRoute.podTemplate.spec.serviceAccountName"}
  refuse:
    - name: ambient-credentials
      paths: ["spec.acme.solvers[*].dns01.route53"]
      when: "value.?secretAccessKeySecretRef.?name.orValue('') == '' && !has(value.auth)"
      reason: this would sign in as the host's cert-manager; set secretAccessKeySecretRef
    - name: ambient-credentials
      paths: ["spec.acme.solvers[*].dns01.azureDNS"]
      when: "has(value.managedIdentity) || value.?clientID.orValue('') == ''"
      reason: this would sign in as the host's cert-manager; set clientID and clientSecretSecretRef
    - name: ambient-credentials
      paths: ["spec.acme.solvers[*].dns01.cloudDNS"]
      when: "value.?serviceAccountSecretRef.?name.orValue('') == ''"
      reason: this would sign in as the host's cert-manager; set serviceAccountSecretRef
    - name: ambient-credentials
      paths: [spec.vault.auth.aws]
      when: "!has(value.serviceAccountRef)"
      reason: this would sign in as the host's cert-manager; use appRole or tokenSecretRef
    - name: host-tokens
      paths:
        - spec.acme.solvers[*].dns01.route53.auth
        - spec.vault.auth.aws.serviceAccountRef
        - spec.vault.auth.kubernetes.serviceAccountRef
      reason: this would get a token of the host's API server; put the credentials in a Secret
    - name: webhook-solvers
      paths: ["spec.acme.solvers[*].dns01.webhook"]
      reason: a webhook's config can name any Secret of the host's namespace; use a built-in solver or a ClusterIssuer
    - name: solver-annotations
      paths: ["spec.acme.solvers[*].http01.ingress.ingressTemplate.metadata.annotations"]
      keys: ["*"]
      when: >-
        !(value in ['kubernetes.io/ingress.class', 'nginx.org/mergeable-ingress-type',
        'traefik.ingress.kubernetes.io/router.entrypoints', 'traefik.ingress.kubernetes.io/router.priority']
        || value.endsWith('/whitelist-source-range') || value.endsWith('/allowlist-source-range')
        || value.endsWith('ssl-redirect'))
      reason: an Ingress's annotations can name objects of the host's, and these are not translated; remove it
    - name: markers
      paths:
        - spec.acme.solvers[*].http01.gatewayHTTPRoute.labels
        - spec.acme.solvers[*].http01.gatewayHTTPRoute.podTemplate.metadata.labels
        - spec.acme.solvers[*].http01.gatewayHTTPRoute.podTemplate.metadata.annotations
        - spec.acme.solvers[*].http01.ingress.ingressTemplate.metadata.labels
        - spec.acme.solvers[*].http01.ingress.podTemplate.metadata.labels
        - spec.acme.solvers[*].http01.ingress.podTemplate.metadata.annotations
      keys: [vcluster.loft.sh/*, vtranslate/*]
      reason: this key says whose an object is on the host; remove it

# The host makes a Certificate for an annotated Ingress or Gateway, and no rule sees that one.
- group: networking.k8s.io
  kind: Ingress
  refuse: &shim
    - name: secret-templates
      paths: [metadata.annotations]
      keys: [cert-manager.io/secret-template]
      reason: this would put unchecked labels and annotations on a Secret of the host's; write a Certificate
- group: gateway.networking.k8s.io
  kind: Gateway
  refuse: *shim
