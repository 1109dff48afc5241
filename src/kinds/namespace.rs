//! Namespace. It stays virtual, and calls for the imports that belong in it.

use crate::{
    kinds::{Flow, Kind},
    mirror::{Mirroring, imports},
    tenant::Naming,
};

pub static NAMESPACE: Kind = Kind {
    api_version: "v1",
    name: "Namespace",
    naming: Naming::Cluster,
    flow: Flow::Virtual,
    mirroring: Mirroring {
        calls_for: |search, namespace| Ok(imports::called_for(search, namespace)),
        ..Mirroring::PLAIN
    },
    ..Kind::PLAIN
};
