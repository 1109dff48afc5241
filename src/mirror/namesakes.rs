//! Objects of two virtual namespaces that would have one host name, as `a-x-b` in `c` and `a` in `b-x-c` do.
//!
//! The host cannot tell them apart, and a pod mounts whatever comes to have the name that it waits for. So only one
//! namespace may bring such a name to the host, be it to have an object under it, to have one made or just to refer to it.
//!
//! Ages decide nothing, since an old object can be edited to name anything. A namespace *holds* a name once the host has
//! its object, or its maker. Until then it is refused if another namespace so much as mentions the name, on either side:
//! the virtual side shows a write that is under way, and the host's what a refused update has left there.

use foldhash::{HashMap, HashSet};

use super::{
    Search, descendants,
    made::{is_ordered_by, made_for, made_kinds},
    search::as_field,
};
use crate::{
    context::{Catalog, Need, Related, Topic},
    error::{Error, Reason, Result},
    exchange::{Exchange, Request},
    flows::synced_kinds,
    kinds::Coverage,
    object::{Node, Object, ObjectRef, group_of},
    reconcile::Action,
    rules::{ReferenceField, Tenant},
    tenant::{Naming, TOKEN_SUFFIX, keys, namesakes},
    translate::{
        Pass, Purpose, Reference, TokenDestination,
        pod::{REFERENCE_TABLES, rewrite_in_part},
        translate,
    },
};

/// What it costs to ask about one namesake.
const PRICE: usize = 16 << 10;

/// A host name, as one namespace reads it and as others could.
#[derive(Debug)]
pub(super) struct Name {
    /// The virtual object, without the suffix that an operator adds on both sides.
    stem: ObjectRef,
    stem_on_host: String,
    pub on_host: ObjectRef,
    others: Vec<ObjectRef>,
}

/// All the words that may be names, by the virtual namespace whose objects or copies have them.
type Mentions<'a> = HashMap<String, HashSet<&'a str>>;

impl Name {
    pub fn new(tenant: &Tenant, naming: Naming, stem: ObjectRef, suffix: &str) -> Self {
        let like = |namespace: &str, name: &str| ObjectRef::new(&stem.api_version, &stem.kind, namespace, name);
        let stem_on_host = tenant.id.names(naming).to_host(&stem.name, &stem.namespace);
        let others = namesakes(&stem.name, &stem.namespace);
        Self {
            on_host: like(tenant.id.namespace(), &[&stem_on_host, suffix].concat()),
            others: others.iter().map(|(name, namespace)| like(namespace, name)).collect(),
            stem_on_host,
            stem,
        }
    }

    /// The name of an object that can have a copy in the tenant's host namespace, if it is shared.
    fn if_shared(tenant: &Tenant, object: &ObjectRef) -> Option<Self> {
        if namesakes(&object.name, &object.namespace).is_empty() {
            return None;
        }
        let coverage = Coverage::find(tenant, group_of(&object.api_version), &object.kind)?;
        let is_synced = coverage.naming.is_namespaced() && coverage.demand(tenant).is_some();
        is_synced.then(|| Self::new(tenant, coverage.naming, object.clone(), ""))
    }

    pub fn is_shared(&self) -> bool {
        !self.others.is_empty()
    }

    fn may_be_made(&self, tenant: &Tenant) -> bool {
        made_kinds(tenant).any(|made| made == (group_of(&self.stem.api_version), &self.stem.kind))
    }

    /// Whether its namespace holds it, given what the host has under it.
    pub fn is_held(&self, search: &mut Search<'_>, found: Option<&Object<'_>>) -> Result<bool> {
        if let Some(namespace) = found.and_then(namespace_of) {
            return Ok(namespace == self.stem.namespace);
        }
        // Copies from before the rule can ask for one name together.
        let mut is_held = is_ordered_by(search, &self.stem.namespace, &self.on_host)?;
        for other in &self.others {
            is_held &= !is_ordered_by(search, &other.namespace, &self.on_host)?;
        }
        Ok(is_held)
    }

