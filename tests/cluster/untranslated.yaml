# The fields that schema.rs suspects and that reach the host as written, by reason. Model-labelled.
# Each is a definition of Kubernetes' OpenAPI schema and a field of it. One marked `preview` is excused in workloads only.

It names one of the host's own objects, which all tenants share:
  - CSIPersistentVolumeSource.driver
  - CSIVolumeSource.driver
  - ClusterTrustBundleProjection.labelSelector
  - ClusterTrustBundleProjection.name
  - ClusterTrustBundleProjection.signerName
  - DeviceSubRequest.deviceClassName
  - ExactDeviceRequest.deviceClassName
  - IngressSpec.ingressClassName
  - PersistentVolumeClaimSpec.volumeAttributesClassName
  - PersistentVolumeSpec.volumeAttributesClassName
  - PodSpec.runtimeClassName
  - PodSpec.schedulerName
  - ServiceSpec.loadBalancerClass
  - WindowsSecurityContextOptions.gmsaCredentialSpecName

It names the host's nodes, or something on them:
  - AppArmorProfile.localhostProfile
  - CELDeviceSelector.expression
  - Endpoint.nodeName
  - Endpoint.zone
  - EndpointAddress.nodeName
  - FlexPersistentVolumeSource.driver
  - FlexVolumeSource.driver
  - ForNode.name
  - ForZone.name
  - PodSpec.nodeName
  - PodSpec.nodeSelector
  - Sysctl.name

It names something outside of both clusters:
  - AzureDiskVolumeSource.diskName
  - AzureFilePersistentVolumeSource.shareName
  - AzureFileVolumeSource.shareName
  - FlockerVolumeSource.datasetName
  - FlockerVolumeSource.datasetUUID
  - GCEPersistentDiskVolumeSource.pdName
  - HostAlias.hostnames
  - ISCSIPersistentVolumeSource.initiatorName
  - ISCSIPersistentVolumeSource.iscsiInterface
  - ISCSIVolumeSource.initiatorName
  - ISCSIVolumeSource.iscsiInterface
  - ImageVolumeSource.reference
  - IngressRule.host
  - ScaleIOPersistentVolumeSource.protectionDomain
  - ScaleIOPersistentVolumeSource.system
  - ScaleIOPersistentVolumeSource.volumeName
  - ScaleIOVolumeSource.protectionDomain
  - ScaleIOVolumeSource.system
  - ScaleIOVolumeSource.volumeName
  - StorageOSPersistentVolumeSource.volumeName
  - StorageOSPersistentVolumeSource.volumeNamespace
  - StorageOSVolumeSource.volumeName
  - StorageOSVolumeSource.volumeNamespace
  - VsphereVirtualDiskVolumeSource.storagePolicyName

It is local to the object, or to the one that is named beside it:
  - Container.name
  - ContainerPort.name
  - DeviceClaimConfiguration.requests
  - DeviceConstraint.requests
  - DeviceRequest.name
  - DeviceSubRequest.name
  - DownwardAPIVolumeFile.path
  - Endpoint.hostname
  - Endpoint.targetRef.fieldPath
  - EndpointAddress.hostname
  - EndpointAddress.targetRef.fieldPath
  - EndpointPort.name
  - EnvFromSource.prefix
  - EnvVar.name
  - EphemeralContainer.name
  - EphemeralContainer.targetContainerName
  - FileKeySelector.volumeName
  - GRPCAction.service
  - PersistentVolumeSpec.claimRef.fieldPath
  - PodReadinessGate.conditionType
  - PodResourceClaim.name
  - PodSchedulingGate.name
  - PodSpec.hostname
  - ResourceClaim.name
  - ResourceFieldSelector.containerName
  - ServiceBackendPort.name
  - ServicePort.name
  - Volume.name
  - VolumeDevice.name
  - VolumeMount.name
  - WindowsSecurityContextOptions.runAsUserName

It is not the name of anything in a cluster:
  - ContainerResizePolicy.resourceName
  - HTTPHeader.name
  - HTTPIngressPath.pathType
  - PodDNSConfigOption.name
  - PodOS.name
  - ServiceSpec.type

Nothing on the host reads it:
  - ManagedFieldsEntry.subresource
  - ResourceClaimTemplateSpec.metadata.generateName
  - ResourceClaimTemplateSpec.metadata.name
  - ResourceClaimTemplateSpec.metadata.namespace
  - ResourceClaimTemplateSpec.metadata.ownerReferences.name
  - ResourceClaimTemplateSpec.metadata.ownerReferences.uid
  - ResourceClaimTemplateSpec.metadata.uid
  - StorageOSPersistentVolumeSource.secretRef.fieldPath
  - StorageOSPersistentVolumeSource.secretRef.uid

Only the virtual cluster's controller reads it, and what that makes is translated in its turn:
  - preview JobTemplateSpec.metadata.generateName
  - preview JobTemplateSpec.metadata.labels
  - preview JobTemplateSpec.metadata.name
  - preview JobTemplateSpec.metadata.namespace
  - preview JobTemplateSpec.metadata.ownerReferences.name
  - preview JobTemplateSpec.metadata.ownerReferences.uid
  - preview JobTemplateSpec.metadata.uid
  - preview PersistentVolumeClaim.metadata.generateName
  - preview PersistentVolumeClaim.metadata.labels
  - preview PersistentVolumeClaim.metadata.name
  - preview PersistentVolumeClaim.metadata.namespace
  - preview PersistentVolumeClaim.metadata.ownerReferences.name
  - preview PersistentVolumeClaim.metadata.ownerReferences.uid
  - preview PersistentVolumeClaim.metadata.uid
  - preview PersistentVolumeClaimSpec.dataSource.name
  - preview PersistentVolumeClaimSpec.dataSourceRef.name
  - preview PersistentVolumeClaimSpec.dataSourceRef.namespace
  - preview PersistentVolumeClaimSpec.selector
  - preview PersistentVolumeClaimSpec.storageClassName
  - preview PersistentVolumeClaimSpec.volumeName
  - preview PersistentVolumeClaimTemplate.metadata.generateName
  - preview PersistentVolumeClaimTemplate.metadata.name
  - preview PersistentVolumeClaimTemplate.metadata.namespace
  - preview PersistentVolumeClaimTemplate.metadata.ownerReferences.name
  - preview PersistentVolumeClaimTemplate.metadata.ownerReferences.uid
  - preview PersistentVolumeClaimTemplate.metadata.uid
  - preview PodCertificateProjection.signerName
  - preview PodFailurePolicyOnExitCodesRequirement.containerName
  - preview PodTemplateSpec.metadata.generateName
  - preview PodTemplateSpec.metadata.name
  - preview PodTemplateSpec.metadata.namespace
  - preview PodTemplateSpec.metadata.ownerReferences.name
  - preview PodTemplateSpec.metadata.ownerReferences.uid
  - preview PodTemplateSpec.metadata.uid
  - preview StatefulSetSpec.serviceName
