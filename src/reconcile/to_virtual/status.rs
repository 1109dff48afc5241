//! The host's status, in the virtual cluster's terms.

use foldhash::HashMap;

use super::{
    Glossary, WayBack,
    generations::{Generations, OBSERVED, is_same_but_for_them},
};
use crate::{
    error::Result,
    object::{Edit, Node, node},
    tenant::Naming,
    translate::Purpose,
};

impl<'a> WayBack<'a> {
    /// Adds the patch with the host's status, as `adapt` leaves it.
    pub fn take_status(&mut self, adapt: impl Fn(&Self, &mut Edit<'_, 'a>) -> Result<()>) -> Result<()> {
        // Go writes an empty status even for a kind that has none, and so no subresource for it.
        let has_status = self.current.tree.get("status").is_some();
        let Some(status) = self.host.tree.get("status").filter(|status| has_status || !status.is_empty()) else {
            return Ok(());
        };
        let (own, generations) = (self.current.tree.get("status"), Generations::of(self)?);
        let retold = retell(status, own, &self.glossary(), &generations)?.unwrap_or_else(|| status.clone());
        let needs = generations.into_needs();
        self.notes.needs.extend(needs);

        let mut whole = node!({"status": retold});
        self.host.edit(&mut whole).each("status", |status| adapt(self, status))?;
        let status = self.host.edit(&mut whole).remove("status")?;
        if self.plan.state().get("status").zip(status.as_ref()).is_some_and(|(a, b)| is_same_but_for_them(a, b)) {
            return Ok(());
        }
        self.plan.step("status", |object| object.set("status", status))
    }

    fn glossary(&self) -> Glossary<'a> {
        let Self { tenant, request, coverage, host, current, .. } = *self;
        Glossary::new(tenant, request, (coverage, current), [&host.name, &host.uid], Purpose::Update(host))
    }

    /// Leaves these fields of `status` as the virtual object has them.
    pub fn keep_own(&self, status: &mut Edit<'_, 'a>, fields: &[&str]) -> Result<()> {
        let own = self.current.tree.get("status");
        fields.iter().try_for_each(|field| status.set(field, own.and_then(|own| own.get(field)).cloned()))
    }

    /// Gives the references at `path` their virtual names back: those of objects that the virtual object names, or else
    /// as read from the host name.
    pub fn restore_names(&self, status: &mut Edit<'_, 'a>, path: &str) -> Result<()> {
        let (glossary, current) = (self.glossary(), self.current);
        status.each(path, |reference| {
            let on_host = reference.text("name")?;
            let service = self.tenant.id.names(Naming::Service).to_virtual(&on_host).certain();
            let service = service.filter(|_| reference.node().text_at("kind") == "Service");
            let Some((name, namespace)) = service.or(glossary.look_up(&on_host)?) else { return Ok(()) };
            if namespace != current.namespace || reference.view().get("namespace")?.is_some() {
                reference.set("namespace", namespace.to_owned())?;
            }
            reference.set("name", name.to_owned())
        })
    }
}

/// A part of the host's status with the tenant's names and generations, unless it has none of either. `own` is the same
/// part of the virtual status.
fn retell<'a>(
    part: &Node<'a>,
    own: Option<&Node<'_>>,
    glossary: &Glossary<'a>,
    generations: &Generations<'_, 'a>,
) -> Result<Option<Node<'a>>> {
    match part.plain() {
        Node::Map(fields) => {
            let mut changes = Vec::new();
            for (key, value) in fields.iter() {
                let own = own.and_then(|own| own.get(key));
                let retold = match value.as_text() {
                    _ if key == OBSERVED => Some(generations.map(value, own)),
                    Some(text) if key == "message" || key.ends_with("Message") => Some(glossary.reword(text)?.into()),
                    _ => retell(value, own, glossary, generations)?,
                };
                changes.extend(retold.filter(|retold| retold != value).map(|retold| (key.clone(), retold)));
            }
            Ok((!changes.is_empty()).then(|| {
                let mut fields = fields.clone();
                fields.extend(changes);
                fields.retain(|key, value| key != OBSERVED || !value.is_null());
                fields.into()
            }))
        }
        Node::List(items) => {
            // Conditions change places.
            let own = own.and_then(Node::as_list).unwrap_or_default();
            let by_type: HashMap<_, _> = own.iter().filter_map(|it| Some((it.get("type")?.as_text()?, it))).collect();
            let mut retold: Option<Vec<_>> = None;
            for (index, item) in items.iter().enumerate() {
                let kind = item.get("type").and_then(Node::as_text);
                let own = kind.map_or(own.get(index), |kind| by_type.get(kind).copied());
                if let Some(new) = retell(item, own, glossary, generations)?
                    && let Some(place) = retold.get_or_insert_with(|| items.clone()).get_mut(index)
                {
                    *place = new;
                }
            }
            Ok(retold.map(Node::from))
        }
        _ => Ok(None),
    }
}
