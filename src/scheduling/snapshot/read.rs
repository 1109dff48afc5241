//! From a request's bytes to a [`Snapshot`], one object at a time.

use std::fmt;

use foldhash::{HashMap, HashSet, HashSetExt};
use serde::de::IgnoredAny;
use serde_json::{Deserializer, value::RawValue};

use super::{
    Snapshot, Source,
    item::{Item, Metadata},
};
use crate::{
    error::{Error, Result},
    object::{MAX_OBJECT_BYTES, check_depth, check_not_blank, check_size, utf8},
    scheduling::{
        Caller,
        wire::{self, LONGEST_NAME, Str, fields, shortened},
    },
};

fields! {
    /// What tells a List from an object, and one kind from another.
    struct Head<'a> {
        "apiVersion" api_version: Str<'a>,
        "kind" kind: Str<'a>,
        "items" items: Option<&'a RawValue>,
    }

    struct Identity<'a> {
        "metadata" metadata: Name<'a>,
    }

    struct Name<'a> {
        "name" name: Str<'a>,
        "namespace" namespace: Str<'a>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Node,
    Pod,
    Namespace,
    Other,
}

/// Where an object is in the request; text only once there is an error.
#[derive(Clone, Copy)]
struct Place<'p> {
    origin: &'p str,
    /// The List that holds it, and its index there.
    within: Option<(&'p Head<'p>, usize)>,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.origin)?;
        self.within.map_or(Ok(()), |(_, index)| write!(f, ".items[{index}]"))
    }
}

impl Place<'_> {
    fn kind(&self, api_version: &str, kind: &str) -> Result<Kind> {
        // The items of a typed list, such as a `PodList`, do not repeat their kind.
        let (api_version, kind) = match self.within {
            Some((list, _)) if kind.is_empty() => (&*list.api_version, list.kind.strip_suffix("List").unwrap_or("")),
            _ => (api_version, kind),
        };
        match (api_version, kind) {
            (_, "") => Err(Error::invalid(format_args!("{self}.kind"), "is required; set it")),
            ("", _) => Err(Error::invalid(format_args!("{self}.apiVersion"), "is required; set it")),
            ("v1", "Node") => Ok(Kind::Node),
            ("v1", "Pod") => Ok(Kind::Pod),
            ("v1", "Namespace") => Ok(Kind::Namespace),
            _ => Ok(Kind::Other),
        }
    }

    /// An answer repeats these, so they must be as short as an API server makes them.
    fn check_identity(&self, Metadata { name, namespace, uid, .. }: &Metadata<'_>) -> Result<()> {
        if name.is_empty() {
            return Err(Error::invalid(format_args!("{self}.metadata.name"), "is required; set it"));
        }
        let fields = [("name", name), ("namespace", namespace), ("uid", uid)];
        match fields.into_iter().find(|(_, text)| text.len() > LONGEST_NAME) {
            Some((field, _)) => Err(Error::invalid(
                format_args!("{self}.metadata.{field}"),
                format!("is longer than {LONGEST_NAME} bytes; shorten it"),
            )),
            None => Ok(()),
        }
    }

    fn check_limits(&self, json: &str) -> Result<()> {
        check_size(json.len(), self)?;
        check_depth(json, self)
    }
}

