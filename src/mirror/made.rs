//! Mirrors of what a host's operator makes for a tenant's object, its *maker*.

use super::{
    Original, Search, descendants, is_mirror, is_withheld,
    namesakes::Name,
    search::{Reservation, as_field},
};
use crate::{
    context::Need,
    error::Result,
    finding::Finding,
    kinds::{Coverage, any_version, naming_of},
    object::{Map, Node, Object, ObjectRef, Path, group_of, node},
    reconcile::ownership,
    rules::{PartRole, ResourceRule, ResourceSync, Tenant},
    tenant::{Naming, keys},
};

const CREATED: &str = "metadata.creationTimestamp";

/// An object that is made for a maker, in that one's namespace.
#[derive(Debug)]
pub(super) struct Made<'a> {
    maker: &'a Object<'a>,
    group: &'a str,
    kind: &'a str,
    /// The name that was translated. On both sides the suffix follows it.
    stem: String,
    suffix: &'a str,
}

impl Made<'_> {
    fn place(&self) -> ObjectRef {
        let name = [&self.stem, self.suffix].concat();
        ObjectRef::new(&any_version(self.group, self.kind), self.kind, &self.maker.namespace, &name)
    }

    /// `None` where the name would reach outside the tenant's copies.
    pub fn name(&self, tenant: &Tenant) -> Option<Name> {
        let naming = naming_of(tenant, self.group, self.kind).unwrap_or(Naming::Namespaced);
        let is_inside = naming.is_namespaced() && !naming.is_api_service(&self.stem, &self.maker.namespace);
        let stem = ObjectRef { name: self.stem.clone(), ..self.place() };
        is_inside.then(|| Name::new(tenant, naming, stem, self.suffix))
    }
}

fn maker_rules(tenant: &Tenant) -> impl Iterator<Item = &ResourceRule> {
    tenant.rules.resources.iter().map(|rule| &**rule).filter(|rule| rule.sync == ResourceSync::ToHost)
}

fn kinds_made_for(rule: &ResourceRule) -> impl Iterator<Item = (&str, &str)> {
    let named = rule.references.iter().filter(|field| field.made_on_host).map(|field| (&*field.group, &*field.kind));
    named.chain(rule.makes.iter().map(|product| (product.group.as_str(), product.kind.as_str())))
}

/// The groups and kinds that the host makes for the tenant, each as often as a rule says so.
pub fn made_kinds(tenant: &Tenant) -> impl Iterator<Item = (&str, &str)> {
    maker_rules(tenant).flat_map(kinds_made_for)
}

/// All that is made for an object. A malformed one makes nothing: its own sync says why.
pub(super) fn made_for<'a>(tenant: &'a Tenant, maker: &'a Object<'a>) -> Vec<Made<'a>> {
    let rule = maker_rules(tenant).find(|rule| maker.is(&rule.group, &rule.kind));
    rule.and_then(|rule| read(rule, maker).ok()).unwrap_or_default()
}

fn read<'a>(rule: &'a ResourceRule, maker: &'a Object<'a>) -> Result<Vec<Made<'a>>> {
    let (mut all, mut tree) = (Vec::new(), maker.tree.lend());
    for field in rule.references.iter().filter(|field| field.made_on_host) {
        maker.edit(&mut tree).each(field.path.as_str(), |place| {
            let view = place.view();
            let allows = |path: &Option<Path>, value: &str| -> Result<bool> {
                let stated = path.as_ref().map(|path| view.text(path.as_str())).transpose()?;
                Ok(stated.is_none_or(|stated| stated.is_empty() || stated == value))
            };
            let stem = view.text(field.name_path.as_ref().map_or("", Path::as_str))?;
            if !stem.is_empty()
                && allows(&field.kind_path, &field.kind)?
                && allows(&field.namespace_path, &maker.namespace)?
            {
                all.push(Made { maker, group: &field.group, kind: &field.kind, stem: stem.into(), suffix: "" });
            }
            Ok(())
        })?;
    }
    for product in &rule.makes {
        let mut is_replaced = false;
        if let Some(path) = &product.unless {
            maker.edit(&mut tree).each(path.as_str(), |place| {
                is_replaced |= place.node().as_text() != Some("");
                Ok(())
            })?;
        }
        let (group, kind, suffix) = (&product.group, &product.kind, &product.suffix);
        all.extend((!is_replaced).then(|| Made { maker, group, kind, stem: maker.name.to_string(), suffix }));
    }
    Ok(all)
}

