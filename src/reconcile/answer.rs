//! What a syncer is told to do.

use crate::{
    context::Need,
    finding::Finding,
    object::{Node, ObjectRef},
    translate::{Change, Notes, PodToken, Reference},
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
    pub needs: Vec<Need>,
    /// Objects to sync first.
    pub references: Vec<Reference>,
    /// Objects whose sync can change this answer.
    pub inputs: Vec<ObjectRef>,
    /// Tokens to mint before a create.
    pub tokens: Vec<PodToken>,
    /// Remarks.
    pub findings: Vec<Finding>,
    /// Each rewrite, when asked to explain.
    pub changes: Vec<Change>,
}

impl<'a> Answer<'a> {
    /// An answer with no object and no writes.
    pub(crate) fn only(action: Action) -> Self {
        Self { action, ..Self::default() }
    }

    /// An answer that asks for one more object.
    pub(crate) fn needing(need: Need) -> Self {
        let mut notes = Notes { needs: vec![need], ..Notes::default() };
        notes.settle();
        Self::only(Action::Preview).with(notes)
    }

    /// An answer that makes `object`, with `writes`.
    pub(crate) fn create(object: Node<'a>, writes: Vec<Write<'a>>) -> Self {
        Self { object: Some(object), action: Action::Create, writes, ..Self::default() }
    }

    /// A copy that borrows nothing.
    pub(crate) fn into_owned(self) -> Answer<'static> {
        let own = |node: Option<Node<'_>>| node.as_ref().map(Node::to_static);
        let Self { object, action, writes, needs, references, inputs, tokens, findings, changes } = self;
        let writes = writes.into_iter().map(|Write { side, verb, target, subresource, body }| Write {
            side,
            verb,
            target,
            subresource,
            body: own(body),
        });
        Answer {
            object: own(object),
            action,
            writes: writes.collect(),
            needs,
            references,
            inputs,
            tokens,
            findings,
            changes,
        }
    }

    /// Adds what a translation learnt. Tokens are only minted for a pod that is about to be created.
    pub(crate) fn with(self, notes: Notes<'a>) -> Self {
        let Notes { needs, references, inputs, tokens, findings, changes, .. } = notes;
        let tokens = if self.action == Action::Create { tokens } else { Vec::new() };
        Self { needs, references: references.into_vec(), inputs, tokens, findings, changes, ..self }
    }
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
