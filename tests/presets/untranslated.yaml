# Fields of the presets' kinds that look like names, and reach the host as written. Each is `Kind path`, with at most
# one * for any characters.

It is a name on the network, which the tenant's clients check:
  - Certificate spec.commonName
  - Certificate spec.dnsNames[]
  - Cluster spec.certificates.serverAltDNSNames[]
  - Issuer spec.acme.solvers[].selector.dnsNames[]
  - Issuer spec.vault.serverName
  - "*tlsConfig.serverName"

It names something in an outside service, which the tenant reaches with its own credentials:
  - Cluster spec.*.barmanObjectStore.serverName
  - Issuer spec.acme.profile
  - Issuer spec.acme.solvers[].dns01.*.hostedZoneName
  - Issuer spec.acme.solvers[].dns01.azureDNS.resourceGroupName
  - Issuer spec.acme.solvers[].dns01.rfc2136.tsigKeyName
  - Issuer spec.vault.auth.clientCertificate.name
  - Issuer spec.vault.namespace
  - PushSecret spec.data*.metadata
  - PushSecret spec.data*.remoteKey
  - PushSecret spec.data[].match.remoteRef.property
  - SecretStore spec.provider.*.username
  - SecretStore spec.provider.barbican.domainName
  - SecretStore spec.provider.barbican.tenantName
  - SecretStore spec.provider.conjur.auth.*.account
  - SecretStore spec.provider.gcpsm.auth.workloadIdentity.clusterName
  - SecretStore spec.provider.ngrok.vault.name
  - SecretStore spec.provider.onboardbase.environment
  - SecretStore spec.provider.onepasswordSDK.integrationInfo.name
  - SecretStore spec.provider.openBao.auth.namespace
  - SecretStore spec.provider.openBao.namespace
  - SecretStore spec.provider.pulumi.auth.oidcConfig.organization
  - SecretStore spec.provider.pulumi.project
  - SecretStore spec.provider.vault.auth.namespace
  - SecretStore spec.provider.vault.namespace

It names something inside PostgreSQL:
  - Cluster spec.bootstrap.*.database
  - Cluster spec.bootstrap.*.owner
  - Cluster spec.bootstrap.pg_basebackup.tablespaceMapping[].name
  - Cluster spec.bootstrap.recovery.recoveryTarget.targetName
  - Cluster spec.managed.roles[].name
  - Cluster spec.postgresql.extensions[].name
  - Cluster spec.replicationSlots.synchronizeReplicas.excludePatterns[]
  - Cluster spec.tablespaces[].name
  - Cluster spec.tablespaces[].owner.name
  - Database spec.extensions[].*
  - Database spec.fdws[].*
  - Database spec.name
  - Database spec.owner
  - Database spec.permissions.*
  - Database spec.schemas[].*
  - Database spec.servers[].*
  - Database spec.tablespace
  - Database spec.template
  - DatabaseRole spec.name
  - ImageCatalog spec.images[].extensions[].name
  - Publication spec.dbname
  - Publication spec.name
  - Publication spec.target.objects[].table.name
  - Subscription spec.dbname
  - Subscription spec.name
  - Subscription spec.publicationDBName
  - Subscription spec.publicationName

It names a part of the same object, of its pods, or of an object whose name is translated:
  - "*.env[].name"
  - "*.resourceFieldRef.containerName"
  - "*.serviceTemplate.spec.ports[].name"
  - Cluster spec.bootstrap.*.source
  - Cluster spec.bootstrap.initdb.import.source.externalCluster
  - Cluster spec.envFrom[].prefix
  - Cluster spec.env[].valueFrom.fileKeyRef.volumeName
  - Cluster spec.externalClusters[].name
  - Cluster spec.podSelectorRefs[].name
  - Cluster spec.projectedVolumeTemplate.sources[].downwardAPI.items[].path
  - Cluster spec.replica.self
  - Cluster spec.replica.source
  - Cluster spec.resources.claims[].name
  - Issuer spec.acme.solvers[].http01.gatewayHTTPRoute.parentRefs[].sectionName
  - Pooler spec.template.spec.containers[].name
  - PrometheusRule spec.groups[].name
  - ServiceMonitor spec.endpoints[].port
  - Subscription spec.externalClusterName

It is the host's own in the tenant's pods, claims, Services and Ingresses too:
  - "*.nodeAffinity"
  - "*.securityContext"
  - "*.serviceTemplate.spec.loadBalancerClass"
  - Cluster spec.*.volumeAttributesClassName
  - Cluster spec.backup.volumeSnapshot.*lassName
  - Cluster spec.podSecurityContext
  - Cluster spec.projectedVolumeTemplate.sources[].clusterTrustBundle.*
  - Cluster spec.schedulerName
  - Cluster spec.seccompProfile.localhostProfile
  - Issuer spec.acme.solvers[].http01.ingress.class
  - Issuer spec.acme.solvers[].http01.ingress.ingressClassName
  - Pooler spec.template.spec.containers[].resources
  - Pooler spec.template.spec.terminationGracePeriodSeconds

It is a label of a series or a parameter of a scrape, and the dangerous values are refused:
  - "*elabelings[].sourceLabels[]"
  - "*elabelings[].targetLabel"
  - PodMonitor spec.podMetricsEndpoints[].params
  - ServiceMonitor spec.endpoints[].params

It only has an effect on a group's rules, which are refused:
  - PrometheusRule spec.groups[].labels

The operator puts it on no object of the host's:
  - Pooler spec.serviceTemplate.metadata.name
  - Pooler spec.template.metadata.name
  - PushSecret spec.template.metadata.*

The operator reads it only in a ClusterSecretStore:
  - SecretStore spec.conditions[].*