    /// Why a copy may not start to refer to it.
    fn why_taken<'a>(&self, search: &mut Search<'a>, mentions: &mut Mentions<'a>) -> Result<Option<String>> {
        let found = search.survey(Topic::HostMetadata, self.on_host.clone().into()).next();
        if self.is_held(search, found)? {
            return Ok(None);
        }
        // An operator may leave what it has made behind, with no sign of whose it was.
        if found.is_some_and(|it| namespace_of(it).is_some() || self.may_be_made(search.tenant)) {
            return Ok(Some(format!("{}, which may be another namespace's", self.on_host)));
        }
        self.why_wanted(search, mentions)
    }

    /// A namesake that exists, or that something refers to.
    fn why_wanted<'a>(&self, search: &mut Search<'a>, mentions: &mut Mentions<'a>) -> Result<Option<String>> {
        let mut wanted = None;
        for other in &self.others {
            search.request.related().allowance.spend(PRICE, "virtual_object")?;
            if !exists(search, ObjectRef::new("v1", "Namespace", "", &other.namespace))? {
                continue;
            }
            if !mentions.contains_key(&other.namespace) {
                mentions.insert(other.namespace.clone(), mentions_in(search, &other.namespace)?);
            }
            let pod = other.name.strip_suffix(TOKEN_SUFFIX).filter(|_| other.kind == "Secret");
            let mut words = [&*other.name, &self.stem_on_host].into_iter().chain(pod);
            let is_mentioned = mentions.get(&other.namespace).is_some_and(|all| words.any(|word| all.contains(word)));
            if exists(search, other.clone())? || is_mentioned {
                wanted.get_or_insert_with(|| format!("{other}, which that namespace has or refers to"));
            }
        }
        Ok(wanted)
    }
}

/// Refuses an answer whose writes would bring a shared name to the host that is not its namespace's to bring.
pub fn check(exchange: &mut Exchange<'_>) -> Result<()> {
    let Exchange { tenant, request, to_host, .. } = exchange;
    if !matches!(to_host.action, Action::Create | Action::Update) {
        return Ok(());
    }
    let (subject, mut created) = (&request.subject, Vec::new());
    if request.host_object().is_none() {
        created.extend(Name::if_shared(tenant, subject));
        if to_host.tokens.iter().any(|token| matches!(token.destination, TokenDestination::SecretKey(_))) {
            let name = [&subject.name, TOKEN_SUFFIX].concat();
            created.extend(Name::if_shared(tenant, &ObjectRef::new("v1", "Secret", &subject.namespace, &name)));
        }
    }
    let mut search = Search::new(tenant, request);
    let named = newly_named(&search, &to_host.references);
    refuse_clashes(&mut search, &named, &created)?;
    if search.is_incomplete() {
        to_host.action = Action::Preview;
    }
    Ok(())
}

/// Refuses the copy that another syncer is about to write, if it would reach what the host makes for a namesake.
/// Tells whether the caller has looked up enough to be sure.
pub fn check_anothers_copy(
    tenant: &Tenant,
    object: &Object<'_>,
    copy: Option<&Object<'_>>,
    related: Related<'_>,
) -> Result<bool> {
    if made_kinds(tenant).next().is_none() {
        return Ok(true);
    }
    let subject = ObjectRef::new(&object.api_version, &object.kind, &object.namespace, &object.name);
    let request = Request::new(tenant, &subject, true, [Some(object), copy], related, None)?;
    let mut search = Search::new(tenant, &request);
    let mut named = newly_named(&search, &references_of(&search, object)?);
    named.retain(|name| name.may_be_made(tenant));
    refuse_clashes(&mut search, &named, &[])?;
    Ok(!search.is_incomplete())
}

/// Refuses an empty place if the host has a namesake's object for it, which vcluster would copy there and take over.
pub fn check_place(exchange: &mut Exchange<'_>) -> Result<()> {
    let Exchange { tenant, request, to_virtual, .. } = exchange;
    if request.virtual_object().is_some() || to_virtual.action != Action::None {
        return Ok(());
    }
    let mut search = Search::new(tenant, request);
    let name = Name::if_shared(tenant, &request.subject).filter(|name| name.may_be_made(tenant));
    refuse_clashes(&mut search, name.as_slice(), &[])?;
    if search.is_incomplete() {
        to_virtual.action = Action::Preview;
    }
    Ok(())
}

/// The shared names that the subject has made for it, and those among its references that its copy does not have yet.
fn newly_named(search: &Search<'_>, references: &[Reference]) -> Vec<Name> {
    let (tenant, request) = (search.tenant, search.request);
    let mut named: Vec<_> = references.iter().filter_map(|it| Name::if_shared(tenant, &it.virtual_object)).collect();
    if let Some(copy) = request.host_object().filter(|_| !named.is_empty()) {
        let already = references_of(search, copy).unwrap_or_default();
        let already: HashSet<_> = already.iter().map(|it| identity(&it.virtual_object)).collect();
        named.retain(|name| !already.contains(&identity(&name.on_host)));
    }
    let made = request.virtual_object().into_iter().flat_map(|maker| made_for(tenant, maker));
    named.extend(made.filter_map(|made| made.name(tenant)).filter(Name::is_shared));
    named
}

