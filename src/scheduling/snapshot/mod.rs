//! The host as a request shows it.

mod kinds;
mod read;
mod seating;
#[cfg(test)]
mod tests;
mod trim;

use std::ops::{Index, IndexMut};

pub use kinds::{
    CsiNode, Driver, HOST_KINDS, Limit, LimitRange, Node, PersistentVolume, PersistentVolumeClaim, Pod, ResourceQuota,
    RuntimeClass, Snapshot, StorageClass, find, within,
};
pub use read::slice_of;
pub use trim::{keep, trim};

use super::affinity::Term;

/// One entry of a request's `host`: an object or a List.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    /// Its text.
    pub json: &'a [u8],
    /// Its place in the request, which starts the path of an error.
    pub origin: &'a str,
}

impl<'a> Snapshot<'a> {
    /// The node that `pod` is on, if it was sent.
    pub fn node_of(&self, pod: &Pod<'_>) -> Option<&Node<'a>> {
        self.nodes.get(pod.node?)
    }

    /// A value for each node.
    pub fn per_node<'s, T>(&'s self, value: impl FnMut(&'s Node<'a>) -> T) -> PerNode<T> {
        PerNode(self.nodes.iter().map(value).collect())
    }

    /// What a storage driver says of a node, if it runs there.
    pub fn driver_on(&self, node: &Node<'_>, driver: &str) -> Option<&Driver<'a>> {
        find(&self.csi_nodes, ("", &node.name))?.driver(driver)
    }

    pub fn has_namespace(&self, name: &str) -> bool {
        kinds::find(&self.namespaces, ("", name)).is_some()
    }

    /// Whether a term of a pod in `home` looks at pods in `namespace`.
    pub fn reaches(&self, term: &Term<'_>, home: &str, namespace: &str) -> bool {
        term.reaches(home, namespace, |key| match key {
            // An API server gives it to every Namespace, so it is known even of one that was not sent.
            "kubernetes.io/metadata.name" => Some(namespace),
            _ => kinds::find(&self.namespaces, ("", namespace))?.labels.text(key),
        })
    }
}

/// A value for each node of a snapshot.
#[derive(Debug, Clone)]
pub struct PerNode<T>(Vec<T>);

#[expect(clippy::indexing_slicing, reason = "a call has one snapshot, which numbers its nodes and makes these tables")]
impl<T> Index<&Node<'_>> for PerNode<T> {
    type Output = T;

    fn index(&self, node: &Node<'_>) -> &T {
        &self.0[node.index]
    }
}

#[expect(clippy::indexing_slicing, reason = "as for Index")]
impl<T> IndexMut<&Node<'_>> for PerNode<T> {
    fn index_mut(&mut self, node: &Node<'_>) -> &mut T {
        &mut self.0[node.index]
    }
}
