# CloudNativePG 1.31.0. The host runs the databases, in pods that the tenant does not see.
- group: postgresql.cnpg.io
  kind: Cluster
  makes:
    - {kind: Secret, suffix: -app, unless: spec.bootstrap.initdb.secret.name}
    - {kind: Secret, suffix: -superuser, unless: spec.superuserSecret.name}
    - {kind: Secret, suffix: -ca, unless: spec.certificates.serverCASecret}
    - {kind: Secret, suffix: -replication, unless: spec.certificates.replicationTLSSecret}
    - {kind: Service, suffix: -rw}
    - {kind: Service, suffix: -ro}
    - {kind: Service, suffix: -r}
  references:
    - {kind: Service, path: "spec.managed.services.additional[*].serviceTemplate.metadata.name", madeOnHost: true}
    # A ClusterImageCatalog is the host's offer to everyone, and keeps its name.
    - {group: postgresql.cnpg.io, kind: ImageCatalog, path: spec.imageCatalogRef, namePath: name, kindPath: kind}
    - {group: postgresql.cnpg.io, kind: Backup, path: spec.bootstrap.recovery.backup.name}
    - &snapshot
      group: snapshot.storage.k8s.io
      kind: VolumeSnapshot
      path: spec.bootstrap.recovery.volumeSnapshots.storage
      namePath: name
      kindPath: kind
    - {<<: *snapshot, path: spec.bootstrap.recovery.volumeSnapshots.walStorage}
    - {<<: *snapshot, group: "", kind: PersistentVolumeClaim}
    - {<<: *snapshot, group: "", kind: PersistentVolumeClaim, path: spec.bootstrap.recovery.volumeSnapshots.walStorage}
    - {kind: Secret, path: spec.superuserSecret.name}
    - {kind: Secret, path: "spec.imagePullSecrets[*].name"}
    - {kind: Secret, path: spec.bootstrap.initdb.secret.name}
    - {kind: Secret, path: spec.bootstrap.recovery.secret.name}
    - {kind: Secret, path: spec.bootstrap.pg_basebackup.secret.name}
    - {kind: Secret, path: spec.bootstrap.recovery.backup.endpointCA.name}
    - {kind: Secret, path: spec.certificates.serverCASecret}
    - {kind: Secret, path: spec.certificates.serverTLSSecret}
    - {kind: Secret, path: spec.certificates.clientCASecret}
    - {kind: Secret, path: spec.certificates.replicationTLSSecret}
    - {kind: Secret, path: "spec.managed.roles[*].passwordSecret.name"}
    - {kind: Secret, path: spec.postgresql.ldap.bindSearchAuth.bindPassword.name}
    - {kind: Secret, path: "spec.externalClusters[*].password.name"}
    - {kind: Secret, path: "spec.externalClusters[*].sslCert.name"}
    - {kind: Secret, path: "spec.externalClusters[*].sslKey.name"}
    - {kind: Secret, path: "spec.externalClusters[*].sslRootCert.name"}
    - {kind: Secret, path: spec.backup.barmanObjectStore.endpointCA.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.azureCredentials.connectionString.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.azureCredentials.storageAccount.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.azureCredentials.storageKey.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.azureCredentials.storageSasToken.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.googleCredentials.applicationCredentials.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.s3Credentials.accessKeyId.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.s3Credentials.secretAccessKey.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.s3Credentials.sessionToken.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.s3Credentials.region.name}
    - {kind: Secret, path: spec.backup.barmanObjectStore.s3Credentials.sseCustomerKey.name}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.endpointCA.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.azureCredentials.connectionString.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.azureCredentials.storageAccount.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.azureCredentials.storageKey.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.azureCredentials.storageSasToken.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.googleCredentials.applicationCredentials.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.s3Credentials.accessKeyId.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.s3Credentials.secretAccessKey.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.s3Credentials.sessionToken.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.s3Credentials.region.name"}
    - {kind: Secret, path: "spec.externalClusters[*].barmanObjectStore.s3Credentials.sseCustomerKey.name"}
    - {kind: Secret, path: "spec.bootstrap.initdb.postInitSQLRefs.secretRefs[*].name"}
    - {kind: Secret, path: "spec.bootstrap.initdb.postInitApplicationSQLRefs.secretRefs[*].name"}
    - {kind: Secret, path: "spec.bootstrap.initdb.postInitTemplateSQLRefs.secretRefs[*].name"}
    - {kind: Secret, path: "spec.env[*].valueFrom.secretKeyRef.name"}
    - {kind: Secret, path: "spec.envFrom[*].secretRef.name"}
    - {kind: Secret, path: "spec.monitoring.customQueriesSecret[*].name"}
    - {kind: Secret, path: "spec.projectedVolumeTemplate.sources[*].secret.name"}
    - {kind: ConfigMap, path: "spec.bootstrap.initdb.postInitSQLRefs.configMapRefs[*].name"}
    - {kind: ConfigMap, path: "spec.bootstrap.initdb.postInitApplicationSQLRefs.configMapRefs[*].name"}
    - {kind: ConfigMap, path: "spec.bootstrap.initdb.postInitTemplateSQLRefs.configMapRefs[*].name"}
    - {kind: ConfigMap, path: "spec.env[*].valueFrom.configMapKeyRef.name"}
    - {kind: ConfigMap, path: "spec.envFrom[*].configMapRef.name"}
    - {kind: ConfigMap, path: "spec.monitoring.customQueriesConfigMap[*].name"}
    - {kind: ConfigMap, path: "spec.projectedVolumeTemplate.sources[*].configMap.name"}
  selectors:
    - {path: "spec.podSelectorRefs[*].selector", absentMeansAll: true}
  parts:
    - {as: podMetadata, path: spec, at: inheritedMetadata}
    - {as: tolerations, path: spec, at: affinity.tolerations}
    - {as: nodeSelector, path: spec, at: affinity.nodeSelector}
    - {as: priorityClassName, path: spec, at: priorityClassName}
    - {as: podAffinity, path: spec.affinity.additionalPodAffinity}
    - {as: podAntiAffinity, path: spec.affinity.additionalPodAntiAffinity}
    - {as: topologySpreadConstraints, path: spec.topologySpreadConstraints}
    - {as: image, path: spec.imageName}
    - {as: image, path: "spec.postgresql.extensions[*].image.reference"}
    - {as: storageClassName, path: spec.storage.storageClass}
    - {as: storageClassName, path: spec.walStorage.storageClass}
    - {as: storageClassName, path: "spec.tablespaces[*].storage.storageClass"}
    - {as: claimSpec, path: spec.storage.pvcTemplate}
    - {as: claimSpec, path: spec.walStorage.pvcTemplate}
    - {as: claimSpec, path: "spec.tablespaces[*].storage.pvcTemplate"}
    - {as: claimSpec, path: spec.ephemeralVolumeSource.volumeClaimTemplate.spec}
    - {as: metadata, path: "spec.managed.services.additional[*].serviceTemplate.metadata"}
    - {as: metadata, path: spec.backup.volumeSnapshot}
    - {as: metadata, path: spec.ephemeralVolumeSource.volumeClaimTemplate.metadata}
  refuse:
    - name: sandbox
      paths: [spec]
      when: "tenant.pods.runtimeClassName != ''"
      reason: a Cluster cannot give its pods the runtime class that yours must have; run PostgreSQL in your own pods
    - &accounts
      name: host-accounts
      paths: [spec.serviceAccountName, spec.serviceAccountTemplate]
      reason: this would choose the pods' identity on the host or in its cloud; leave it out
    - name: host-tokens
      paths:
        - spec.projectedVolumeTemplate.sources[*].serviceAccountToken
        - spec.projectedVolumeTemplate.sources[*].podCertificate
      reason: this would get credentials of the host's; put yours in a Secret
    - name: ambient-credentials
      paths:
        - spec.backup.barmanObjectStore.s3Credentials.inheritFromIAMRole
        - spec.backup.barmanObjectStore.azureCredentials.inheritFromAzureAD
        - spec.backup.barmanObjectStore.azureCredentials.useDefaultAzureCredentials
        - spec.backup.barmanObjectStore.googleCredentials.gkeEnvironment
        - spec.externalClusters[*].barmanObjectStore.s3Credentials.inheritFromIAMRole
        - spec.externalClusters[*].barmanObjectStore.azureCredentials.inheritFromAzureAD
        - spec.externalClusters[*].barmanObjectStore.azureCredentials.useDefaultAzureCredentials
        - spec.externalClusters[*].barmanObjectStore.googleCredentials.gkeEnvironment
      reason: this would sign in as the host's node; put the credentials in a Secret
    - &pod-patches
      name: pod-patches
      paths: [metadata.annotations]
      keys: [cnpg.io/podPatch, cnpg.io/validation]
      reason: this gets round the checks on the database's pods; remove it
    - &plugins
      name: plugins
      paths: [spec.plugins, "spec.externalClusters[*].plugin"]
      reason: a plugin's parameters can name any object of the host's namespace; use barmanObjectStore or volumeSnapshot
    # A database's pods can write any Backup's status, and the new pods may read every Secret that it names.
    - name: backup-recovery
      paths: [spec.bootstrap.recovery.backup]
      reason: a Backup's status can name any Secret of the host's namespace; recover from externalClusters
    - name: host-snapshots
      paths: [spec.bootstrap.recovery.volumeSnapshots.tablespaceStorage]
      reason: these names are not translated, and would be the host's; recover from externalClusters
    - name: host-snapshots
      paths:
        - spec.bootstrap.recovery.volumeSnapshots.storage.kind
        - spec.bootstrap.recovery.volumeSnapshots.walStorage.kind
      when: "!(value in ['VolumeSnapshot', 'PersistentVolumeClaim'])"
      reason: this would name an object of the host's; name a VolumeSnapshot or a PersistentVolumeClaim
    - name: unnamed-replicas
      paths: [spec.replica]
      when: "value.?primary.orValue('') != '' && value.?self.orValue('') == ''"
      reason: the host would compare primary with the name of the copy; set self
    - &relabelings
      name: relabelings
      paths: [spec.monitoring.podMonitorRelabelings, spec.monitoring.podMonitorMetricRelabelings]
      reason: these would reach the host's Prometheus unchecked; write a PodMonitor
    - &addresses
      name: service-addresses
      paths:
        - spec.managed.services.additional[*].serviceTemplate.spec.selector
        - spec.managed.services.additional[*].serviceTemplate.spec.externalIPs
        - spec.managed.services.additional[*].serviceTemplate.spec.externalName
      reason: this would take or send traffic that is not the database's; remove it
    - &markers
      name: markers
      paths:
        - spec.inheritedMetadata.labels
        - spec.inheritedMetadata.annotations
        - spec.managed.services.additional[*].serviceTemplate.metadata.labels
        - spec.managed.services.additional[*].serviceTemplate.metadata.annotations
        - spec.backup.volumeSnapshot.labels
        - spec.backup.volumeSnapshot.annotations
        - spec.ephemeralVolumeSource.volumeClaimTemplate.metadata.labels
        - spec.ephemeralVolumeSource.volumeClaimTemplate.metadata.annotations
      keys: [vcluster.loft.sh/*, vtranslate/*, cnpg.io/cluster, cnpg.io/poolerName, cnpg.io/podRole, cnpg.io/instance*]
      reason: this key says whose an object is on the host; remove it
    - name: replicators
      paths: [spec.inheritedMetadata.labels, spec.inheritedMetadata.annotations]
      keys:
        - reflector.v1.k8s.emberstack.com/*
        - replicator.v1.mittwald.de/*
        - kubed.appscode.com/*
        - cert-manager.io/allow-direct-injection
      reason: this asks the host to copy Secrets between its namespaces; remove it
  patches:
    # The server's certificate must also hold the names that the tenant's pods call it by.
    - {path: spec.certificates.serverAltDNSNames, default: []}
    - path: spec.certificates.serverAltDNSNames
      expression: >-
        object.?spec.?certificates.?serverTLSSecret.orValue('') != '' ? null
        : value + [0, 1, 2, 3, 4, 5, 6, 7, 8].map(i, object.metadata.name + ['-rw', '-ro', '-r'][i / 3]
        + (i % 3 > 0 ? '.' + object.metadata.?namespace.orValue('default') : '') + (i % 3 > 1 ? '.svc' : ''))

- group: postgresql.cnpg.io
  kind: Pooler
  makes:
    - {kind: Service}
  references:
    - &cluster {group: postgresql.cnpg.io, kind: Cluster, path: spec.cluster.name}
    - {group: postgresql.cnpg.io, kind: ImageCatalog, path: spec.pgbouncer.imageCatalogRef, namePath: name, kindPath: kind}
    - {kind: Secret, path: spec.pgbouncer.authQuerySecret.name}
    - {kind: Secret, path: spec.pgbouncer.clientCASecret.name}
    - {kind: Secret, path: spec.pgbouncer.clientTLSSecret.name}
    - {kind: Secret, path: spec.pgbouncer.serverCASecret.name}
    - {kind: Secret, path: spec.pgbouncer.serverTLSSecret.name}
    - {kind: Secret, path: "spec.template.spec.imagePullSecrets[*].name"}
  parts:
    - {as: podMetadata, path: spec, at: template.metadata}
    - {as: tolerations, path: spec, at: template.spec.tolerations}
    - {as: nodeSelector, path: spec, at: template.spec.nodeSelector}
    - {as: priorityClassName, path: spec, at: template.spec.priorityClassName}
    - {as: podAffinity, path: spec.template.spec.affinity.podAffinity}
    - {as: podAntiAffinity, path: spec.template.spec.affinity.podAntiAffinity}
    - {as: topologySpreadConstraints, path: spec.template.spec.topologySpreadConstraints}
    - {as: image, path: spec.pgbouncer.image}
    - {as: metadata, path: spec.serviceTemplate.metadata}
  refuse:
    - {<<: *accounts, paths: [spec.serviceAccountName]}
    # A pooler's pods can write its status, and may read every Secret that it names. So no tenant's code runs there.
    - name: pooler-pods
      paths: [spec.template.spec]
      keys: ["*"]
      when: >-
        !(value in ['containers', 'affinity', 'nodeSelector', 'tolerations', 'topologySpreadConstraints',
        'priorityClassName', 'imagePullSecrets', 'terminationGracePeriodSeconds'])
      reason: these pods hold a token of the host's, so a template can only place and size them; remove it
    - name: pooler-pods
      paths: ["spec.template.spec.containers[*]"]
      keys: ["*"]
      when: "!(value in ['name', 'resources'])"
      reason: these pods hold a token of the host's, so a container can only have a name and resources; remove it
    - name: pooler-images
      paths: [spec.pgbouncer.image]
      reason: &image these pods hold a token of the host's; leave the image out, or name a ClusterImageCatalog
    - name: pooler-images
      paths: [spec.pgbouncer.imageCatalogRef]
      when: "value.?kind.orValue('') != 'ClusterImageCatalog'"
      reason: *image
    - *pod-patches
    - *relabelings
    - <<: *addresses
      paths:
        - spec.serviceTemplate.spec.selector
        - spec.serviceTemplate.spec.externalIPs
        - spec.serviceTemplate.spec.externalName
    - <<: *markers
      paths:
        - spec.template.metadata.labels
        - spec.template.metadata.annotations
        - spec.serviceTemplate.metadata.labels
        - spec.serviceTemplate.metadata.annotations
  patches:
    # The definition requires it of any template.
    - {path: spec.template.spec.containers, default: []}

- group: postgresql.cnpg.io
  kind: ImageCatalog
  parts:
    - {as: image, path: "spec.images[*].image"}
    - {as: image, path: "spec.images[*].extensions[*].image.reference"}
    - {as: image, path: "spec.componentImages[*].image"}

- group: postgresql.cnpg.io
  kind: DatabaseRole
  makes:
    - {kind: Secret, suffix: -password, unless: spec.password.secret}
    - {kind: Secret, suffix: -client-cert}
  references:
    - *cluster
    - {kind: Secret, path: spec.passwordSecret.name}
    # The tenant's own with the mode secret. One that the host generates under this name stays there.
    - {kind: Secret, path: spec.password.secret}

- group: postgresql.cnpg.io
  kind: Backup
  references: [*cluster]
  refuse: &backup-plugins [{<<: *plugins, paths: [spec.pluginConfiguration]}]
- {group: postgresql.cnpg.io, kind: ScheduledBackup, references: [*cluster], refuse: *backup-plugins}
- {group: postgresql.cnpg.io, kind: Database, references: [*cluster]}
- {group: postgresql.cnpg.io, kind: Publication, references: [*cluster]}
- {group: postgresql.cnpg.io, kind: Subscription, references: [*cluster]}
