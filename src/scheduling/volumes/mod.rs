//! A pod's volumes, and what becomes of its claims on the host.
//!
//! [`Volumes`] is what the pod asks for, with the [`templates`] of the claims that are made for it. A [`Plan`] sets
//! that against a snapshot, replica by replica, for the filters and for admission.

mod claim;
mod plan;
mod pool;
mod sources;
pub mod templates;

pub use self::{
    claim::{AccessModes, ClaimSpec, Traits},
    plan::{Binding, Claim, Plan, Turns},
    pool::Pool,
    sources::{Attachment, Source, driver_of_provisioner},
};
use super::wire::{Read, Str, shortened};
use crate::{error::Result, object::View};

/// The volumes of the pod that is placed.
#[derive(Debug)]
pub struct Volumes<'a> {
    pub mounts: Vec<Mount<'a>>,
    /// The disks that the pod names itself, without a claim.
    pub inline: Vec<Source<'a>>,
    /// How many new pods to plan for. At least one.
    pub replicas: usize,
    /// Whether a pod is made only once the one before it runs.
    pub is_ordered: bool,
}

/// A volume that comes from a claim.
#[derive(Debug)]
pub struct Mount<'a> {
    /// The volume's name in the pod.
    pub volume: Str<'a>,
    /// Whether all replicas mount one claim, rather than each its own.
    pub is_shared: bool,
    /// The claims of the next replicas, by their names on the host. Those of later replicas are known to be new.
    pub names: Vec<Str<'a>>,
    /// What is made where the host has no such claim.
    pub template: Option<ClaimSpec<'a>>,
}

impl<'a> Volumes<'a> {
    /// Those of one Pod.
    pub fn read(pod: &View<'_, 'a>) -> Result<Self> {
        let mut volumes = Self { mounts: Vec::new(), inline: Vec::new(), replicas: 1, is_ordered: false };
        let pod_name = shortened(pod.text("metadata.name")?);
        for volume in pod.items("spec.volumes")? {
            for source in Source::of(&volume, pod_name, &Str::Borrowed)?.into_iter().flatten() {
                let Source::Claim(name) = source else {
                    volumes.inline.push(source);
                    continue;
                };
                let template = Option::read(&volume.at("ephemeral.volumeClaimTemplate")?, &Str::Borrowed)?;
                let (volume, is_shared) = (volume.text("name")?.into(), template.is_none());
                volumes.mounts.push(Mount { volume, is_shared, names: vec![name], template });
            }
        }
        Ok(volumes)
    }
}
