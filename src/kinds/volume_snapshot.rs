//! VolumeSnapshot. Its class is the host's own.

use crate::{
    error::Result,
    kinds::Kind,
    object::Edit,
    translate::{
        Pass,
        references::{self, Target, named},
    },
};

pub static VOLUME_SNAPSHOT: Kind = Kind {
    api_version: "snapshot.storage.k8s.io/v1",
    name: "VolumeSnapshot",
    references: &[named("spec.source.persistentVolumeClaimName", "PersistentVolumeClaim")],
    rewrite,
    immutable: |_, _| &["spec.source"],
    ..Kind::PLAIN
};

/// Left as written, the name of a content could be that of anyone's snapshot.
fn rewrite<'a>(pass: &mut Pass<'a>, snapshot: &mut Edit<'_, 'a>) -> Result<()> {
    let content = Target { group: "snapshot.storage.k8s.io", kind: "VolumeSnapshotContent" };
    pass.rule("references", snapshot, |pass, snapshot| {
        references::rename(pass, snapshot, content, "spec.source.volumeSnapshotContentName", None)
    })
}
