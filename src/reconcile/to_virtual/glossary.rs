//! Host names in what the host says of a copy, and the tenant's own words for them.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::{
    error::Result,
    kinds::Coverage,
    object::{Object, ObjectRef},
    reconcile::{Request, originals::PRICE_OF_A_NAME},
    rules::Tenant,
    tenant::{LONGEST_NAME, Naming, may_be_hashed},
    translate::{self, Pass, Purpose},
};

/// Anything shorter could be an ordinary word.
const SHORTEST_UID: usize = 8;

/// The names around one virtual object.
pub struct Glossary<'a> {
    tenant: &'a Tenant,
    request: &'a Request<'a>,
    coverage: Coverage<'a>,
    subject: &'a Object<'a>,
    host_name: &'a str,
    host_uid: &'a str,
    purpose: Purpose<'a>,
    /// What the subject refers to, by host name. That takes a translation, which few messages need.
    references: OnceCell<HashMap<String, ObjectRef>>,
}

impl<'a> Glossary<'a> {
    /// For `subject`, whose copy has this name and uid. `purpose` is that of the translation which finds its references.
    pub fn new(
        tenant: &'a Tenant,
        request: &'a Request<'a>,
        (coverage, subject): (Coverage<'a>, &'a Object<'a>),
        [host_name, host_uid]: [&'a str; 2],
        purpose: Purpose<'a>,
    ) -> Self {
        Self { tenant, request, coverage, subject, host_name, host_uid, purpose, references: OnceCell::new() }
    }

    /// Whether a name was met that only the subject's own fields can explain.
    pub fn has_read_subject(&self) -> bool {
        self.references.get().is_some()
    }

    /// The virtual name and namespace of the object that the host calls `word`.
    pub fn look_up<'s>(&'s self, word: &'s str) -> Result<Option<(&'s str, &'s str)>> {
        let Self { tenant, request, subject, .. } = *self;
        if word == self.host_name {
            return Ok(Some((&subject.name, self.coverage.naming.namespace(&subject.namespace))));
        }
        let is_plain = tenant.id.ends_host_name(word);
        if !is_plain && !may_be_hashed(word) {
            return Ok(None);
        }
        request.related.allowance.spend(PRICE_OF_A_NAME, &subject.origin)?;
        let read = |naming| tenant.id.names(naming).to_virtual(word);
        let readings = [read(Naming::Cluster), read(Naming::Namespaced)];
        if let Some(certain) = readings.iter().find_map(|origin| origin.certain()) {
            return Ok(Some(certain));
        }
        let named = self.references.get_or_init(|| self.find_references()).get(word);
        Ok(named.map(|it| (&*it.name, &*it.namespace)).or(readings.iter().find_map(|origin| origin.likeliest())))
    }

    /// An object that cannot be translated explains nothing. The other direction reports why.
    fn find_references(&self) -> HashMap<String, ObjectRef> {
        let Self { tenant, request, coverage, subject, purpose, .. } = *self;
        let pass = Pass::new(tenant, coverage, subject, purpose, request.related, request.cluster);
        let references = translate::translate(pass).map(|it| it.notes.references.into_vec()).unwrap_or_default();
        references.into_iter().rev().map(|it| (it.host_object.name, it.virtual_object)).collect()
    }

    /// `text` in the tenant's words, in one pass.
    pub fn reword(&self, text: &str) -> Result<String> {
        let (host_namespace, mut told, mut rest) = (self.tenant.id.namespace(), String::new(), text);
        while let Some((gap, word)) = rest.find(is_in_label).and_then(|start| rest.split_at_checked(start)) {
            told.push_str(gap);
            let before = told.len();
            rest = if let Some(after) = word.strip_prefix(self.host_uid).filter(|_| self.host_uid.len() >= SHORTEST_UID)
            {
                told.push_str(&self.subject.uid);
                after
            } else if let Some(((name, namespace), after)) = self.name_at(word)? {
                qualify(&mut told, [name, namespace], host_namespace, after)
            } else {
                let (label, after) = split_label(word);
                let is_namespace = label == host_namespace && self.coverage.naming.is_namespaced();
                told.push_str(if is_namespace && announces_namespace(&told) { &self.subject.namespace } else { label });
                after
            };
            let grown = told.len().saturating_sub(before + word.len() - rest.len());
            self.request.related.allowance.spend(grown, &self.subject.origin)?;
        }
        told.push_str(rest);
        Ok(told)
    }

    /// The object whose host name starts `text`, and what follows. A dot may be part of the name, or end it.
    fn name_at<'s>(&'s self, text: &'s str) -> Result<Option<((&'s str, &'s str), &'s str)>> {
        let mut after = text;
        loop {
            after = split_label(after).1;
            let Some(word) = text.get(..text.len() - after.len()).filter(|word| word.len() <= LONGEST_NAME) else {
                return Ok(None);
            };
            if let Some(found) = self.look_up(word)? {
                return Ok(Some((found, after)));
            }
            let Some(next) = after.strip_prefix('.') else { return Ok(None) };
            after = next;
        }
    }
}

fn is_in_label(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-'
}

fn split_label(text: &str) -> (&str, &str) {
    text.find(|c| !is_in_label(c)).and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""))
}

/// Adds a name, and replaces the host namespace in `namespace/name`, `name_namespace` and `name.namespace`.
fn qualify<'t>(told: &mut String, [name, namespace]: [&str; 2], host_namespace: &str, after: &'t str) -> &'t str {
    let start = told.strip_suffix('/').and_then(|told| told.strip_suffix(host_namespace));
    if let Some(start) = start.filter(|start| !namespace.is_empty() && !start.ends_with(is_in_label)) {
        told.truncate(start.len());
        told.extend([namespace, "/"]);
    }
    told.push_str(name);
    match after.split_at_checked(1).map(|(joint, rest)| (joint, split_label(rest))) {
        Some((joint @ ("_" | "."), (label, rest))) if label == host_namespace && !namespace.is_empty() => {
            told.extend([joint, namespace]);
            rest
        }
        _ => after,
    }
}

/// Whether `text` ends as in `in the namespace "`. Elsewhere a namespace's name could be any word.
fn announces_namespace(text: &str) -> bool {
    let text = text.trim_end_matches([' ', '"', '\'', '\\', ':', '=', '/']);
    ["amespace", "amespaces"].iter().any(|word| text.ends_with(word))
}
