//! The volume sources that the scheduler looks at.

use crate::{
    error::Result,
    object::{Map, View},
    scheduling::wire::{Keep, Name, Read, Str, fields},
};

/// The built-in disks that a CSI driver has taken over: the source, the field with its id, its provisioner, the driver.
const MIGRATED: [[&str; 4]; 5] = [
    ["awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"],
    ["azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"],
    ["cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"],
    ["gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"],
    ["portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"],
];

/// The CSI driver behind a StorageClass's `provisioner`, if there is one.
pub fn driver_of_provisioner(provisioner: Str<'_>) -> Option<Str<'_>> {
    match MIGRATED.into_iter().find(|[_, _, built_in, _]| provisioner == *built_in) {
        Some([.., driver]) => Some(driver.into()),
        None => Some(provisioner).filter(|name| !matches!(&**name, "" | "kubernetes.io/no-provisioner")),
    }
}

/// A volume that takes one of the places that a driver has on a node.
#[derive(Debug)]
pub struct Attachment<'a> {
    pub driver: Str<'a>,
    pub handle: Str<'a>,
}

impl<'a> Attachment<'a> {
    pub fn of_persistent_volume<'n>(spec: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let csi = spec.at("csi")?;
        if csi.node().is_none() {
            return Self::of_built_in(spec, keep);
        }
        Ok(Some(Self { driver: Name::read(&csi.at("driver")?, keep)?.0, handle: keep(csi.text("volumeHandle")?) }))
    }

    fn of_built_in<'n>(volume: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        for [source, id, _, driver] in MIGRATED {
            if let Some(id) = volume.at(source)?.optional_text(id)? {
                // `aws://zone/vol-1` and `vol-1` are one disk.
                let handle = id.strip_prefix("aws://").and_then(|url| url.rsplit('/').next()).unwrap_or(id);
                return Ok(Some(Self { driver: driver.into(), handle: keep(handle) }));
            }
        }
        Ok(None)
    }
}

/// A disk that two pods on one node cannot both mount, unless both only read.
#[derive(Debug)]
pub struct Disk<'a> {
    source: &'static str,
    pub id: Name<'a>,
    /// For Ceph, where an image is known by its pool and any one of the monitors.
    pool: Name<'a>,
    monitors: Vec<Name<'a>>,
    pub is_shareable: bool,
}

fields! {
    struct DiskFields<'a> {
        "pool" pool: Option<Name<'a>>,
        "monitors" monitors: Vec<Name<'a>>,
        "readOnly" read_only: bool,
    }
}

impl<'a> Disk<'a> {
    fn read<'n>(volume: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        for (source, id) in
            [("awsElasticBlockStore", "volumeID"), ("gcePersistentDisk", "pdName"), ("iscsi", "iqn"), ("rbd", "image")]
        {
            let view = volume.at(source)?;
            if view.node().is_some() {
                let DiskFields { pool, monitors, read_only } = DiskFields::read(&view, keep)?;
                return Ok(Some(Self {
                    source,
                    id: Name::read(&view.at(id)?, keep)?,
                    pool: pool.unwrap_or(Name("rbd".into())),
                    monitors: if source == "rbd" { monitors } else { vec![Name::default()] },
                    is_shareable: read_only && source != "awsElasticBlockStore",
                }));
            }
        }
        Ok(None)
    }

    /// Two disks are the same if they have one of these in common.
    pub fn identities(&self) -> impl Iterator<Item = [&str; 4]> {
        self.monitors.iter().map(|monitor| [self.source, &self.id, &self.pool, monitor])
    }
}

/// What a pod mounts that bears on where it, or another, can run.
#[derive(Debug)]
pub enum Source<'a> {
    /// The name of a claim, which for an ephemeral volume is made of the pod's and the volume's.
    Claim(Str<'a>),
    Attached(Box<Attachment<'a>>),
    Exclusive(Box<Disk<'a>>),
}

impl<'a> Source<'a> {
    /// Those of an entry of `spec.volumes` of the pod called `pod`. Most have none, and a cloud's disk can have two.
    pub fn of<'n>(volume: &View<'_, 'n>, pod: &str, keep: &impl Keep<'n, 'a>) -> Result<[Option<Self>; 2]> {
        let is_plain = |key| matches!(key, "name" | "projected" | "configMap" | "secret" | "emptyDir" | "hostPath");
        if volume.map("")?.into_iter().flat_map(Map::keys).all(is_plain) {
            return Ok([None, None]);
        }
        let claim = if volume.map("persistentVolumeClaim")?.is_some() {
            Name::read(&volume.at("persistentVolumeClaim.claimName")?, keep)?.0
        } else if volume.map("ephemeral")?.is_some() {
            format!("{pod}-{}", &*Name::read(&volume.at("name")?, keep)?).into()
        } else {
            let attached = Attachment::of_built_in(volume, keep)?.map(|each| Self::Attached(each.into()));
            return Ok([attached, Disk::read(volume, keep)?.map(|disk| Self::Exclusive(disk.into()))]);
        };
        Ok([Some(Self::Claim(claim)), None])
    }

    pub fn claim(&self) -> Option<&str> {
        if let Self::Claim(name) = self { Some(name) } else { None }
    }

    pub fn disk(&self) -> Option<&Disk<'a>> {
        if let Self::Exclusive(disk) = self { Some(disk) } else { None }
    }
}
