//! The host as a request shows it.

mod item;
mod read;
#[cfg(test)]
mod tests;
mod trim;

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
pub use trim::trim;

use super::{
    affinity::Term,
    resources::{HostPort, Resources},
    taints::Taint,
    wire::{Labels, Str},
};
use crate::{
    object::{ObjectRef, Text},
    tenant::{TenantId, keys},
};

/// One entry of a request's `host`: an object or a List.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    /// Its text.
    pub json: &'a [u8],
    /// Its place in the request, which starts the path of an error.
    pub origin: &'a str,
}

/// The host's nodes, and the pods that occupy them.
#[derive(Debug, Default)]
pub struct Snapshot<'a> {
    /// In order of name.
    pub nodes: Vec<Node<'a>>,
    /// Those that are bound and have not finished.
    pub pods: Vec<Pod<'a>>,
    /// How many objects were of another kind.
    pub ignored: usize,
    namespaces: HashMap<Text<'a>, Labels<'a>>,
}

#[derive(Debug)]
pub struct Node<'a> {
    index: usize,
    pub name: Str<'a>,
    pub labels: Labels<'a>,
    pub unschedulable: bool,
    /// Those that keep pods off.
    pub taints: Vec<Taint<'a>>,
    pub allocatable: Resources<'a>,
}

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
    node_name: Str<'a>,
    node: Option<usize>,
}

impl<'a> Snapshot<'a> {
    /// The node that `pod` is on, if it was sent.
    pub fn node_of(&self, pod: &Pod<'_>) -> Option<&Node<'a>> {
        self.nodes.get(pod.node?)
    }

    /// Each pod whose node was sent, with that node.
    pub fn residents(&self) -> impl Iterator<Item = (&Pod<'a>, &Node<'a>)> {
        self.pods.iter().filter_map(|pod| Some((pod, self.node_of(pod)?)))
    }

    /// A value for each node.
    pub fn per_node<'s, T>(&'s self, value: impl FnMut(&'s Node<'a>) -> T) -> PerNode<T> {
        PerNode(self.nodes.iter().map(value).collect())
    }

    pub fn has_namespace(&self, name: &str) -> bool {
        self.namespaces.contains_key(name)
    }

    /// Whether a term of a pod in `home` looks at pods in `namespace`.
    pub fn reaches(&self, term: &Term<'_>, home: &str, namespace: &str) -> bool {
        term.reaches(home, namespace, |key| match key {
            // An API server gives it to every Namespace, so it is known even of one that was not sent.
            "kubernetes.io/metadata.name" => Some(namespace),
            _ => self.namespaces.get(namespace)?.text(key),
        })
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
