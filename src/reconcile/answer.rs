//! What a syncer is told to do.

use crate::{
    finding::Finding,
    object::{Node, ObjectRef},
    translate::{Change, PodToken, Reference},
};

/// The outcome of translating one object.
#[derive(Debug, Default)]
pub struct Answer<'a> {
    /// The destination object once the writes are done.
    pub object: Option<Node<'a>>,
    /// A summary of `writes`.
    pub action: Action,
    /// API calls, in order.
    pub writes: Vec<Write<'a>>,
    /// What the caller must look up before it calls again.
    pub needs: Vec<ObjectRef>,
    /// Objects to sync first.
    pub references: Vec<Reference>,
    /// Tokens to mint before a create.
    pub tokens: Vec<PodToken>,
    /// Remarks.
    pub findings: Vec<Finding>,
    /// Each rewrite, when asked to explain.
    pub changes: Vec<Change>,
}

/// A summary of an answer's writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Action {
    /// Both sides agree.
    #[default]
    None,
    /// The copy is made.
    Create,
    /// The copy is changed.
    Update,
    /// One side is deleted.
    Delete,
    /// This has no copy.
    Skip,
    /// Not yet.
    Wait,
    /// The object is only for reading.
    Preview,
}

/// One API call.
#[derive(Debug, Clone)]
pub struct Write<'a> {
    /// Which cluster.
    pub side: Side,
    /// What to do.
    pub verb: Verb,
    /// To which object.
    pub target: ObjectRef,
    /// Empty, `status`, `binding`, `ephemeralcontainers` or `resize`.
    pub subresource: &'static str,
    /// The object, merge patch or `DeleteOptions`. A create without one sends the answer's object.
    pub body: Option<Node<'a>>,
}

/// One of the two clusters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The tenant's.
    Virtual,
    /// The shared one.
    Host,
}

/// What a write does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// POST.
    Create,
    /// A JSON merge patch.
    Patch,
    /// DELETE.
    Delete,
}