/// Of the names to be `created`, the host itself refuses those that it has.
fn refuse_clashes(search: &mut Search<'_>, named: &[Name], created: &[Name]) -> Result<()> {
    let (mut mentions, mut clash) = (Mentions::default(), None);
    for name in named {
        clash = clash.or(Some(name).zip(name.why_taken(search, &mut mentions)?));
    }
    for name in created {
        clash = clash.or(Some(name).zip(name.why_wanted(search, &mut mentions)?));
    }
    let Some((Name { stem, .. }, other)) = clash.filter(|_| !search.is_incomplete()) else { return Ok(()) };
    let message = format!("{stem} would have the same name on the host as {other}; choose another name");
    Err(Error::new(Reason::ReferenceNotPermitted, "virtual_object", message))
}

fn identity(object: &ObjectRef) -> [&str; 3] {
    [group_of(&object.api_version), &object.kind, &object.name]
}

fn exists(search: &mut Search<'_>, object: ObjectRef) -> Result<bool> {
    Ok(!search.all(&Need { is_bare: true, ..object.into() })?.is_empty())
}

/// The virtual namespace that a host object is marked with.
fn namespace_of<'o>(object: &'o Object<'_>) -> Option<&'o str> {
    object.label(keys::NAMESPACE).or_else(|| object.annotation(keys::OBJECT_NAMESPACE))
}

/// A copy has the shape of its object, so for a copy this lists the host names that it refers to.
fn references_of(search: &Search<'_>, object: &Object<'_>) -> Result<Vec<Reference>> {
    let (tenant, nothing) = (search.tenant, Catalog::complete(&[]));
    let related = nothing.related(search.request.related().allowance);
    let mut pass = Pass::new(tenant, Coverage::of(tenant, object)?, object, Purpose::Update(object), related, None);
    if !object.is("", "Pod") {
        return Ok(translate(pass)?.notes.references.into_vec());
    }
    rewrite_in_part(&mut pass, &mut object.edit(&mut object.tree.lend()), &["references", "pods.volumes"])?;
    Ok(pass.notes.references.into_vec())
}

/// Any word counts, since one too many only costs a name that really is shared.
fn mentions_in<'a>(search: &mut Search<'a>, namespace: &str) -> Result<HashSet<&'a str>> {
    let (tenant, mut objects) = (search.tenant, Vec::new());
    for kind in synced_kinds(tenant).iter().filter(|kind| kind.is_written_on_host()) {
        let coverage = Coverage::find(tenant, kind.group(), kind.name).filter(|it| it.naming.is_namespaced());
        let Some(fields) = coverage.map(fields_with_names).filter(|fields| !fields.is_empty()) else { continue };
        let all = ObjectRef::new(&kind.api_version, kind.name, namespace, "");
        let found = search.all(&Need { is_bare: true, more: fields.clone(), ..all.clone().into() })?;
        // The host may not let us read a kind that nobody uses, and a copy goes when its object does.
        if !found.is_empty() || kind.name == "Pod" {
            objects.extend(found.into_iter().chain(search.copies(&all, fields)?));
        }
    }
    let texts = objects.into_iter().flat_map(|object| descendants(&object.tree)).filter_map(Node::as_text);
    Ok(texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '.'))).collect())
}

/// Where an object can name another. Pods are many, so theirs are exact.
fn fields_with_names(Coverage { kind, rule, .. }: Coverage<'_>) -> Vec<String> {
    let below = |start: &'static str, table: &'static [ReferenceField]| {
        table.iter().map(move |field| [start, &as_field(&field.path)].concat())
    };
    let mut fields: Vec<String> = match kind.name {
        "Pod" => {
            let [of_container, of_pod, of_volume] = REFERENCE_TABLES;
            let containers = ["spec.containers.", "spec.initContainers.", "spec.ephemeralContainers."];
            let tables = containers.map(|start| (start, of_container)).into_iter();
            let tables = tables.chain([("", of_pod), ("spec.volumes.", of_volume)]);
            let others = ["spec.resourceClaims", "spec.serviceAccountName"].map(String::from);
            tables.flat_map(|(start, table)| below(start, table)).chain(others).collect()
        }
        "ConfigMap" | "NetworkPolicy" | "PodDisruptionBudget" | "Secret" | "ServiceAccount" => Vec::new(),
        _ => ["metadata.annotations", "metadata.labels", "spec"].map(String::from).into(),
    };
    let ruled = rule.into_iter().flat_map(|rule| rule.references.iter().map(|it| &it.path).chain(&rule.pod_templates));
    let is_whole_spec_read = fields.iter().any(|field| field == "spec");
    fields.extend(ruled.map(as_field).filter(|field| !(is_whole_spec_read && field.starts_with("spec."))));
    fields
}
