//! The look-ups behind a mirror.

use super::is_mirror;
use crate::{
    context::{LookUp, Need, Row, Topic},
    error::Result,
    exchange::Request,
    finding::Finding,
    object::{Object, ObjectRef, Path, Step},
    rules::Tenant,
    tenant::keys,
};

/// A search around one subject. What the caller has yet to look up reads as absent, and voids the result.
#[derive(Debug)]
pub struct Search<'a> {
    /// Whose subject it is.
    pub tenant: &'a Tenant,
    /// What was asked.
    pub request: &'a Request<'a>,
    pub(super) findings: Vec<Finding>,
    pub(super) reservation: Reservation,
    is_incomplete: bool,
}

/// Whether the host makes an original under the host name of the subject's copy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reservation {
    None,
    /// It does, and an earlier copy must go first.
    Clearing,
    /// It does, so nothing is written there.
    Held,
}

impl<'a> Search<'a> {
    pub(super) fn new(tenant: &'a Tenant, request: &'a Request<'a>) -> Self {
        Self { tenant, request, findings: Vec::new(), reservation: Reservation::None, is_incomplete: false }
    }

    pub(super) fn is_incomplete(&self) -> bool {
        self.is_incomplete
    }

    /// Notes that the caller has yet to make a look-up.
    pub fn lacks<T>(&mut self) -> Option<T> {
        self.is_incomplete = true;
        None
    }

    /// The virtual object that has the subject's name, unless it is a mirror.
    pub fn own(&self) -> Option<&'a Object<'a>> {
        self.request.virtual_object().filter(|object| !is_mirror(object))
    }

    /// The virtual objects that match.
    pub fn all(&mut self, wanted: &Need) -> Result<Vec<&'a Object<'a>>> {
        let related = self.request.related();
        self.is_incomplete |= !related.covers(wanted)?;
        related.matching(&wanted.objects)
    }

    /// The host's object of the subject's kind, whatever its marks.
    pub(super) fn any_on_host(
        &mut self,
        namespace: &str,
        name: &str,
        label_selector: String,
    ) -> Option<&'a Object<'a>> {
        let subject = &self.request.subject;
        let objects = ObjectRef::new(&subject.api_version, &subject.kind, namespace, name);
        let mut found = self.survey(Topic::Originals, Need { label_selector, is_whole: true, ..objects.into() });
        found
            .find(|it| it.name == name && it.kind == subject.kind && it.tree.text_at("metadata.namespace") == namespace)
    }

    /// Likewise, unless it is some tenant's copy. A tenant could otherwise offer its own objects to the others.
    pub fn on_host(&mut self, namespace: &str, name: &str, label_selector: String) -> Option<&'a Object<'a>> {
        self.any_on_host(namespace, name, label_selector).filter(|object| object.label(keys::MANAGED_BY).is_none())
    }

    /// These fields of the copies that a virtual namespace has of one kind.
    pub(super) fn copies(
        &mut self,
        ObjectRef { api_version, kind, namespace, .. }: &ObjectRef,
        fields: Vec<String>,
    ) -> Result<Vec<&'a Object<'a>>> {
        let tenant = &self.tenant.id;
        let need = Need {
            label_selector: format!("{},{}={namespace}", tenant.label_selector(), keys::NAMESPACE),
            more: ["apiVersion", "kind"].map(String::from).into_iter().chain(fields).collect(),
            ..ObjectRef::new(api_version, kind, tenant.namespace(), "").into()
        };
        let copies: Vec<_> = self.survey(Topic::Copies, need).collect();
        self.request.related().allowance.spend(copies.iter().map(|copy| copy.tree.weight()).sum(), "look_ups")?;
        Ok(copies)
    }

    pub(super) fn survey(&mut self, topic: Topic, need: Need) -> impl Iterator<Item = &'a Object<'a>> + use<'a> {
        let rows = self.request.related().survey(LookUp { need, topic });
        rows.or_else(|| self.lacks()).unwrap_or_default().iter().map(|Row { object, .. }| object)
    }
}

/// A path of the rules', as far as a look-up's notation can say it.
pub(super) fn as_field(path: &Path) -> String {
    let keys = path.steps().filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
    keys.take_while(|key| !key.contains('.')).collect::<Vec<_>>().join(".")
}
