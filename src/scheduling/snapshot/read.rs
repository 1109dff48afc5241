//! From a request's bytes to a [`Snapshot`], one object at a time.

use foldhash::HashMap;

use super::{
    Snapshot, Source,
    kinds::{Kind, Metadata},
    seating::Seating,
};
use crate::{
    error::{Error, Result},
    object::{Edit, Step, Trail, View, each_item, utf8},
    scheduling::{
        Caller,
        wire::{Keep, LONGEST_NAME, Read, Str, shortened},
    },
};

impl<'a> Snapshot<'a> {
    /// Reads the entries of a request's `host`. Of two objects with one name the first counts.
    pub fn read(sources: &[Source<'a>], caller: Caller<'_>) -> Result<Self> {
        let mut snapshot = Self::default();
        for &Source { json, origin } in sources {
            let source = utf8(json, origin)?;
            each_item(json, origin.into(), |mut tree, origin| {
                caller.is_waiting()?;
                snapshot.take_in(&mut Edit::new(&mut tree, Trail::root(&origin)), &|text| slice_of(source, text))
            })?;
        }
        snapshot.link();
        Ok(snapshot)
    }

    /// Reads one object. After the last, call [`Self::link`].
    pub fn take_in(&mut self, object: &mut Edit<'_, '_>, keep: &impl Fn(&str) -> Str<'a>) -> Result<()> {
        // Opened in place, `status` borrows from the request too. A fault is for the kind that reads it to name.
        _ = object.each("status", |status| status.map().map(drop));
        self.add(&object.view(), keep)
    }

    /// Sorts the lists, numbers the nodes, and ties each pod to its own.
    pub fn link(&mut self) {
        self.sort();
        self.pending = self.pods.extract_if(.., |pod| pod.node_name.is_empty()).collect();
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.index = index;
        }
        let indices: HashMap<&str, usize> = self.nodes.iter().map(|node| (&*node.name, node.index)).collect();
        for pod in &mut self.pods {
            pod.node = indices.get(&*pod.node_name).copied();
        }
        self.seating = Seating::new(self.nodes.len(), &self.pods);
    }
}

/// `text` as the part of `source` that it is, or as a copy if it lies elsewhere.
pub fn slice_of<'a>(source: &'a str, text: &str) -> Str<'a> {
    let start = text.as_ptr().addr().checked_sub(source.as_ptr().addr());
    start.and_then(|start| source.get(start..)?.get(..text.len())).map_or_else(|| text.to_owned().into(), Str::from)
}

/// Reads an object of the list's kind. An error names the object, since its index in a List means little to people.
pub(super) fn add_to<'a, 'n, K: Kind<'a>>(
    list: &mut Vec<K>,
    object: &View<'_, 'n>,
    keep: &impl Keep<'n, 'a>,
) -> Result<()> {
    let metadata = object.at("metadata")?;
    let (name, namespace) = (metadata.text("name")?, metadata.text("namespace")?);
    let in_object = |error: Error| {
        let slash = if namespace.is_empty() { "" } else { "/" };
        let subject = format!("{} {}{slash}{}", K::HOST_KIND.kind, shortened(namespace), shortened(name));
        Error::new(error.reason(), error.field(), format!("{} (in {subject})", error.message()))
    };
    let read = Metadata::read(&metadata, keep).map_err(in_object)?;
    check_lengths(&read, &metadata)?;
    list.extend(K::read(read, object, keep).map_err(in_object)?);
    Ok(())
}

/// These are repeated in an answer or compared for each term, so they must be as short as an API server makes them.
fn check_lengths(Metadata { name, namespace, uid, labels }: &Metadata<'_>, view: &View<'_, '_>) -> Result<()> {
    view.required_text("name")?;
    let too_long = |at: Trail<'_>| Err(Error::invalid(at, format!("is longer than {LONGEST_NAME} bytes; shorten it")));
    for (field, text) in [("name", name), ("namespace", namespace), ("uid", uid)] {
        if text.len() > LONGEST_NAME {
            return too_long(view.trail().along(field));
        }
    }
    match labels.iter().find(|(_, value)| value.len() > LONGEST_NAME) {
        Some((key, _)) => too_long(view.trail().along("labels").step(Step::Key(key))),
        None => Ok(()),
    }
}