impl<'a> Snapshot<'a> {
    /// Reads the entries of a request's `host`. Of two objects with one name the first counts.
    pub fn read(sources: &[Source<'a>], caller: Caller<'_>) -> Result<Self> {
        let mut snapshot = Self::default();
        for source in sources {
            caller.is_waiting()?;
            snapshot.read_source(source, caller)?;
        }
        snapshot.link();
        Ok(snapshot)
    }

    fn read_source(&mut self, &Source { json, origin }: &Source<'a>, caller: Caller<'_>) -> Result<()> {
        let (json, place) = (utf8(json, origin)?, Place { origin, within: None });
        check_not_blank(json.as_bytes(), origin)?;
        if let Some(list) = Self::read_plain_list(json, origin, caller) {
            self.absorb(list);
            return Ok(());
        }
        caller.is_waiting()?;
        let head = match (json.len() <= MAX_OBJECT_BYTES).then(|| serde_json::from_str::<Item<'a>>(json)) {
            Some(Ok(item)) if !is_list(&item.kind) => return self.add(item, json, place),
            Some(Ok(Item { api_version, kind, items, .. })) => Head { api_version, kind, items },
            _ => serde_json::from_str(json).or_else(|_| wire::read(json, origin, ""))?,
        };
        if !is_list(&head.kind) {
            return self.skip_or_refuse(json, place);
        }
        let items = head.items.map_or("", RawValue::get);
        // The limits hold for each item, and for what is around them.
        let start = items.as_ptr().addr().saturating_sub(json.as_ptr().addr());
        match json.get(..start).zip(json.get(start + items.len()..)).filter(|_| head.items.is_some()) {
            Some((before, after)) => {
                check_size(before.len() + after.len(), origin)?;
                check_depth(&[before, after].concat(), origin)?;
                self.read_items(items, &head, origin, caller).map(drop)
            }
            None => place.check_limits(json),
        }
    }

    /// Reads a List in one pass, though kubectl puts `kind` after `items`. Anything odd gives `None`, and is left to
    /// the slower way that learns the kind first and names faults.
    fn read_plain_list(json: &'a str, origin: &str, caller: Caller<'_>) -> Option<Self> {
        const KEY: &str = r#""items""#;
        let key = memchr::memmem::find(json.as_bytes(), KEY.as_bytes()).filter(|&at| at <= MAX_OBJECT_BYTES)?;
        let items = json.get(key + KEY.len()..)?.trim_ascii_start().strip_prefix(':')?.trim_ascii_start();
        let before = json.strip_suffix(items)?;
        // This closes the object only if the key that was found is the outermost object's.
        let start = format!("{before}[]}}");
        let head = serde_json::from_str::<Head<'_>>(&start).ok().filter(|head| head.items.is_some())?;
        let mut list = Self::default();
        let after =
            list.read_items(items, &head, origin, caller).ok().filter(|after| after.len() <= MAX_OBJECT_BYTES)?;
        let around = format!("{before}[]{after}");
        Place { origin, within: None }.check_limits(&around).ok()?;
        is_list(&serde_json::from_str::<Head<'_>>(&around).ok()?.kind).then_some(list)
    }

    fn absorb(&mut self, mut later: Self) {
        if self.pods.is_empty() {
            std::mem::swap(&mut self.pods, &mut later.pods);
        }
        self.pods.append(&mut later.pods);
        self.nodes.append(&mut later.nodes);
        self.ignored += later.ignored;
        for (name, labels) in later.namespaces {
            self.namespaces.entry(name).or_insert(labels);
        }
    }

    /// Walks the array that `json` starts with by hand, to learn each item's size from the pass that reads it.
    /// Returns what follows the array.
    fn read_items(&mut self, json: &'a str, list: &Head<'_>, origin: &str, caller: Caller<'_>) -> Result<&'a str> {
        let not_a_list = || Error::invalid(format_args!("{origin}.items"), "must be a list");
        let mut rest = json.strip_prefix('[').ok_or_else(not_a_list)?.trim_ascii_start();
        let mut index = 0;
        loop {
            if let Some(after) = rest.strip_prefix(']') {
                return Ok(after);
            }
            caller.is_waiting()?;
            if index > 0 {
                rest = rest.strip_prefix(',').ok_or_else(not_a_list)?.trim_ascii_start();
            }
            let place = Place { origin, within: Some((list, index)) };
            let allowed = rest.get(..rest.floor_char_boundary(MAX_OBJECT_BYTES)).unwrap_or(rest);
            let (item, length) = match first_value::<Item<'a>>(allowed) {
                Some((item, length)) => (Some(item), length),
                None => (None, first_value::<IgnoredAny>(rest).ok_or_else(not_a_list)?.1),
            };
            let (json, after) = rest.split_at_checked(length).ok_or_else(not_a_list)?;
            match item {
                Some(item) => self.add(item, json, place)?,
                None => self.skip_or_refuse(json, place)?,
            }
            (rest, index) = (after.trim_ascii_start(), index + 1);
        }
    }

    fn add(&mut self, item: Item<'a>, json: &str, place: Place<'_>) -> Result<()> {
        place.check_limits(json)?;
        let kind = place.kind(&item.api_version, &item.kind)?;
        if kind != Kind::Other {
            place.check_identity(&item.metadata)?;
        }
        match kind {
            Kind::Other => self.ignored += 1,
            Kind::Node => self.nodes.push(item.into_node()),
            Kind::Pod => self.pods.extend(item.into_pod()),
            Kind::Namespace => _ = self.namespaces.entry(item.metadata.name.0).or_insert(item.metadata.labels),
        }
        Ok(())
    }

    /// For an object that did not read as an [`Item`]: that is fine for another kind, whose fields mean other things.
    #[cold]
    fn skip_or_refuse(&mut self, json: &str, place: Place<'_>) -> Result<()> {
        place.check_limits(json)?;
        let origin = place.to_string();
        let head: Head<'_> = wire::read(json, &origin, "")?;
        let kind = place.kind(&head.api_version, &head.kind)?;
        if kind == Kind::Other {
            self.ignored += 1;
            return Ok(());
        }
        let Identity { metadata: Name { name, namespace } } = wire::read(json, &origin, "")?;
        let slash = if namespace.is_empty() { "" } else { "/" };
        let subject = format!("{kind:?} {}{slash}{}", shortened(&namespace), shortened(&name));
        wire::read::<Item<'_>>(json, &origin, &subject).map(drop)
    }

    /// Drops what was sent twice, and ties each pod to its node.
    fn link(&mut self) {
        self.nodes.sort_by(|a, b| a.name.cmp(&b.name));
        self.nodes.dedup_by(|later, earlier| later.name == earlier.name);
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.index = index;
        }
        let indices: HashMap<&str, usize> = self.nodes.iter().map(|node| (&*node.name, node.index)).collect();
        let mut seen = HashSet::with_capacity(self.pods.len());
        let firsts: Vec<bool> = self.pods.iter().map(|pod| seen.insert((&*pod.namespace, &*pod.name))).collect();
        let mut firsts = firsts.into_iter();
        self.pods.retain_mut(|pod| {
            pod.node = indices.get(&*pod.node_name).copied();
            firsts.next() == Some(true)
        });
    }
}

fn is_list(kind: &str) -> bool {
    kind.ends_with("List")
}

/// The value that `json` starts with, and its length.
fn first_value<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Option<(T, usize)> {
    let mut values = Deserializer::from_str(json).into_iter();
    Some((values.next()?.ok()?, values.byte_offset()))
}
