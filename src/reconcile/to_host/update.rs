//! Merging what the tenant asks for into the host's copy.

use super::{Replacement, fields, isolation, metadata};
use crate::{
    context::Cluster,
    error::{Error, Reason, Result},
    finding::Finding,
    kinds::Kind,
    object::{Edit, Map, Node, Object},
    reconcile::{
        Answer, Side, Verb, Write,
        ledger::{self, Ledger, Place},
        plan::{Plan, delete},
    },
    rules::Tenant,
    translate::Notes,
};

/// What an API server allows for the keys and values of all annotations together.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// How a kind's fields are merged. Labels and annotations are the same for every kind.
#[derive(Debug, Clone, Copy)]
pub struct Merge {
    /// Draws up the ledger for a new copy.
    pub record: for<'a> fn(&mut Update<'a>, &Node<'a>) -> Result<()>,
    /// The writes that create it.
    pub create: for<'a> fn(&mut Update<'a>, &Node<'a>) -> Result<Vec<Write<'a>>>,
    /// Adds the patches that bring an existing copy in line, the first of them with [`Update::patch`].
    pub update: for<'a> fn(&mut Update<'a>, &Node<'a>, &mut Plan<'a>) -> Result<()>,
}

impl Merge {
    /// Each top-level field of the object or its `spec` is one value.
    pub const BY_FIELD: Self = Self {
        record: |update, wanted| fields::merge(update, wanted, None, false),
        create: |_, copy| Ok(vec![Write::to(Side::Host, Verb::Create, copy, None)]),
        update: |update, wanted, plan| update.patch(wanted, plan, |update, copy| update.merge_fields(wanted, copy)),
    };

    /// Objects merge field by field, and lists are replaced whole.
    pub const AT_EVERY_DEPTH: Self = Self {
        record: |update, wanted| fields::merge(update, wanted, None, true),
        update: |update, wanted, plan| {
            update.patch(wanted, plan, |update, copy| fields::merge(update, wanted, Some(copy), true))
        },
        ..Self::BY_FIELD
    };
}

/// The state of one merge.
///
/// Each part of it records the tenant's wishes in the ledger and, given a copy, carries out those that are news.
/// A create runs the same code without a copy, so the two cannot disagree about the ledger.
pub struct Update<'a> {
    pub tenant: &'a Tenant,
    pub kind: &'static Kind,
    pub source: &'a Object<'a>,
    pub cluster: Option<&'a Cluster>,
    pub notes: Notes<'a>,
    pub ledger: Ledger,
    /// Whether the tenant changed a field that the host keeps fixed.
    has_conflict: bool,
}

impl<'a> Update<'a> {
    pub(super) fn new(
        tenant: &'a Tenant,
        kind: &'static Kind,
        cluster: Option<&'a Cluster>,
        source: &'a Object<'a>,
        copy: Option<&Object<'_>>,
        notes: Notes<'a>,
    ) -> Self {
        let ledger = copy.map(|copy| Ledger::on(copy, source)).unwrap_or_default();
        Self { tenant, kind, source, cluster, notes, ledger, has_conflict: false }
    }

    /// The answer for an object that has no copy yet.
    pub(super) fn create(mut self, mut copy: Node<'a>) -> Result<Answer<'a>> {
        isolation::record(&mut self)?;
        metadata::record(&mut self, &copy);
        (self.kind.merge.record)(&mut self, &copy)?;
        self.store_ledger(&mut self.source.edit(&mut copy))?;
        let writes = (self.kind.merge.create)(&mut self, &copy)?;
        Ok(Answer::create(copy, writes).with(self.notes))
    }

    /// The patches that bring `current` in line with `wanted`, or its deletion if it must be replaced instead.
    pub(super) fn merge_into(mut self, wanted: &Node<'a>, current: &'a Object<'a>) -> Result<Answer<'a>> {
        isolation::record(&mut self)?;
        let mut plan = Plan::new(Side::Host, current);
        (self.kind.merge.update)(&mut self, wanted, &mut plan)?;
        if self.has_conflict && matches!(self.kind.replacement, Replacement::OnAnyConflict) {
            return delete(Side::Host, current, None);
        }
        Ok(plan.into_answer().with(self.notes))
    }

    /// Adds the patch of the main resource: the labels and annotations, what `merge` does, and the ledger.
    pub fn patch(
        &mut self,
        wanted: &Node<'a>,
        plan: &mut Plan<'a>,
        merge: impl FnOnce(&mut Self, &mut Edit<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        let current = plan.object();
        let stale_labels = isolation::check_adopted(self, current)?;
        plan.step("", |copy| {
            metadata::merge(self, wanted, current, &stale_labels, copy)?;
            merge(self, copy)?;
            self.store_ledger(copy)
        })
    }

    /// What [`Merge::BY_FIELD`] does to a copy, for a kind that does more besides.
    pub fn merge_fields(&mut self, wanted: &Node<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
        fields::merge(self, wanted, Some(copy), false)
    }

    /// Leaves a wish of the tenant's undone, and says so until it is withdrawn or the copy is replaced.
    pub fn refuse_change(&mut self, place: Place, path: &str) {
        self.ledger.revert(place);
        self.has_conflict = true;
        let message =
            "the host cannot change this; delete the object, wait until its copy is gone, and create it again";
        self.notes.findings.push(Finding::warning("immutable-field", path, message));
    }

    pub fn store_ledger(&self, copy: &mut Edit<'_, 'a>) -> Result<()> {
        let mut bytes = 0;
        copy.ensure("metadata.annotations", |annotations| {
            let annotations = annotations.map()?;
            self.ledger.store(annotations);
            // The first format can stand alone, so a copy that has only just room for that goes on working.
            if annotations.text_bytes() > MAX_ANNOTATION_BYTES {
                annotations.remove(ledger::SECOND_ANNOTATION);
            }
            bytes = Map::text_bytes(annotations);
            Ok(())
        })?;
        if bytes <= MAX_ANNOTATION_BYTES {
            return Ok(());
        }
        let message = format!(
            "the copy's annotations would take {bytes} bytes and the host allows {MAX_ANNOTATION_BYTES}; \
             remove a big one, or list it in annotations.exclude"
        );
        Err(Error::new(Reason::TooLarge, format!("{}.metadata.annotations", self.source.origin), message))
    }
}
