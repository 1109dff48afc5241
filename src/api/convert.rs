//! Between the API's small messages and the core's types.

use std::mem::take;

use super::input::Form;
use crate::{
    allowance::Allowance,
    api::proto::{self, pod_token::Destination},
    context::{Cluster, Need},
    error::Result,
    finding::{Finding, Severity},
    object::ObjectRef,
    reconcile::{Action, Side, Verb, Write},
    rules::Revision,
    translate::{Change, PodToken, Reference, TokenDestination},
};

/// Converts each item of a repeated field.
pub fn each<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

/// Parses a request's `cluster`.
pub fn cluster(cluster: Option<proto::Cluster>) -> Result<Option<Cluster>> {
    let parse = |proto::Cluster { dns_ip, kubernetes_ip, owner, host_version }| {
        Cluster::parse(&dns_ip, &kubernetes_ip, owner.map(Into::into), &host_version)
    };
    cluster.map(parse).transpose()
}

/// Encodes a write, with its body in `form`.
pub fn write(write: Write<'_>, form: Form, allowance: &Allowance) -> Result<proto::Write> {
    const USUAL_BODY_BYTES: usize = 512;
    Ok(proto::Write {
        side: proto::Side::from(write.side).into(),
        verb: proto::Verb::from(write.verb).into(),
        target: Some(write.target.into()),
        subresource: write.subresource.to_owned(),
        body: write.body.map(|body| form.encode(&body, "writes.body", USUAL_BODY_BYTES, allowance)).transpose()?,
    })
}

impl From<proto::ObjectRef> for ObjectRef {
    fn from(proto::ObjectRef { api_version, kind, namespace, name, uid, .. }: proto::ObjectRef) -> Self {
        Self { api_version, kind, namespace, name, uid }
    }
}

impl From<ObjectRef> for proto::ObjectRef {
    fn from(ObjectRef { api_version, kind, namespace, name, uid }: ObjectRef) -> Self {
        Self { api_version, kind, namespace, name, uid, ..Self::default() }
    }
}

impl From<proto::ObjectRef> for Need {
    fn from(mut set: proto::ObjectRef) -> Self {
        Self {
            label_selector: take(&mut set.label_selector),
            name_prefix: take(&mut set.name_prefix),
            is_whole: set.fields.is_empty(),
            is_bare: false,
            more: take(&mut set.fields),
            objects: set.into(),
        }
    }
}

impl From<Need> for proto::ObjectRef {
    fn from(need: Need) -> Self {
        let fields = need.fields().map(str::to_owned).collect();
        Self { label_selector: need.label_selector, name_prefix: need.name_prefix, fields, ..need.objects.into() }
    }
}

impl From<&Revision> for proto::Revision {
    fn from(revision: &Revision) -> Self {
        Self { digest: revision.digest.clone(), generation: revision.generation }
    }
}

impl From<Finding> for proto::Finding {
    fn from(Finding { code, severity, path, message }: Finding) -> Self {
        let severity = match severity {
            Severity::Info => proto::Severity::Info,
            Severity::Warning => proto::Severity::Warning,
        };
        Self { code: code.to_owned(), severity: severity.into(), path, message }
    }
}

impl From<Reference> for proto::Reference {
    fn from(Reference { virtual_object, host_object }: Reference) -> Self {
        Self { virtual_object: Some(virtual_object.into()), host_object: Some(host_object.into()) }
    }
}

impl From<PodToken> for proto::PodToken {
    fn from(token: PodToken) -> Self {
        let PodToken { service_account, audiences, expiration_seconds, write, expiry_annotation, .. } = token;
        let destination = Some(match token.destination {
            TokenDestination::Annotation(key) => Destination::Annotation(key),
            TokenDestination::SecretKey(key) => Destination::SecretKey(key),
        });
        let bound_object = Some(token.bound_object.into());
        Self { service_account, audiences, expiration_seconds, bound_object, write, expiry_annotation, destination }
    }
}

impl From<Change> for proto::Change {
    fn from(Change { path, before, after, rule }: Change) -> Self {
        Self { path, before, after, rule }
    }
}

impl From<Action> for proto::Action {
    fn from(action: Action) -> Self {
        match action {
            Action::None => Self::None,
            Action::Create => Self::Create,
            Action::Update => Self::Update,
            Action::Delete => Self::Delete,
            Action::Skip => Self::Skip,
            Action::Wait => Self::Wait,
            Action::Preview => Self::Preview,
        }
    }
}

impl From<Side> for proto::Side {
    fn from(side: Side) -> Self {
        match side {
            Side::Virtual => Self::Virtual,
            Side::Host => Self::Host,
        }
    }
}

impl From<Verb> for proto::Verb {
    fn from(verb: Verb) -> Self {
        match verb {
            Verb::Create => Self::Create,
            Verb::Patch => Self::Patch,
            Verb::Delete => Self::Delete,
        }
    }
}
