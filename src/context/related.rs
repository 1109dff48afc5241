//! Look-ups among the objects that a caller sent along.
//!
//! A look-up pays for every object that it returns, by size. So a rule may read all that it finds, once.

use super::{Catalog, LookUp, Need, Row, Topic};
use crate::{
    allowance::Allowance,
    error::Result,
    object::{Object, ObjectRef, group_of},
};

const FIELD: &str = "related";

/// A catalog, and the allowance that pays for reading it.
#[derive(Debug, Clone, Copy)]
pub struct Related<'r> {
    /// What was sent.
    pub catalog: &'r Catalog<'r>,
    /// What the call has left.
    pub allowance: &'r Allowance,
}

/// The answer to a look-up.
#[derive(Debug, Clone, Copy)]
pub enum Lookup<T> {
    /// The caller sent it.
    Found(T),
    /// The caller looked, and there is none.
    Absent,
    /// The caller has not looked: ask for it in `needs`.
    Unknown,
}

impl<T> Lookup<T> {
    /// What the caller sent, if anything.
    pub fn found(self) -> Option<T> {
        if let Self::Found(found) = self { Some(found) } else { None }
    }
}

impl<'r> Related<'r> {
    /// The objects that were sent and match `wanted`, in any version of its group. One that was sent twice comes twice.
    pub fn matching(&self, wanted: &ObjectRef) -> Result<Vec<&'r Object<'r>>> {
        self.filtered(wanted, 0, |_| true)
    }

    /// Those of them that pass a test, which costs `price` for each.
    pub fn filtered(
        &self,
        wanted: &ObjectRef,
        price: usize,
        passes: impl Fn(&Object<'_>) -> bool,
    ) -> Result<Vec<&'r Object<'r>>> {
        let (group, mut found) = (group_of(&wanted.api_version), Vec::new());
        for candidates in self.catalog.candidates(wanted) {
            self.allowance.spend(candidates.len().saturating_mul(Allowance::STEP + price), FIELD)?;
            found.extend(candidates.iter().filter(|object| object.group() == group && passes(object)));
        }
        self.allowance.spend(found.iter().map(|object: &&Object<'_>| object.tree.weight()).sum(), FIELD)?;
        Ok(found)
    }

    /// Whether the caller has sent all of `wanted`.
    pub fn covers(&self, wanted: &Need) -> Result<bool> {
        self.depend_on(wanted);
        // An exchange's caller follows what the answer lists, and would miss a change since it made a wider look-up.
        let is_followed = |done: &Need| !self.takes_surveys() || done.objects.name == wanted.objects.name;
        for promises in self.catalog.promises(&wanted.objects.name) {
            self.allowance.spend(promises.len() * Allowance::STEP, "looked_up")?;
            if promises.iter().any(|done| done.includes(wanted) && is_followed(done)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The one object that `wanted` names.
    pub fn get(&self, wanted: &Need) -> Result<Lookup<&'r Object<'r>>> {
        Ok(match self.matching(&wanted.objects)?.first() {
            Some(object) => {
                self.depend_on(wanted);
                Lookup::Found(object)
            }
            None if self.covers(wanted)? => Lookup::Absent,
            None => Lookup::Unknown,
        })
    }

    /// Notes that a change among `wanted` can change the answer. [`Self::covers`] and [`Self::get`] do so themselves.
    pub fn depend_on(&self, wanted: &Need) {
        if let Some(inquiry) = self.catalog.inquiry {
            inquiry.make(LookUp { need: wanted.clone(), topic: Topic::Objects });
        }
    }

    /// Whether the caller can be asked for a [`Self::survey`].
    pub fn takes_surveys(&self) -> bool {
        self.catalog.inquiry.is_some()
    }

    /// The rows for a topic other than plain objects. Asks for them, and gives `None`, if the caller has not looked.
    pub fn survey(&self, look_up: LookUp) -> Option<&'r [Row<'r>]> {
        self.catalog.inquiry?.make(look_up)
    }

    /// Why the caller cannot send what is needed, if it has said so.
    pub fn failure(&self) -> Option<&'r str> {
        self.catalog.failure
    }
}
