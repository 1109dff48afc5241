//! A host's Pod that has not finished.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::{ObjectRef, View},
    scheduling::{
        affinity::{Term, Terms},
        resources::{ContainerStatus, Demand, HostPort, Resources, Statuses},
        volumes::Source,
        wire::{Keep, Labels, Read, Str, fields},
    },
    tenant::{TenantId, keys},
};

#[derive(Debug)]
pub struct Pod<'a> {
    pub name: Str<'a>,
    pub namespace: Str<'a>,
    pub uid: Str<'a>,
    pub labels: Labels<'a>,
    pub is_terminating: bool,
    pub requests: Resources<'a>,
    pub host_ports: Box<[HostPort<'a>]>,
    pub anti_affinity: Box<[Term<'a>]>,
    pub volumes: Box<[Source<'a>]>,
    pub node_name: Str<'a>,
    /// The position of its node, if that was sent.
    pub(in crate::scheduling::snapshot) node: Option<usize>,
}

fields! {
    struct Fields<'a> {
        "metadata.deletionTimestamp" deletion_timestamp: Option<Str<'a>>,
        "spec" demand: Demand<'a>,
        "spec.nodeName" node_name: Str<'a>,
        "spec.affinity.podAntiAffinity" anti_affinity: Terms<'a>,
        "status" status: Status<'a>,
    }

    struct Status<'a> {
        "phase" phase: Str<'a>,
        "conditions" conditions: Vec<Condition<'a>>,
        "containerStatuses" containers: Vec<ContainerStatus<'a>>,
        "initContainerStatuses" init_containers: Vec<ContainerStatus<'a>>,
    }

    struct Condition<'a> {
        "type" name: Str<'a>,
        "reason" reason: Str<'a>,
    }
}

impl<'a> Kind<'a> for Pod<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "v1",
        kind: "Pod",
        fields: &[
            "metadata.name",
            "metadata.namespace",
            "metadata.uid",
            "metadata.labels",
            "metadata.deletionTimestamp",
            "spec.nodeName",
            "spec.hostNetwork",
            "spec.overhead",
            "spec.resources",
            "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution",
            "spec.containers[*].name",
            "spec.containers[*].ports",
            "spec.containers[*].resources",
            "spec.initContainers[*].name",
            "spec.initContainers[*].ports",
            "spec.initContainers[*].resources",
            "spec.initContainers[*].restartPolicy",
            "spec.volumes[*].name",
            "spec.volumes[*].persistentVolumeClaim.claimName",
            "spec.volumes[*].ephemeral",
            "spec.volumes[*].awsElasticBlockStore",
            "spec.volumes[*].azureDisk",
            "spec.volumes[*].cinder",
            "spec.volumes[*].gcePersistentDisk",
            "spec.volumes[*].iscsi",
            "spec.volumes[*].portworxVolume",
            "spec.volumes[*].rbd",
            "status.phase",
            "status.conditions[*].type",
            "status.conditions[*].reason",
            "status.containerStatuses[*].name",
            "status.containerStatuses[*].resources",
            "status.containerStatuses[*].allocatedResources",
            "status.initContainerStatuses[*].name",
            "status.initContainerStatuses[*].resources",
            "status.initContainerStatuses[*].allocatedResources",
        ],
    };

    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let Fields { deletion_timestamp, demand, node_name, anti_affinity, status } = Fields::read(object, keep)?;
        if matches!(&*status.phase, "Succeeded" | "Failed") {
            return Ok(None);
        }
        let resize = status.conditions.iter().find(|condition| condition.name == "PodResizePending");
        let resize_is_infeasible = resize.is_some_and(|condition| condition.reason == "Infeasible");
        let statuses = Statuses::new(status.containers.iter().chain(&status.init_containers), resize_is_infeasible);
        let mut volumes = Vec::new();
        for volume in object.items("spec.volumes")? {
            volumes.extend(Source::of(&volume, &metadata.name, keep)?.into_iter().flatten());
        }
        Ok(Some(Self {
            namespace: metadata.home(),
            name: metadata.name,
            uid: metadata.uid,
            labels: metadata.labels,
            is_terminating: deletion_timestamp.is_some(),
            requests: demand.requests(statuses),
            host_ports: demand.host_ports(),
            anti_affinity: anti_affinity.required,
            volumes: volumes.into(),
            node_name,
            node: None,
        }))
    }

    fn key(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }
}

impl Pod<'_> {
    /// Whether it is in the tenant's host namespace and carries its marker.
    pub fn belongs_to(&self, tenant: &TenantId) -> bool {
        self.namespace == tenant.namespace() && self.labels.text(keys::MANAGED_BY) == Some(tenant.name())
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef { uid: self.uid.to_string(), ..ObjectRef::new("v1", "Pod", &self.namespace, &self.name) }
    }
}
