//! What an exchange is asked.

use crate::{
    context::{Cluster, Related},
    error::{Error, Result},
    flows::CLUSTER_EVENTS,
    kinds::{Coverage, Demand, Flow, Kind, built_in, unknown_kind},
    object::{Node, Object, ObjectRef, group_of},
    reconcile::{self, Side},
    rules::Tenant,
    tenant::{Naming, keys},
};

/// Both sides of one object.
#[derive(Debug)]
pub struct Request<'a> {
    /// The name under which the caller knows it: the virtual one, unless the host has the original.
    pub subject: ObjectRef,
    /// Where the host's object is, or would be; `None` for a subject that has no host side.
    pub host_name: Option<ObjectRef>,
    /// Whether both sides were read from the API servers.
    pub is_confirmed: bool,
    /// Whether another syncer sees to its copy.
    pub is_mirror_only: bool,
    /// Seconds since 1970, from a caller that comes back in time.
    pub now: Option<i64>,
    /// Whether it is to get a copy if it has none.
    pub(super) is_demanded: bool,
    pub(super) kind: &'static Kind,
    pub(super) to_host: reconcile::Request<'a>,
    pub(super) to_virtual: reconcile::Request<'a>,
}

impl<'a> Request<'a> {
    /// Checks that the two sides are those of `subject`.
    pub fn new(
        tenant: &Tenant,
        subject: &ObjectRef,
        is_used: bool,
        [virtual_object, host_object]: [Option<&'a Object<'a>>; 2],
        related: Related<'a>,
        cluster: Option<&'a Cluster>,
    ) -> Result<Self> {
        let ObjectRef { api_version, kind: kind_name, name, .. } = subject;
        let group = group_of(api_version);
        let from_host = built_in(group, kind_name).filter(|kind| matches!(kind.flow, Flow::FromHost(_)));
        let coverage = Coverage::find(tenant, group, kind_name).filter(|_| from_host.is_none());
        let demand = coverage.and_then(|coverage| coverage.demand(tenant));
        let (kind, naming) = match (from_host, coverage) {
            (Some(kind), _) => (kind, kind.naming),
            (_, Some(coverage)) => (coverage.kind, coverage.naming),
            // It can only be a mirror, or call for some.
            _ if !is_used && subject.namespace.is_empty() => (&Kind::PLAIN, Naming::Cluster),
            _ if !is_used => (&Kind::PLAIN, Naming::Namespaced),
            _ => return Err(unknown_kind("subject.kind".into(), api_version, kind_name)),
        };
        if name.is_empty() {
            return Err(Error::invalid("subject.name", "is required; set it"));
        }
        let namespace = naming.namespace(if subject.namespace.is_empty() { "default" } else { &subject.namespace });
        let names = tenant.id.names(naming);
        let host_name = match from_host {
            Some(_) if subject.namespace == CLUSTER_EVENTS => Some((namespace, name.clone())),
            Some(_) => Some((names.host_namespace(), name.clone())),
            None => (is_used || demand.is_some()).then(|| (names.host_namespace(), names.to_host(name, namespace))),
        };
        let subject = ObjectRef::new(api_version, kind_name, namespace, name);
        let is_forced = virtual_object.is_some_and(|object| object.annotation(keys::FORCE_SYNC) == Some("true"));

        let original = if from_host.is_some() { host_object } else { virtual_object };
        let is_elsewhere = |it: &Object<'_>| from_host.is_none() && naming.namespace(&it.namespace) != namespace;
        if let Some(other) = original.filter(|it| it.name != *name || is_elsewhere(it)) {
            return Err(other.view().invalid("metadata", "must have the name and namespace of `subject`"));
        }
        if let Some(other) = [virtual_object, host_object].into_iter().flatten().find(|it| !it.is(group, kind_name)) {
            return Err(other.view().invalid("kind", "must be the group and kind of `subject`"));
        }
        let towards = |destination, object: Option<&'a Object<'a>>, current: Option<&'a Object<'a>>| {
            let (object, current) = (object.map(Object::lend), current.map(Object::lend));
            reconcile::Request { object, destination, current, related, cluster, explain: false }
        };
        Ok(Self {
            host_name: host_name.map(|(namespace, name)| ObjectRef::new(api_version, kind_name, namespace, &name)),
            subject,
            is_confirmed: false,
            is_mirror_only: false,
            now: None,
            is_demanded: is_used || is_forced || demand == Some(Demand::All),
            kind,
            to_host: towards(Side::Host, virtual_object, host_object),
            to_virtual: towards(Side::Virtual, host_object, virtual_object),
        })
    }

    /// The virtual side, if it exists.
    pub fn virtual_object(&self) -> Option<&Object<'a>> {
        self.to_host.object.as_ref()
    }

    /// The host's side, if it exists.
    pub fn host_object(&self) -> Option<&Object<'a>> {
        self.to_host.current.as_ref()
    }

    /// What the caller has looked up.
    pub fn related(&self) -> Related<'a> {
        self.to_host.related
    }

    /// What the caller knows of its clusters.
    pub fn cluster(&self) -> Option<&'a Cluster> {
        self.to_host.cluster
    }

    /// Where the virtual object is, or would be. The `copy` of a host's Event is the first to tell.
    pub fn virtual_name(&self, copy: Option<&Node<'_>>) -> Option<ObjectRef> {
        if !matches!(self.kind.flow, Flow::FromHost(_)) || self.kind.naming == Naming::Unchanged {
            return Some(self.subject.clone());
        }
        let [namespace, name] = ["metadata.namespace", "metadata.name"].map(|path| copy.map(|it| it.text_at(path)));
        Some(ObjectRef::new(&self.subject.api_version, &self.subject.kind, namespace?, name?))
    }
}
