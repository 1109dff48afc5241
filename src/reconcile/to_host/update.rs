//! Merging what the tenant asks for into the host's copy.

use super::{fields, isolation, metadata, pod, service};
use crate::{
    error::{Error, Reason, Result},
    finding::Finding,
    object::{Edit, Map, Node, Object},
    reconcile::{
        Answer, Request, Side, Verb, Write,
        ledger::{self, Ledger, Place},
        plan::{Plan, delete},
    },
    tenant::Tenant,
    translate::{Kind, Lifecycle, Notes},
};

/// What an API server allows for the keys and values of all annotations together.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;
const RESIZE_IS_STABLE_FROM: u32 = 35;

/// The state of one merge.
///
/// Each part of it records the tenant's wishes in the ledger and, given a copy, carries out those that are news.
/// A create runs the same code without a copy, so the two cannot disagree about the ledger.
pub struct Update<'a> {
    pub tenant: &'a Tenant,
    pub kind: &'static Kind,
    pub source: &'a Object<'a>,
    pub notes: Notes<'a>,
    pub ledger: Ledger,
    /// Whether the host changes a running container's resources.
    pub can_resize: bool,
    /// Whether the tenant changed a field that the host keeps fixed.
    has_conflict: bool,
}

impl<'a> Update<'a> {
    pub fn new(
        tenant: &'a Tenant,
        kind: &'static Kind,
        request: &Request<'_>,
        source: &'a Object<'a>,
        notes: Notes<'a>,
    ) -> Self {
        let ledger = request.current.as_ref().map(Ledger::on).unwrap_or_default();
        let can_resize = request.cluster.is_none_or(|cluster| cluster.host_is_at_least(RESIZE_IS_STABLE_FROM));
        Self { tenant, kind, source, notes, ledger, can_resize, has_conflict: false }
    }

    /// The answer for an object that has no copy yet.
    pub fn create(mut self, mut copy: Node<'a>) -> Result<Answer<'a>> {
        let (source, is_pod) = (self.source, self.kind.lifecycle == Lifecycle::Pod);
        isolation::record(&mut self)?;
        metadata::record(&mut self, &copy);
        if is_pod {
            pod::record(&mut self, &copy)?;
        } else {
            fields::merge(&mut self, &copy, None);
        }
        self.store_ledger(&mut source.edit(&mut copy))?;

        let secret = self.notes.token_secret.take();
        let mut writes: Vec<_> =
            secret.iter().map(|it| Write::to(Side::Host, Verb::Create, it, secret.clone())).collect();
        if is_pod {
            writes.extend(pod::creation(source, &copy)?);
        } else {
            writes.push(Write::to(Side::Host, Verb::Create, &copy, None));
        }
        Ok(Answer::create(copy, writes).with(self.notes))
    }

    /// The patches that bring `current` in line with `wanted`, or its deletion if it must be replaced instead.
    pub fn merge_into(mut self, wanted: &Node<'a>, current: &'a Object<'a>) -> Result<Answer<'a>> {
        isolation::record(&mut self)?;
        let stale_labels = isolation::check_adopted(&self, current)?;
        let mut plan = Plan::new(Side::Host, current);
        let lifecycle = self.kind.lifecycle;
        let mut resizes = Vec::new();
        plan.step("", |copy| {
            metadata::merge(&mut self, wanted, current, &stale_labels, copy)?;
            if lifecycle == Lifecycle::Pod {
                resizes = pod::merge(&mut self, wanted, current, copy)?;
            } else {
                fields::merge(&mut self, wanted, Some(copy.map()?));
            }
            if lifecycle == Lifecycle::Service {
                service::keep_allocations(current, copy)?;
            }
            self.store_ledger(copy)
        })?;
        if self.has_conflict && lifecycle == Lifecycle::Data {
            return delete(Side::Host, current, None);
        }
        if lifecycle == Lifecycle::Pod {
            pod::subresources(&mut self, wanted, &resizes, &mut plan)?;
        }
        Ok(plan.into_answer().with(self.notes))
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
        copy.insert("metadata.annotations", ledger::ANNOTATION, self.ledger.encode())?;
        let bytes = copy.view().map("metadata.annotations")?.map_or(0, Map::text_bytes);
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
