# External Secrets 2.9.0. A tenant brings its own SecretStore, with credentials from its own Secrets.
- group: external-secrets.io
  kind: ExternalSecret
  makes:
    - {kind: Secret, unless: spec.target.name}
  references:
    - {kind: Secret, path: spec.target.name, madeOnHost: true}
    - {kind: Secret, path: "spec.target.template.templateFrom[*].secret.name"}
    - {kind: ConfigMap, path: "spec.target.template.templateFrom[*].configMap.name"}
    - &store {group: external-secrets.io, kind: SecretStore, path: spec.secretStoreRef, namePath: name, kindPath: kind}
    - {<<: *store, path: "spec.data[*].sourceRef.storeRef"}
    - {<<: *store, path: "spec.dataFrom[*].sourceRef.storeRef"}
    - &generator
      group: generators.external-secrets.io
      kind: Password
      path: spec.dataFrom[*].sourceRef.generatorRef
      namePath: name
      kindPath: kind
    - {<<: *generator, kind: SSHKey, path: "spec.dataFrom[*].sourceRef.generatorRef"}
    - {<<: *generator, kind: UUID, path: "spec.dataFrom[*].sourceRef.generatorRef"}
    - {<<: *generator, kind: MFA, path: "spec.dataFrom[*].sourceRef.generatorRef"}
    - {<<: *generator, kind: Fake, path: "spec.dataFrom[*].sourceRef.generatorRef"}
    - {<<: *generator, kind: Password, path: "spec.data[*].sourceRef.generatorRef"}
    - {<<: *generator, kind: SSHKey, path: "spec.data[*].sourceRef.generatorRef"}
    - {<<: *generator, kind: UUID, path: "spec.data[*].sourceRef.generatorRef"}
    - {<<: *generator, kind: MFA, path: "spec.data[*].sourceRef.generatorRef"}
    - {<<: *generator, kind: Fake, path: "spec.data[*].sourceRef.generatorRef"}
  parts:
    - {as: metadata, path: spec.target.template.metadata}
  refuse:
    - &cluster-stores
      name: cluster-stores
      paths: [spec.secretStoreRef, "spec.data[*].sourceRef.storeRef", "spec.dataFrom[*].sourceRef.storeRef"]
      when: "!(value.?kind.orValue('') in ['', 'SecretStore'])"
      reason: a ClusterSecretStore opens every key that it can reach; use a SecretStore of your own
    - &host-generators
      name: host-generators
      paths: ["spec.data[*].sourceRef.generatorRef", "spec.dataFrom[*].sourceRef.generatorRef"]
      when: "!(value.?kind.orValue('') in ['Password', 'SSHKey', 'UUID', 'MFA', 'Fake'])"
      reason: this generator would be the host's own; use a Password, SSHKey, UUID, MFA or Fake
    - name: manifests
      paths: [spec.target.manifest]
      reason: this would make an object of any kind on the host, untranslated; make a Secret
    - name: merges
      paths: [spec.target.creationPolicy]
      when: "value.contains('Merge')"
      reason: the Secret would have two writers, you and the host; use Owner or Orphan
    - name: token-secrets
      paths: [spec.target.template.type]
      when: "value in ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token']"
      reason: a Secret of this type is a token of the host's API server; use another type
    - name: templated-metadata
      paths: ["spec.target.template.templateFrom[*].target"]
      when: "value.lowerAscii() != 'data'"
      reason: this would write keys that cannot be checked; use Data, and template.metadata for the rest
    - name: markers
      paths: [spec.target.template.metadata.labels, spec.target.template.metadata.annotations]
      keys: [vcluster.loft.sh/*, vtranslate/*]
      reason: this key says whose an object is on the host; remove it
    # Without a template, the Secret inherits the ExternalSecret's own labels and annotations.
    - name: replicators
      paths:
        - metadata.labels
        - metadata.annotations
        - spec.target.template.metadata.labels
        - spec.target.template.metadata.annotations
      keys:
        - reflector.v1.k8s.emberstack.com/*
        - replicator.v1.mittwald.de/*
        - kubed.appscode.com/*
        - cert-manager.io/allow-direct-injection
      reason: this asks the host to copy Secrets between its namespaces; remove it

- group: external-secrets.io
  kind: PushSecret
  references:
    - {kind: Secret, path: spec.selector.secret.name}
    - {kind: Secret, path: "spec.template.templateFrom[*].secret.name"}
    - {kind: ConfigMap, path: "spec.template.templateFrom[*].configMap.name"}
    - {<<: *store, path: "spec.secretStoreRefs[*]"}
    - {<<: *store, path: "spec.dataTo[*].storeRef"}
    - {<<: *generator, kind: Password, path: spec.selector.generatorRef}
    - {<<: *generator, kind: SSHKey, path: spec.selector.generatorRef}
    - {<<: *generator, kind: UUID, path: spec.selector.generatorRef}
    - {<<: *generator, kind: MFA, path: spec.selector.generatorRef}
    - {<<: *generator, kind: Fake, path: spec.selector.generatorRef}
  selectors:
    - {path: spec.selector.secret.selector}
    - {path: "spec.secretStoreRefs[*].labelSelector"}
    - {path: "spec.dataTo[*].storeRef.labelSelector"}
  refuse:
    - {<<: *cluster-stores, paths: ["spec.secretStoreRefs[*]", "spec.dataTo[*].storeRef"]}
    - {<<: *host-generators, paths: [spec.selector.generatorRef]}

# The generators that need no credentials and call no server.
- {group: generators.external-secrets.io, kind: Password}
- {group: generators.external-secrets.io, kind: SSHKey, plural: sshkeys}
- {group: generators.external-secrets.io, kind: UUID}
- {group: generators.external-secrets.io, kind: Fake}
- group: generators.external-secrets.io
  kind: MFA
  references:
    - {kind: Secret, path: spec.secret, namePath: name, namespacePath: namespace, sameNamespace: true}

- group: external-secrets.io
  kind: SecretStore
  refuse:
    - name: unknown-providers
      paths: [spec.provider]
      keys: ["*"]
      when: >-
        !(value in ['akeyless', 'aws', 'azurekv', 'barbican', 'beyondtrust', 'beyondtrustworkloadcredentials',
        'bitwardensecretsmanager', 'chef', 'cloudrusm', 'conjur', 'crd', 'delinea', 'doppler', 'dvls', 'fake',
        'fortanix', 'gcpsm', 'github', 'gitlab', 'ibm', 'infisical', 'keepersecurity', 'kubernetes',
        'nebiusmysterybox', 'ngrok', 'onboardbase', 'onepassword', 'onepasswordSDK', 'openBao', 'oracle', 'ovh',
        'passbolt', 'passworddepot', 'previder', 'pulumi', 'scaleway', 'secretserver', 'senhasegura', 'vault',
        'volcengine', 'webhook', 'yandexcertificatemanager', 'yandexlockbox'])
      reason: this provider is newer than the preset, so its references would not be translated; use another
    - name: kubernetes-providers
      paths: [spec.provider.kubernetes, spec.provider.crd]
      reason: this would read the host's API server, or its files by way of a kubeconfig; use another provider
    - name: webhook-provider
      paths: [spec.provider.webhook]
      reason: this would fetch any URL from inside the host's operator; use another provider
    - name: ambient-credentials
      paths:
        # Its Secret says how to sign in, and can choose the operator's cloud identity.
        - spec.provider.akeyless
        - spec.provider.gcpsm.auth.workloadIdentityFederation
        - spec.provider.ibm.auth.containerAuth
        - spec.provider.infisical.auth.awsAuthCredentials
        - spec.provider.infisical.auth.azureAuthCredentials
        - spec.provider.infisical.auth.gcpIamAuthCredentials
        - spec.provider.infisical.auth.gcpIdTokenAuthCredentials
        - spec.provider.infisical.auth.kubernetesAuthCredentials
        - spec.provider.vault.auth.gcp
      reason: this can sign in as the host's operator; use a way that takes its credentials from a Secret
    - name: ambient-credentials
      paths: [spec.provider.aws]
      when: "!value.?auth.?secretRef.hasValue() && !value.?auth.?jwt.?serviceAccountRef.hasValue()"
      reason: &set-secret-ref this would sign in as the host's operator; set auth.secretRef
    - name: ambient-credentials
      paths: [spec.provider.gcpsm]
      when: "!value.?auth.?secretRef.hasValue() && !value.?auth.?workloadIdentity.?serviceAccountRef.hasValue()"
      reason: *set-secret-ref
    - name: ambient-credentials
      paths: [spec.provider.volcengine]
      when: "!value.?auth.?secretRef.hasValue()"
      reason: *set-secret-ref
    - name: ambient-credentials
      paths: [spec.provider.oracle]
      when: "!has(value.auth) || !(value.?principalType.orValue('') in ['', 'UserPrincipal'])"
      reason: this would sign in as the host's operator; use UserPrincipal, and set auth
    - name: ambient-credentials
      paths: [spec.provider.azurekv]
      when: >-
        !(value.?authType.orValue('ServicePrincipal') == 'ServicePrincipal'
        || value.authType == 'WorkloadIdentity' && has(value.serviceAccountRef))
      reason: this would sign in as the host's operator; use ServicePrincipal
    - name: ambient-credentials
      paths: [spec.provider.vault.auth.kubernetes]
      when: "!has(value.secretRef) && !has(value.serviceAccountRef)"
      reason: &set-own-secret-ref this would send your server the identity of the host's operator; set secretRef
    - name: ambient-credentials
      paths: [spec.provider.vault.auth.iam]
      when: "has(value.jwt) ? !has(value.jwt.serviceAccountRef) : !has(value.secretRef)"
      reason: *set-own-secret-ref
    - name: host-tokens
      paths:
        - spec.provider.akeyless.authSecretRef.kubernetesAuth.serviceAccountRef
        - spec.provider.akeyless.authSecretRef.serviceAccountRef
        - spec.provider.aws.auth.jwt.serviceAccountRef
        - spec.provider.azurekv.serviceAccountRef
        - spec.provider.conjur.auth.jwt.serviceAccountRef
        - spec.provider.crd.auth.serviceAccount
        - spec.provider.doppler.auth.oidcConfig.serviceAccountRef
        - spec.provider.gcpsm.auth.workloadIdentity.serviceAccountRef
        - spec.provider.gcpsm.auth.workloadIdentityFederation.serviceAccountRef
        - spec.provider.kubernetes.auth.serviceAccount
        - spec.provider.oracle.serviceAccountRef
        - spec.provider.pulumi.auth.oidcConfig.serviceAccountRef
        - spec.provider.vault.auth.gcp.serviceAccountRef
        - spec.provider.vault.auth.gcp.workloadIdentity.serviceAccountRef
        - spec.provider.vault.auth.iam.jwt.serviceAccountRef
        - spec.provider.vault.auth.jwt.kubernetesServiceAccountToken.serviceAccountRef
        - spec.provider.vault.auth.kubernetes.serviceAccountRef
      reason: this would get a token of the host's API server; put the credentials in a Secret
  # A SecretStore cannot leave its namespace, and must not start to where all virtual namespaces are one.
  references:
    - &secret
      kind: Secret
      namePath: name
      namespacePath: namespace
      sameNamespace: true
      path: spec.provider.akeyless.authSecretRef.kubernetesAuth.secretRef
    - {<<: *secret, path: spec.provider.akeyless.authSecretRef.secretRef.accessID}
    - {<<: *secret, path: spec.provider.akeyless.authSecretRef.secretRef.accessType}
    - {<<: *secret, path: spec.provider.akeyless.authSecretRef.secretRef.accessTypeParam}
    - {<<: *secret, path: spec.provider.aws.auth.secretRef.accessKeyIDSecretRef}
    - {<<: *secret, path: spec.provider.aws.auth.secretRef.secretAccessKeySecretRef}
    - {<<: *secret, path: spec.provider.aws.auth.secretRef.sessionTokenSecretRef}
    - {<<: *secret, path: spec.provider.azurekv.authSecretRef.clientCertificate}
    - {<<: *secret, path: spec.provider.azurekv.authSecretRef.clientId}
    - {<<: *secret, path: spec.provider.azurekv.authSecretRef.clientSecret}
    - {<<: *secret, path: spec.provider.azurekv.authSecretRef.tenantId}
    - {<<: *secret, path: spec.provider.barbican.auth.password.secretRef}
    - {<<: *secret, path: spec.provider.barbican.auth.username.secretRef}
    - {<<: *secret, path: spec.provider.beyondtrust.auth.apiKey.secretRef}
    - {<<: *secret, path: spec.provider.beyondtrust.auth.certificate.secretRef}
    - {<<: *secret, path: spec.provider.beyondtrust.auth.certificateKey.secretRef}
    - {<<: *secret, path: spec.provider.beyondtrust.auth.clientId.secretRef}
    - {<<: *secret, path: spec.provider.beyondtrust.auth.clientSecret.secretRef}
    - {<<: *secret, path: spec.provider.beyondtrustworkloadcredentials.auth.apikey.token}
    - {<<: *secret, path: spec.provider.bitwardensecretsmanager.auth.secretRef.credentials}
    - {<<: *secret, path: spec.provider.chef.auth.secretRef.privateKeySecretRef}
    - {<<: *secret, path: spec.provider.cloudrusm.auth.secretRef.accessKeyIDSecretRef}
    - {<<: *secret, path: spec.provider.cloudrusm.auth.secretRef.accessKeySecretSecretRef}
    - {<<: *secret, path: spec.provider.conjur.auth.apikey.apiKeyRef}
    - {<<: *secret, path: spec.provider.conjur.auth.apikey.userRef}
    - {<<: *secret, path: spec.provider.conjur.auth.cert.clientCertRef}
    - {<<: *secret, path: spec.provider.conjur.auth.cert.clientKeyRef}
    - {<<: *secret, path: spec.provider.conjur.auth.jwt.secretRef}
    - {<<: *secret, path: spec.provider.crd.auth.cert.clientCert}
    - {<<: *secret, path: spec.provider.crd.auth.cert.clientKey}
    - {<<: *secret, path: spec.provider.crd.auth.token.bearerToken}
    - {<<: *secret, path: spec.provider.crd.authRef}
    - {<<: *secret, path: spec.provider.delinea.clientId.secretRef}
    - {<<: *secret, path: spec.provider.delinea.clientSecret.secretRef}
    - {<<: *secret, path: spec.provider.doppler.auth.secretRef.dopplerToken}
    - {<<: *secret, path: spec.provider.dvls.auth.secretRef.appId}
    - {<<: *secret, path: spec.provider.dvls.auth.secretRef.appSecret}
    - {<<: *secret, path: spec.provider.fortanix.apiKey.secretRef}
    - {<<: *secret, path: spec.provider.gcpsm.auth.secretRef.secretAccessKeySecretRef}
    - {<<: *secret, path: spec.provider.gcpsm.auth.workloadIdentityFederation.awsSecurityCredentials.awsCredentialsSecretRef}
    - {<<: *secret, path: spec.provider.github.auth.privateKey}
    - {<<: *secret, path: spec.provider.gitlab.auth.SecretRef.accessToken}
    - {<<: *secret, path: spec.provider.ibm.auth.secretRef.secretApiKeySecretRef}
    - {<<: *secret, path: spec.provider.infisical.auth.awsAuthCredentials.identityId}
    - {<<: *secret, path: spec.provider.infisical.auth.azureAuthCredentials.identityId}
    - {<<: *secret, path: spec.provider.infisical.auth.azureAuthCredentials.resource}
    - {<<: *secret, path: spec.provider.infisical.auth.gcpIamAuthCredentials.identityId}
    - {<<: *secret, path: spec.provider.infisical.auth.gcpIamAuthCredentials.serviceAccountKeyFilePath}
    - {<<: *secret, path: spec.provider.infisical.auth.gcpIdTokenAuthCredentials.identityId}
    - {<<: *secret, path: spec.provider.infisical.auth.jwtAuthCredentials.identityId}
    - {<<: *secret, path: spec.provider.infisical.auth.jwtAuthCredentials.jwt}
    - {<<: *secret, path: spec.provider.infisical.auth.kubernetesAuthCredentials.identityId}
    - {<<: *secret, path: spec.provider.infisical.auth.kubernetesAuthCredentials.serviceAccountTokenPath}
    - {<<: *secret, path: spec.provider.infisical.auth.ldapAuthCredentials.identityId}
    - {<<: *secret, path: spec.provider.infisical.auth.ldapAuthCredentials.ldapPassword}
    - {<<: *secret, path: spec.provider.infisical.auth.ldapAuthCredentials.ldapUsername}
    - {<<: *secret, path: spec.provider.infisical.auth.ociAuthCredentials.fingerprint}
    - {<<: *secret, path: spec.provider.infisical.auth.ociAuthCredentials.identityId}
    - {<<: *secret, path: spec.provider.infisical.auth.ociAuthCredentials.privateKey}
    - {<<: *secret, path: spec.provider.infisical.auth.ociAuthCredentials.privateKeyPassphrase}
    - {<<: *secret, path: spec.provider.infisical.auth.ociAuthCredentials.region}
    - {<<: *secret, path: spec.provider.infisical.auth.ociAuthCredentials.tenancyId}
    - {<<: *secret, path: spec.provider.infisical.auth.ociAuthCredentials.userId}
    - {<<: *secret, path: spec.provider.infisical.auth.tokenAuthCredentials.accessToken}
    - {<<: *secret, path: spec.provider.infisical.auth.universalAuthCredentials.clientId}
    - {<<: *secret, path: spec.provider.infisical.auth.universalAuthCredentials.clientSecret}
    - {<<: *secret, path: spec.provider.keepersecurity.authRef}
    - {<<: *secret, path: spec.provider.kubernetes.auth.cert.clientCert}
    - {<<: *secret, path: spec.provider.kubernetes.auth.cert.clientKey}
    - {<<: *secret, path: spec.provider.kubernetes.auth.token.bearerToken}
    - {<<: *secret, path: spec.provider.kubernetes.authRef}
    - {<<: *secret, path: spec.provider.nebiusmysterybox.auth.serviceAccountCredsSecretRef}
    - {<<: *secret, path: spec.provider.nebiusmysterybox.auth.tokenSecretRef}
    - {<<: *secret, path: spec.provider.nebiusmysterybox.caProvider.certSecretRef}
    - {<<: *secret, path: spec.provider.ngrok.auth.apiKey.secretRef}
    - {<<: *secret, path: spec.provider.onboardbase.auth.apiKeyRef}
    - {<<: *secret, path: spec.provider.onboardbase.auth.passcodeRef}
    - {<<: *secret, path: spec.provider.onepassword.auth.secretRef.connectTokenSecretRef}
    - {<<: *secret, path: spec.provider.onepasswordSDK.auth.serviceAccountSecretRef}
    - {<<: *secret, path: spec.provider.openBao.auth.appRole.roleRef}
    - {<<: *secret, path: spec.provider.openBao.auth.appRole.secretRef}
    - {<<: *secret, path: spec.provider.openBao.auth.tokenSecretRef}
    - {<<: *secret, path: spec.provider.openBao.auth.userPass.secretRef}
    - {<<: *secret, path: spec.provider.oracle.auth.secretRef.fingerprint}
    - {<<: *secret, path: spec.provider.oracle.auth.secretRef.privatekey}
    - {<<: *secret, path: spec.provider.ovh.auth.mtls.certSecretRef}
    - {<<: *secret, path: spec.provider.ovh.auth.mtls.keySecretRef}
    - {<<: *secret, path: spec.provider.ovh.auth.token.tokenSecretRef}
    - {<<: *secret, path: spec.provider.passbolt.auth.passwordSecretRef}
    - {<<: *secret, path: spec.provider.passbolt.auth.privateKeySecretRef}
    - {<<: *secret, path: spec.provider.passworddepot.auth.secretRef.credentials}
    - {<<: *secret, path: spec.provider.previder.auth.secretRef.accessToken}
    - {<<: *secret, path: spec.provider.pulumi.accessToken.secretRef}
    - {<<: *secret, path: spec.provider.pulumi.auth.accessToken.secretRef}
    - {<<: *secret, path: spec.provider.scaleway.accessKey.secretRef}
    - {<<: *secret, path: spec.provider.scaleway.secretKey.secretRef}
    - {<<: *secret, path: spec.provider.secretserver.password.secretRef}
    - {<<: *secret, path: spec.provider.secretserver.token.secretRef}
    - {<<: *secret, path: spec.provider.secretserver.username.secretRef}
    - {<<: *secret, path: spec.provider.senhasegura.auth.clientSecretSecretRef}
    - {<<: *secret, path: spec.provider.vault.auth.appRole.roleRef}
    - {<<: *secret, path: spec.provider.vault.auth.appRole.secretRef}
    - {<<: *secret, path: spec.provider.vault.auth.cert.clientCert}
    - {<<: *secret, path: spec.provider.vault.auth.cert.secretRef}
    - {<<: *secret, path: spec.provider.vault.auth.gcp.secretRef.secretAccessKeySecretRef}
    - {<<: *secret, path: spec.provider.vault.auth.iam.secretRef.accessKeyIDSecretRef}
    - {<<: *secret, path: spec.provider.vault.auth.iam.secretRef.secretAccessKeySecretRef}
    - {<<: *secret, path: spec.provider.vault.auth.iam.secretRef.sessionTokenSecretRef}
    - {<<: *secret, path: spec.provider.vault.auth.jwt.secretRef}
    - {<<: *secret, path: spec.provider.vault.auth.kubernetes.secretRef}
    - {<<: *secret, path: spec.provider.vault.auth.ldap.secretRef}
    - {<<: *secret, path: spec.provider.vault.auth.tokenSecretRef}
    - {<<: *secret, path: spec.provider.vault.auth.userPass.secretRef}
    - {<<: *secret, path: spec.provider.vault.tls.certSecretRef}
    - {<<: *secret, path: spec.provider.vault.tls.keySecretRef}
    - {<<: *secret, path: spec.provider.volcengine.auth.secretRef.accessKeyID}
    - {<<: *secret, path: spec.provider.volcengine.auth.secretRef.secretAccessKey}
    - {<<: *secret, path: spec.provider.volcengine.auth.secretRef.token}
    - {<<: *secret, path: spec.provider.webhook.auth.ntlm.passwordSecret}
    - {<<: *secret, path: spec.provider.webhook.auth.ntlm.usernameSecret}
    - {<<: *secret, path: "spec.provider.webhook.secrets[*].secretRef"}
    - {<<: *secret, path: spec.provider.yandexcertificatemanager.auth.authorizedKeySecretRef}
    - {<<: *secret, path: spec.provider.yandexcertificatemanager.caProvider.certSecretRef}
    - {<<: *secret, path: spec.provider.yandexlockbox.auth.authorizedKeySecretRef}
    - {<<: *secret, path: spec.provider.yandexlockbox.caProvider.certSecretRef}
    - {<<: *secret, kind: ConfigMap, path: spec.provider.gcpsm.auth.workloadIdentityFederation.credConfig}
    - &account
      <<: *secret
      kind: ServiceAccount
      path: spec.provider.akeyless.authSecretRef.kubernetesAuth.serviceAccountRef
    - {<<: *account, path: spec.provider.akeyless.authSecretRef.serviceAccountRef}
    - {<<: *account, path: spec.provider.aws.auth.jwt.serviceAccountRef}
    - {<<: *account, path: spec.provider.azurekv.serviceAccountRef}
    - {<<: *account, path: spec.provider.conjur.auth.jwt.serviceAccountRef}
    - {<<: *account, path: spec.provider.crd.auth.serviceAccount}
    - {<<: *account, path: spec.provider.doppler.auth.oidcConfig.serviceAccountRef}
    - {<<: *account, path: spec.provider.gcpsm.auth.workloadIdentity.serviceAccountRef}
    - {<<: *account, path: spec.provider.gcpsm.auth.workloadIdentityFederation.serviceAccountRef}
    - {<<: *account, path: spec.provider.kubernetes.auth.serviceAccount}
    - {<<: *account, path: spec.provider.oracle.serviceAccountRef}
    - {<<: *account, path: spec.provider.pulumi.auth.oidcConfig.serviceAccountRef}
    - {<<: *account, path: spec.provider.vault.auth.gcp.serviceAccountRef}
    - {<<: *account, path: spec.provider.vault.auth.gcp.workloadIdentity.serviceAccountRef}
    - {<<: *account, path: spec.provider.vault.auth.iam.jwt.serviceAccountRef}
    - {<<: *account, path: spec.provider.vault.auth.jwt.kubernetesServiceAccountToken.serviceAccountRef}
    - {<<: *account, path: spec.provider.vault.auth.kubernetes.serviceAccountRef}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.akeyless.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.akeyless.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.beyondtrustworkloadcredentials.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.beyondtrustworkloadcredentials.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.bitwardensecretsmanager.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.bitwardensecretsmanager.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.conjur.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.conjur.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.crd.server.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.crd.server.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.gitlab.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.gitlab.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.infisical.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.infisical.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.kubernetes.server.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.kubernetes.server.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.openBao.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.openBao.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.ovh.auth.mtls.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.ovh.auth.mtls.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.passbolt.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.passbolt.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.secretserver.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.secretserver.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.vault.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.vault.caProvider}
    - {<<: *secret, kind: Secret, kindPath: type, path: spec.provider.webhook.caProvider}
    - {<<: *secret, kind: ConfigMap, kindPath: type, path: spec.provider.webhook.caProvider}
