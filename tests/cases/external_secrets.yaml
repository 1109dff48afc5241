- name: an ExternalSecret names the tenant's store, generator, templates and Secret
  rules: &preset {defaults: {presets: [external-secrets]}}
  object: &secret
    apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    metadata: {name: login}
    spec:
      secretStoreRef: {name: vault}
      dataFrom: [{extract: {key: db}}, {sourceRef: {generatorRef: {kind: Password, name: long}}}]
      target: {name: db, template: {templateFrom: [{configMap: {name: form}}]}}
  expect:
    object:
      spec:
        secretStoreRef: {name: vault-x-shop-x-a}
        dataFrom: [{extract: {key: db}}, {sourceRef: {generatorRef: {name: long-x-shop-x-a}}}]
        target: {name: db-x-shop-x-a, template: {templateFrom: [{configMap: {name: form-x-shop-x-a}}]}}

- name: the operator can offer one ClusterSecretStore
  rules: &offer
    defaults:
      presets: [external-secrets]
      resources:
        - {group: external-secrets.io, kind: ExternalSecret, allow: [{name: cluster-stores, when: value.name == tenant.namespace}]}
  object: {<<: *secret, spec: {secretStoreRef: &offered {kind: ClusterSecretStore, name: team-a}}}
  expect: {object: {spec: {secretStoreRef: {name: team-a}, target: null}}}

- name: which opens no other
  rules: *offer
  object: {<<: *secret, spec: {secretStoreRef: *offered, data: [{sourceRef: {storeRef: {kind: ClusterSecretStore, name: all}}}]}}
  expect: {error: REFERENCE_NOT_PERMITTED, field: "object.spec.data[0].sourceRef.storeRef"}

- name: a store's credentials are the tenant's, and Vault's own namespace stays
  rules: *preset
  object: &store
    apiVersion: external-secrets.io/v1
    kind: SecretStore
    metadata: {name: vault}
    spec:
      provider:
        vault: {namespace: sales, caProvider: {type: ConfigMap, name: ca}, auth: {tokenSecretRef: {name: token, namespace: shop}}}
  expect:
    references: [ConfigMap shop ca, Secret shop token]
    object:
      spec:
        provider:
          vault:
            namespace: sales
            caProvider: {name: ca-x-shop-x-a}
            auth: {tokenSecretRef: {name: token-x-shop-x-a, namespace: team-a}}

- name: it cannot leave its virtual namespace
  rules: *preset
  object: {<<: *store, spec: {provider: {vault: {auth: {tokenSecretRef: {name: token, namespace: blog}}}}}}
  expect: {error: REFERENCE_NOT_PERMITTED, field: object.spec.provider.vault.auth.tokenSecretRef.namespace}

- name: a PushSecret selects only its namespace's Secrets and stores
  rules: *preset
  object:
    apiVersion: external-secrets.io/v1alpha1
    kind: PushSecret
    metadata: {name: all}
    spec: {selector: {secret: {selector: {}}}, secretStoreRefs: [{labelSelector: {}}]}
  expect:
    object:
      spec:
        selector: {secret: {selector: &own {matchLabels: {vcluster.loft.sh/managed-by: a, vcluster.loft.sh/namespace: shop}}}}
        secretStoreRefs: [{labelSelector: *own}]
