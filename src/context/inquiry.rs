//! What an exchange has looked up, so that its caller knows what to send and which changes to wake it for.

use std::{cell::RefCell, collections::BTreeSet};

use super::Need;
use crate::object::Object;

/// A need, and what is wanted of its objects.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LookUp {
    /// Which objects.
    pub need: Need,
    /// Where they are, and how much of them is read.
    pub topic: Topic,
}

/// What a look-up is about. Those about pods cost the same for any number of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// Virtual objects, as rules read them.
    Objects,
    /// The owners that virtual pods have, each once.
    Owners,
    /// How many virtual pods there are in each state.
    Count,
    /// The same for host pods.
    HostCount,
    /// The metadata of a host object.
    HostMetadata,
    /// The tenant's copies with only the need's `more`, each form once.
    Copies,
    /// The host's own objects, which mirrors are made from.
    Originals,
}

impl LookUp {
    /// The fields that are read. A change to any of them wakes the object.
    pub fn fields(&self) -> Vec<&str> {
        const TERMINATING: &str = "metadata.deletionTimestamp.@exists";
        let particular: &[&str] = match self.topic {
            Topic::Objects => return self.need.fields().filter(|field| *field != "metadata.resourceVersion").collect(),
            Topic::Copies => return self.need.more.iter().map(String::as_str).collect(),
            Topic::Originals if self.need.is_whole => return Vec::new(),
            Topic::Originals => &["metadata.name", "metadata.namespace"],
            Topic::Owners => &["metadata.ownerReferences"],
            Topic::Count => &[TERMINATING, "metadata.ownerReferences.uid", "status.phase"],
            Topic::HostCount => &[
                TERMINATING,
                "metadata.ownerReferences.name",
                "status.conditions.status",
                "status.conditions.type",
                "status.phase",
            ],
            Topic::HostMetadata => &[
                "metadata.annotations",
                "metadata.labels",
                "metadata.name",
                "metadata.namespace",
                "metadata.resourceVersion",
                "metadata.uid",
            ],
        };
        [&["apiVersion", "kind"], particular].concat()
    }

    /// Whether a cache will not do: a new pod can be seen before the scale of its controller.
    pub fn is_fresh(&self) -> bool {
        !self.need.objects.uid.is_empty()
    }
}

/// A trimmed object, and how many objects look like it.
#[derive(Debug)]
pub struct Row<'r> {
    /// It may have no name.
    pub object: Object<'r>,
    /// At least 1.
    pub count: usize,
}

/// The look-ups of one exchange.
#[derive(Debug)]
pub struct Inquiry<'r> {
    /// What the caller sent for topics other than [`Topic::Objects`], which are in the catalog.
    sent: Vec<(LookUp, Vec<Row<'r>>)>,
    made: RefCell<BTreeSet<LookUp>>,
}

impl<'r> Inquiry<'r> {
    /// Starts from what the caller sent.
    pub fn new(sent: Vec<(LookUp, Vec<Row<'r>>)>) -> Self {
        Self { sent, made: RefCell::default() }
    }

    /// Notes that the answer depends on `look_up`, and gives its rows if the caller has sent them.
    pub fn make(&self, look_up: LookUp) -> Option<&[Row<'r>]> {
        let sent = self.sent.iter().filter(|_| look_up.topic != Topic::Objects).find(|(sent, _)| *sent == look_up);
        self.made.borrow_mut().insert(look_up);
        sent.map(|(_, rows)| rows.as_slice())
    }

    /// All that were made, in order.
    pub fn take_made(&self) -> BTreeSet<LookUp> {
        self.made.take()
    }
}