/// The fields that [`read`] reads.
fn fields_read(rule: &ResourceRule) -> impl Iterator<Item = String> {
    let named = rule.references.iter().filter(|field| field.made_on_host).map(|field| &field.path);
    let paths = named.chain(rule.makes.iter().filter_map(|product| product.unless.as_ref()));
    paths.map(as_field).chain(["metadata.name", "metadata.namespace"].map(String::from))
}

/// The fields from which an operator takes the labels of what it makes.
fn fields_with_labels(rule: &ResourceRule) -> impl Iterator<Item = String> {
    let templates = rule.parts.iter().filter(|part| matches!(part.role, PartRole::Metadata | PartRole::PodMetadata));
    let fields = templates.map(|part| [&part.path].into_iter().chain(&part.at).map(as_field).collect::<Vec<_>>());
    fields.map(|field| field.join(".")).chain(["metadata.labels".to_owned()])
}

/// The kinds that can have the host make an object like `place`, each as the set of its objects in that namespace.
fn makers_of<'t>(tenant: &'t Tenant, place: &ObjectRef) -> impl Iterator<Item = (&'t ResourceRule, ObjectRef)> {
    let target = (group_of(&place.api_version), &*place.kind);
    let rules = maker_rules(tenant).filter(move |rule| kinds_made_for(rule).any(|made| made == target));
    rules.map(|rule| (rule, ObjectRef::new(&any_version(&rule.group, &rule.kind), &rule.kind, &place.namespace, "")))
}

/// What these makers, or copies of makers, ask for under the kind and name of `place`.
fn claims<'a>(rule: &'a ResourceRule, makers: Vec<&'a Object<'a>>, place: &ObjectRef) -> Vec<Made<'a>> {
    let made = makers.into_iter().flat_map(|maker| read(rule, maker).unwrap_or_default());
    let made = made.filter(|it| (it.group, it.kind) == (group_of(&place.api_version), &place.kind));
    made.filter(|it| place.name.strip_suffix(it.suffix) == Some(&it.stem)).collect()
}

/// The oldest maker's claim to the subject. With `only`, which is a kind and a name, no other maker is looked at.
fn claim<'a>(search: &mut Search<'a>, only: Option<(&str, &str)>) -> Result<Option<Made<'a>>> {
    let (subject, mut all) = (&search.request.subject, Vec::new());
    for (rule, makers) in makers_of(search.tenant, subject) {
        if only.is_none_or(|(kind, _)| kind == rule.kind) {
            let makers = ObjectRef { name: only.map_or("", |(_, name)| name).into(), ..makers };
            let more = fields_read(rule).chain(fields_with_labels(rule)).chain([CREATED.into()]).collect();
            all.extend(claims(rule, search.all(&Need { is_bare: true, more, ..makers.into() })?, subject));
        }
    }
    Ok(all.into_iter().min_by_key(|made| (made.maker.tree.text_at(CREATED), &made.maker.name)))
}

/// Whether a maker of this virtual namespace has reached the host, and asks it for the object `on_host`.
pub(super) fn is_ordered_by(search: &mut Search<'_>, namespace: &str, on_host: &ObjectRef) -> Result<bool> {
    let mut is_ordered = false;
    for (rule, makers) in makers_of(search.tenant, &ObjectRef { namespace: namespace.into(), ..on_host.clone() }) {
        is_ordered |= !claims(rule, search.copies(&makers, fields_read(rule).collect())?, on_host).is_empty();
    }
    Ok(is_ordered)
}

pub(super) fn called_for(tenant: &Tenant, maker: &Object<'_>) -> Vec<ObjectRef> {
    made_for(tenant, maker).iter().map(Made::place).collect()
}

/// Whether a mirror's original has the host name that a copy of the mirror would have.
pub(super) fn is_in_place(mirror: &Object<'_>) -> bool {
    mirror.annotation(keys::MADE_FOR).is_some_and(|maker| maker.split(' ').nth(2).is_none())
}

