//! Mirrors of what a host's operator makes for a tenant's object, its *maker*.

use super::{Original, Search, is_mirror, is_withheld, rivals, search::Reservation};
use crate::{
    context::Need,
    error::Result,
    finding::Finding,
    kinds::{any_version, naming_of},
    object::{Map, Node, Object, ObjectRef, Path, Step, group_of, node},
    reconcile::ownership,
    rules::{ResourceRule, ResourceSync, Tenant},
    tenant::{Naming, keys, namesakes},
};

pub(super) const CREATED: &str = "metadata.creationTimestamp";

/// An object that is made for a maker, in that one's namespace.
#[derive(Debug)]
pub(super) struct Made<'a> {
    pub maker: &'a Object<'a>,
    pub group: &'a str,
    pub kind: &'a str,
    /// The name that was translated. On both sides the suffix follows it.
    pub stem: String,
    pub suffix: &'a str,
}

impl Made<'_> {
    pub fn place(&self) -> ObjectRef {
        let name = [&self.stem, self.suffix].concat();
        ObjectRef::new(&any_version(self.group, self.kind), self.kind, &self.maker.namespace, &name)
    }

    /// `None` where the name would reach outside the tenant's copies.
    fn host_name(&self, tenant: &Tenant) -> Option<String> {
        let naming = naming_of(tenant, self.group, self.kind).unwrap_or(Naming::Namespaced);
        let is_inside = naming.is_namespaced() && !naming.is_api_service(&self.stem, &self.maker.namespace);
        is_inside.then(|| tenant.id.names(naming).to_host(&self.stem, &self.maker.namespace) + self.suffix)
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

/// The fields that [`read`] reads, as far as a look-up's notation can say.
fn fields_read(rule: &ResourceRule) -> Vec<String> {
    let named = rule.references.iter().filter(|field| field.made_on_host).map(|field| &field.path);
    let paths = named.chain(rule.makes.iter().filter_map(|product| product.unless.as_ref())).map(|path| {
        let keys = path.steps().filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
        keys.take_while(|key| !key.contains('.')).collect::<Vec<_>>().join(".")
    });
    paths.chain([CREATED.to_owned()]).collect()
}

/// The oldest claim of a maker to `place`. With `only`, which is a kind and a name, no other maker is looked at.
pub(super) fn claim_to<'a>(
    search: &mut Search<'a>,
    place: &ObjectRef,
    only: Option<(&str, &str)>,
) -> Result<Option<Made<'a>>> {
    let (tenant, target, mut claims) = (search.tenant, (group_of(&place.api_version), &*place.kind), Vec::new());
    let rules = maker_rules(tenant).filter(|rule| only.is_none_or(|(kind, _)| kind == rule.kind));
    for rule in rules.filter(|rule| kinds_made_for(rule).any(|made| made == target)) {
        let name = only.map_or("", |(_, name)| name);
        let makers = ObjectRef::new(&any_version(&rule.group, &rule.kind), &rule.kind, &place.namespace, name);
        let makers = search.all(&Need { is_bare: true, more: fields_read(rule), ..makers.into() })?;
        let made = makers.into_iter().flat_map(|maker| read(rule, maker).unwrap_or_default());
        claims.extend(
            made.filter(|it| (it.group, it.kind) == target && place.name.strip_suffix(it.suffix) == Some(&it.stem)),
        );
    }
    Ok(claims.into_iter().min_by_key(|made| (made.maker.tree.text_at(CREATED), &made.maker.name)))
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
    let mut claim = claim_to(search, &request.subject, noted)?;
    if claim.is_none() && noted.is_some() && !search.is_incomplete() {
        claim = claim_to(search, &request.subject, None)?;
    }
    let Some((host_name, made)) = claim.and_then(|made| Some((made.host_name(tenant)?, made))) else { return Ok(None) };
    if rivals::stronger_than(search, &made)?.is_some() {
        return Ok(None);
    }
    let on_host = search.any_on_host(tenant.id.namespace(), &host_name, String::new());
    let original = on_host.filter(|it| !is_our_copy(tenant, &request.subject, it));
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
    if let Some(reason) = why_withheld(search, &made, original) {
        let message = format!("the host has an object under this name that {reason}; choose another name");
        search.findings.push(Finding::warning("mirror-refused", "metadata.name", message));
        return Ok(None);
    }
    let maker = [&*made.maker.kind, &made.maker.name, made.suffix].join(" ");
    let mut annotations = Map::default();
    annotations.insert(keys::MADE_FOR, maker.trim_end().to_owned());
    let amendment = node!({"metadata": node!({"annotations": Node::from(annotations)})});
    Ok(Some(Original { object: original, amendment: Some(amendment) }))
}

/// Whether a host object's marks were written for an object of the subject's kind, if they say.
fn states_kind_of(subject: &ObjectRef, object: &Object<'_>) -> Option<bool> {
    object.annotation(keys::OBJECT_KIND).map(|stated| stated.ends_with(&format!("={}", subject.kind)))
}

/// Whether it was copied from the subject before a maker took the name.
fn is_our_copy(tenant: &Tenant, subject: &ObjectRef, object: &Object<'_>) -> bool {
    states_kind_of(subject, object) == Some(true)
        && object.label(keys::MANAGED_BY) == Some(tenant.id.name())
        && ownership::names_source(object, subject)
}

/// Naming an object must not be a way to read it. The host may have passed the maker's own marks on to it.
fn why_withheld(search: &Search<'_>, made: &Made<'_>, original: &Object<'_>) -> Option<&'static str> {
    let (tenant, subject) = (search.tenant, &search.request.subject);
    let differs = |stated: Option<&str>, own: &str| stated.is_some_and(|stated| stated != own);
    let is_copy = states_kind_of(subject, original).unwrap_or(true);
    let names_source = original.annotation(keys::OBJECT_NAME);
    let is_owned_by_tenant = (original.tree.items_at("metadata.ownerReferences").iter())
        .any(|owner| ownership::is_tenants_owner(&tenant.id, search.request.cluster(), owner.text_at("name")));
    if differs(original.label(keys::MANAGED_BY), tenant.id.name())
        || differs(original.label(keys::NAMESPACE), &subject.namespace)
        || differs(original.annotation(keys::OBJECT_NAMESPACE), &subject.namespace)
        || (is_copy && differs(names_source, &subject.name))
    {
        Some("is another object's copy, or was made for one")
    } else if is_withheld(tenant, original) || (is_owned_by_tenant && names_source.is_none()) {
        Some("holds tokens, or belongs to the virtual cluster itself")
    } else if original.tree.text_at(CREATED) < made.maker.tree.text_at(CREATED)
        && !namesakes(&made.stem, &subject.namespace).is_empty()
    {
        Some("is older than what names it, and may be left from another namespace, as the name has -x- in it")
    } else {
        None
    }
}
