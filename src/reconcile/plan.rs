//! Writes, and the object that they lead to.

use super::{Action, Answer, Side, Verb, Write};
use crate::{
    error::Result,
    object::{Edit, Node, Object, ObjectRef, node, patch},
};

/// The patches to one object so far.
pub struct Plan<'a> {
    side: Side,
    object: &'a Object<'a>,
    state: Node<'a>,
    writes: Vec<Write<'a>>,
}

impl<'a> Plan<'a> {
    pub fn new(side: Side, object: &'a Object<'a>) -> Self {
        Self { side, object, state: object.tree.lend(), writes: Vec::new() }
    }

    /// The object before any of them.
    pub fn object(&self) -> &'a Object<'a> {
        self.object
    }

    /// The object after the patches so far.
    pub fn state(&self) -> &Node<'a> {
        &self.state
    }

    /// Adds a patch with what `change` does to the object, if that is anything.
    pub fn step(
        &mut self,
        subresource: &'static str,
        change: impl FnOnce(&mut Edit<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        let mut next = self.state().clone();
        change(&mut self.object.edit(&mut next))?;
        if let Some(difference) = patch::diff(self.state(), &next) {
            self.push_patch(subresource, difference)?;
            self.state = next;
        }
        Ok(())
    }

    /// Adds a patch as it is, for where an API server changes more than it was asked to.
    pub fn send(&mut self, subresource: &'static str, body: Node<'a>) -> Result<()> {
        self.state = patch::apply(self.state(), &body);
        self.push_patch(subresource, body)
    }

    /// Adds the creation of a subresource, which has `effect` on the object.
    pub fn post(&mut self, subresource: &'static str, body: Node<'a>, effect: &Node<'a>) {
        self.state = patch::apply(self.state(), effect);
        self.writes.push(Write { subresource, ..Write::to(self.side, Verb::Create, &self.object.tree, Some(body)) });
    }

    fn push_patch(&mut self, subresource: &'static str, mut body: Node<'a>) -> Result<()> {
        if let Some(version) = self.object.view().optional_text("metadata.resourceVersion")? {
            self.object.edit(&mut body).set("metadata.resourceVersion", version)?;
        }
        self.writes.push(Write { subresource, ..Write::to(self.side, Verb::Patch, &self.object.tree, Some(body)) });
        Ok(())
    }

    pub fn into_writes(self) -> Vec<Write<'a>> {
        self.writes
    }

    pub fn into_answer(self) -> Answer<'a> {
        let action = if self.writes.is_empty() { Action::None } else { Action::Update };
        Answer { object: Some(self.state), action, writes: self.writes, ..Answer::default() }
    }
}

impl<'a> Write<'a> {
    /// A write to the main resource of `object`.
    pub(crate) fn to(side: Side, verb: Verb, object: &Node<'_>, body: Option<Node<'a>>) -> Self {
        let [api_version, kind, namespace, name, uid] =
            ["apiVersion", "kind", "metadata.namespace", "metadata.name", "metadata.uid"]
                .map(|path| object.text_at(path));
        let target = ObjectRef { uid: uid.to_owned(), ..ObjectRef::new(api_version, kind, namespace, name) };
        Self { side, verb, target, subresource: "", body }
    }

    /// Deletes this very object, never a later one of the same name.
    pub(crate) fn delete(side: Side, object: &'a Object<'a>, grace_seconds: Option<i64>) -> Result<Self> {
        let options = node!({
            "apiVersion": "v1",
            "gracePeriodSeconds": grace_seconds,
            "kind": "DeleteOptions",
            "preconditions": node!({"uid": object.view().required_text("metadata.uid")?}),
        });
        Ok(Self::to(side, Verb::Delete, &object.tree, Some(options)))
    }
}

/// The grace that a terminating object was given.
pub fn grace_seconds(object: &Object<'_>) -> Result<Option<i64>> {
    object.view().integer("metadata.deletionGracePeriodSeconds")
}

/// Deletes `object`, or waits if it is already going at least as fast.
pub fn delete<'a>(side: Side, object: &'a Object<'a>, grace: Option<i64>) -> Result<Answer<'a>> {
    let shortens = matches!((grace, grace_seconds(object)?), (Some(new), Some(given)) if new < given);
    if object.is_terminating() && !shortens {
        return Ok(Answer::only(Action::Wait));
    }
    Ok(Answer { writes: vec![Write::delete(side, object, grace)?], ..Answer::only(Action::Delete) })
}