pub(super) fn original<'a>(search: &mut Search<'a>) -> Result<Option<Original<'a>>> {
    let (tenant, request) = (search.tenant, search.request);
    if request.subject.namespace.is_empty() {
        return Ok(None);
    }
    // A mirror remembers its maker, so that the namespace's other makers can change without waking it.
    let noted = request.virtual_object().filter(|it| is_mirror(it)).and_then(|it| it.annotation(keys::MADE_FOR));
    let mut noted = noted.unwrap_or_default().split(' ');
    let noted = noted.next().zip(noted.next()).filter(|(_, name)| !name.is_empty());
    let mut made = claim(search, noted)?;
    if made.is_none() && noted.is_some() && !search.is_incomplete() {
        made = claim(search, None)?;
    }
    let Some((name, made)) = made.and_then(|made| Some((made.name(tenant)?, made))) else { return Ok(None) };
    let on_host = search.any_on_host(tenant.id.namespace(), &name.on_host.name, String::new());
    let original = on_host.filter(|it| !is_our_copy(search, it));
    search.reservation = match (made.suffix, on_host, original, search.own()) {
        ("", Some(_), None, None) => Reservation::Clearing,
        ("", ..) => Reservation::Held,
        _ => Reservation::None,
    };
    let Some(original) = original else {
        if search.reservation == Reservation::Held && search.own().is_some() {
            let message = format!(
                "the {} {} has the host make an object under this name, so this one does not reach the host; \
                 delete it, or have one of the two use another name",
                made.maker.kind, made.maker.name
            );
            search.findings.push(Finding::warning("mirror-blocked", "metadata.name", message));
        }
        return Ok(None);
    };
    if let Some(reason) = why_withheld(search, &name, original)? {
        let message = format!("the host has an object under this name that {reason}; choose another name");
        search.findings.push(Finding::warning("mirror-refused", "metadata.name", message));
        return Ok(None);
    }
    Ok(Some(Original { object: original, amendment: Some(amendment(tenant, &made, original)) }))
}

/// Whether it was copied from the subject before a maker took the name.
fn is_our_copy(search: &Search<'_>, object: &Object<'_>) -> bool {
    let (tenant, subject) = (search.tenant, &search.request.subject);
    let source = Coverage::find(tenant, object.group(), &object.kind).and_then(|coverage| {
        ownership::source_of(&tenant.id, coverage, search.request.cluster(), search.own(), object)
    });
    source == Some((&subject.name, &subject.namespace))
}

/// The maker's note, and the labels that the maker passed on under their renamed keys.
fn amendment<'a>(tenant: &Tenant, made: &Made<'a>, original: &'a Object<'a>) -> Node<'a> {
    let maker = [&*made.maker.kind, &made.maker.name, made.suffix].join(" ");
    let mut annotations = Map::default();
    annotations.insert(keys::MADE_FOR, maker.trim_end().to_owned());
    let written = descendants(&made.maker.tree).filter_map(|node| node.get("labels")?.as_map()).flat_map(Map::keys);
    let labels: Map<'a> =
        written.filter_map(|key| Some((key.into(), original.label(&tenant.host_key(key)?)?.into()))).collect();
    node!({"metadata": node!({"annotations": annotations, "labels": labels})})
}

/// Naming an object must not be a way to read it. The host may have passed the maker's own marks on to it.
fn why_withheld(search: &mut Search<'_>, name: &Name, original: &Object<'_>) -> Result<Option<&'static str>> {
    let (tenant, subject) = (search.tenant, &search.request.subject);
    let differs = |stated: Option<&str>, own: &str| stated.is_some_and(|stated| stated != own);
    let names_source = original.annotation(keys::OBJECT_NAME);
    let is_owned_by_tenant = (original.tree.items_at("metadata.ownerReferences").iter())
        .any(|owner| ownership::is_tenants_owner(&tenant.id, search.request.cluster(), owner.text_at("name")));
    let is_anothers = differs(original.label(keys::MANAGED_BY), tenant.id.name())
        || differs(original.label(keys::NAMESPACE), &subject.namespace)
        || differs(original.annotation(keys::OBJECT_NAMESPACE), &subject.namespace)
        || (differs(names_source, &subject.name) && !ownership::states_another_kind(original));
    Ok(if is_anothers {
        Some("is another object's copy, or was made for one")
    } else if is_withheld(tenant, original) || (is_owned_by_tenant && names_source.is_none()) {
        Some("holds tokens, or belongs to the virtual cluster itself")
    } else if name.is_shared() && !name.is_held(search, Some(original))? {
        Some("may be another namespace's, as the name or its namespace has -x- in it")
    } else {
        None
    })
}
