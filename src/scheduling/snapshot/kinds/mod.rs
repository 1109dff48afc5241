//! The kinds that a snapshot holds. Each has a file with its reader, and a line in the table below.

mod csi_node;
mod limit_range;
mod namespace;
mod node;
mod persistent_volume;
mod persistent_volume_claim;
mod pod;
mod priority_class;
mod resource_quota;
mod runtime_class;
mod storage_class;

pub use self::{
    csi_node::{CsiNode, Driver},
    limit_range::{Limit, LimitRange},
    namespace::Namespace,
    node::Node,
    persistent_volume::PersistentVolume,
    persistent_volume_claim::PersistentVolumeClaim,
    pod::Pod,
    priority_class::PriorityClass,
    resource_quota::ResourceQuota,
    runtime_class::RuntimeClass,
    storage_class::StorageClass,
};
use crate::{
    error::Result,
    object::View,
    scheduling::wire::{Keep, Labels, Str, fields},
};

/// What a caller must send of one kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HostKind {
    /// `v1`.
    pub api_version: &'static str,
    /// `Node`.
    pub kind: &'static str,
    /// The paths that are read besides `apiVersion` and `kind`, each with all that lies under it.
    pub fields: &'static [&'static str],
}

/// What a snapshot keeps of an object.
pub trait Kind<'a>: Sized {
    const HOST_KIND: HostKind;

    /// `None` for an object that has no bearing on placement.
    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>>;

    /// Its namespace, which is empty for a cluster-scoped kind, and its name.
    fn key(&self) -> (&str, &str);
}

fields! {
    /// What every kind has.
    pub struct Metadata<'a> {
        "name" name: Str<'a>,
        "namespace" namespace: Str<'a>,
        "uid" uid: Str<'a>,
        "labels" labels: Labels<'a>,
    }
}

impl<'a> Metadata<'a> {
    /// The namespace of an object that has one.
    fn home(&self) -> Str<'a> {
        if self.namespace.is_empty() { "default".into() } else { self.namespace.clone() }
    }
}

macro_rules! kinds {
    ($($list:ident: $kind:ident,)*) => {
        /// The kinds and fields that a prediction reads. `GetTenant` lists them.
        pub const HOST_KINDS: &[HostKind] = &[$($kind::HOST_KIND),*];

        /// The host's objects. Each list is in order of namespace and name.
        #[derive(Debug, Default)]
        pub struct Snapshot<'a> {
            $(pub $list: Vec<$kind<'a>>,)*
            /// The pods that have no node yet. They are not among `pods`.
            pub pending: Vec<Pod<'a>>,
            /// How many objects were of another kind.
            pub ignored: usize,
            pub(super) seating: super::seating::Seating,
        }

        impl<'a> Snapshot<'a> {
            /// Hands an object to its kind's reader.
            pub(super) fn add<'n>(&mut self, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<()> {
                let (kind, api_version) = (object.required_text("kind")?, object.required_text("apiVersion")?);
                $(if $kind::HOST_KIND.is(api_version, kind) {
                    return super::read::add_to(&mut self.$list, object, keep);
                })*
                self.ignored += 1;
                Ok(())
            }

            /// Puts each list in order. Of two objects with one name the first stays.
            pub(super) fn sort(&mut self) {
                $(
                    self.$list.sort_by(|a, b| a.key().cmp(&b.key()));
                    self.$list.dedup_by(|later, earlier| later.key() == earlier.key());
                )*
            }
        }
    };
}

kinds! {
    namespaces: Namespace,
    nodes: Node,
    pods: Pod,
    quotas: ResourceQuota,
    limit_ranges: LimitRange,
    runtime_classes: RuntimeClass,
    priority_classes: PriorityClass,
    volumes: PersistentVolume,
    claims: PersistentVolumeClaim,
    storage_classes: StorageClass,
    csi_nodes: CsiNode,
}

impl HostKind {
    pub(super) fn is(&self, api_version: &str, kind: &str) -> bool {
        self.kind == kind && self.api_version == api_version
    }
}

/// The object with this key in one of a snapshot's lists.
pub fn find<'s, 'a, K: Kind<'a>>(list: &'s [K], key: (&str, &str)) -> Option<&'s K> {
    list.get(list.binary_search_by(|object| object.key().cmp(&key)).ok()?)
}

/// The objects of one namespace in one of a snapshot's lists.
pub fn within<'s, 'a, K: Kind<'a>>(list: &'s [K], namespace: &str) -> &'s [K] {
    let (start, end) = (
        list.partition_point(|object| object.key().0 < namespace),
        list.partition_point(|object| object.key().0 <= namespace),
    );
    list.get(start..end).unwrap_or_default()
}
