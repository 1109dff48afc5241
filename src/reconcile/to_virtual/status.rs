//! The host's status, in the virtual cluster's terms.

use foldhash::HashMap;

use super::WayBack;
use crate::{
    error::Result,
    object::{Edit, node},
    tenant::{Naming, Origin},
    translate::{self, Pass, Purpose},
};

impl<'a> WayBack<'a> {
    /// Adds the patch with the host's status, as `adapt` leaves it.
    pub fn take_status(&mut self, adapt: impl Fn(&Self, &mut Edit<'_, 'a>) -> Result<()>) -> Result<()> {
        // Go writes an empty status even for a kind that has none, and so no subresource for it.
        let has_status = self.current.tree.get("status").is_some();
        let Some(status) = self.host.tree.get("status").filter(|status| has_status || !status.is_empty()) else {
            return Ok(());
        };
        let mut whole = node!({"status": status.clone()});
        self.host.edit(&mut whole).each("status", |status| adapt(self, status))?;
        let status = self.host.edit(&mut whole).remove("status")?;
        self.plan.step("status", |object| object.set("status", status))
    }

    /// Leaves these fields of `status` as the virtual object has them.
    pub fn keep_own(&self, status: &mut Edit<'_, 'a>, fields: &[&str]) -> Result<()> {
        let own = self.current.tree.get("status");
        fields.iter().try_for_each(|field| status.set(field, own.and_then(|own| own.get(field)).cloned()))
    }

    /// Gives the references at `path` their virtual names back: those of objects that the virtual object names, or else
    /// as read from the host name.
    pub fn restore_names(&self, status: &mut Edit<'_, 'a>, path: &str) -> Result<()> {
        let Self { tenant, request, coverage, host, current, .. } = *self;
        let pass = Pass::new(tenant, coverage, current, Purpose::Update(host), request.related, request.cluster);
        let known = translate::translate(pass)?.notes.references.into_vec();
        let known: HashMap<_, _> = known.iter().rev().map(|it| (&*it.host_object.name, &it.virtual_object)).collect();
        status.each(path, |reference| {
            let on_host = reference.text("name")?;
            let (name, namespace) = match known.get(&*on_host) {
                Some(named) => (named.name.as_str(), named.namespace.as_str()),
                None => match tenant.id.names(Naming::Namespaced).to_virtual(&on_host) {
                    Origin::Certain { name, namespace }
                    | Origin::Uncertain { likeliest: Some((name, namespace)), .. } => (name, namespace),
                    Origin::Uncertain { .. } | Origin::Foreign => return Ok(()),
                },
            };
            if namespace != current.namespace || reference.view().get("namespace")?.is_some() {
                reference.set("namespace", namespace.to_owned())?;
            }
            reference.set("name", name.to_owned())
        })
    }
}
