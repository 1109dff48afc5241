//! One exchange: both directions of one object, and its place among the others.
//!
//! [`reconcile`] says what to write. This adds what a syncer would otherwise have to know: what comes first, when a
//! cache may be trusted, and when to call again.

mod request;

pub use request::Request;

use crate::{
    error::{Error, Result},
    kinds::{Coverage, Flow, naming_of},
    mirror::{self, namesakes},
    object::{ObjectRef, group_of},
    reconcile::{Action, Answer, Side, Verb, Write, ownership, reconcile},
    rules::Tenant,
};

/// An object to sync before the writes to one side.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prerequisite {
    /// Its virtual name.
    pub object: ObjectRef,
    /// The side whose writes wait.
    pub side: Side,
    /// Why they wait.
    pub role: Role,
}

/// What a prerequisite is to the object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The object names it.
    Used,
    /// It must account for the object, as a budget must for a pod.
    Guard,
    /// Its sync may change the answer. One that can never be synced holds nothing up.
    Input,
}

/// The answer for both sides. A kind's `order` adds what is particular to it.
#[derive(Debug)]
pub struct Exchange<'a> {
    /// Whose object it is.
    pub tenant: &'a Tenant,
    /// What was asked.
    pub request: &'a Request<'a>,
    /// From the virtual object to the host. It also decides on deletion.
    pub to_host: Answer<'a>,
    /// The other way.
    pub to_virtual: Answer<'a>,
    /// Why one of the two has no answer.
    pub refusal: Option<Error>,
    /// What to sync before the writes.
    pub first: Vec<Prerequisite>,
    /// What else the object uses.
    pub after: Vec<ObjectRef>,
    /// The mirrors that it calls for.
    pub mirrors: Vec<ObjectRef>,
    /// Whether the caller must read both sides from the API servers before anything is deleted.
    pub confirm: bool,
    /// When the answer changes by itself.
    pub again_after_seconds: Option<i64>,
}

/// Says what to do about both sides of an object.
pub fn exchange<'a>(tenant: &'a Tenant, request: &'a Request<'a>) -> Result<Exchange<'a>> {
    let mut exchange = Exchange {
        tenant,
        request,
        to_host: Answer::default(),
        to_virtual: Answer::default(),
        refusal: None,
        first: Vec::new(),
        after: Vec::new(),
        mirrors: Vec::new(),
        confirm: false,
        again_after_seconds: None,
    };
    let mirror::Outcome { answer: mirrored, may_flow } = mirror::sync(tenant, request)?;
    if may_flow && request.host_name.is_some() && !request.is_mirror_only {
        exchange.reconcile()?;
        for step in [namesakes::check, request.kind.order] {
            let outcome = step(&mut exchange);
            if exchange.or_refusal(outcome)?.is_none() {
                exchange.to_host = Answer::default();
            }
        }
        exchange.to_virtual.findings.extend(mirrored.findings);
    } else {
        (exchange.to_host.action, exchange.to_virtual) = (Action::Skip, mirrored);
    }
    if request.is_mirror_only {
        let outcome = namesakes::check_place(&mut exchange);
        exchange.or_refusal(outcome)?;
    }
    match mirror::called_for(tenant, request)? {
        Some(mirrors) => exchange.mirrors = mirrors,
        None => exchange.to_virtual.action = Action::Preview,
    }
    exchange.confirm =
        !request.is_confirmed && exchange.writes().any(|it| it.verb == Verb::Delete) && !exchange.is_ending();
    if exchange.confirm || exchange.action() == Action::Preview {
        exchange.withdraw_writes();
    }
    exchange.place_references();
    Ok(exchange)
}

impl<'a> Exchange<'a> {
    fn reconcile(&mut self) -> Result<()> {
        let Self { tenant, request, .. } = *self;
        let goes_back = match (request.kind.flow, request.virtual_object(), request.host_object()) {
            (_, None, None) => false,
            (Flow::FromHost(_), ..) => true,
            // Two virtual objects can have one host name, and the other may still be there.
            (_, None, Some(copy)) if !ownership::names_source(copy, &request.subject) => {
                self.to_host.action = Action::Skip;
                false
            }
            (_, Some(_), None) if !request.is_demanded => {
                self.to_host.action = Action::Skip;
                false
            }
            (_, source, copy) => {
                self.to_host = self.or_refusal(reconcile(tenant, &request.to_host))?.unwrap_or_default();
                source.is_some() && copy.is_some() && self.to_host.action != Action::Delete
            }
        };
        if goes_back {
            self.to_virtual = self.or_refusal(reconcile(tenant, &request.to_virtual))?.unwrap_or_default();
        }
        Ok(())
    }

    /// A refused update must not keep the status from flowing back. Bad context fails the call, so that the caller
    /// can try without it.
    fn or_refusal<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Ok(answer) => Ok(Some(answer)),
            Err(error) if error.field().starts_with("look_ups") || self.request.related().allowance.is_spent() => {
                Err(error)
            }
            Err(error) => {
                self.refusal.get_or_insert(error);
                Ok(None)
            }
        }
    }

    /// Whether one side follows the other's termination, which no later state of a cache can take back.
    fn is_ending(&self) -> bool {
        self.request.virtual_object().zip(self.request.host_object()).is_some_and(|(object, copy)| {
            (object.is_terminating() || copy.is_terminating()) && !ownership::is_of_earlier_object(object, copy)
        })
    }

    fn withdraw_writes(&mut self) {
        for answer in [&mut self.to_host, &mut self.to_virtual] {
            answer.writes.clear();
            answer.tokens.clear();
        }
        self.first.clear();
    }

    /// No reference may hold up a status or a deletion.
    fn place_references(&mut self) {
        let uses_them = |write: &Write<'_>| match write.verb {
            Verb::Create => true,
            Verb::Patch => write.side == Side::Host && write.subresource != "status",
            Verb::Delete => false,
        };
        let is_synced = |object: &ObjectRef| {
            let (group, kind) = (group_of(&object.api_version), &object.kind);
            naming_of(self.tenant, group, kind).is_some_and(|it| !it.is_api_service(&object.name, &object.namespace))
                && !Coverage::find(self.tenant, group, kind).is_some_and(Coverage::stays_virtual)
                && !self
                    .mirrors
                    .iter()
                    .any(|it| (&it.name, &it.kind, &it.namespace) == (&object.name, kind, &object.namespace))
        };
        for (side, answer) in [(Side::Host, &mut self.to_host), (Side::Virtual, &mut self.to_virtual)] {
            let used = answer.references.drain(..).map(|reference| reference.virtual_object).filter(is_synced);
            if answer.writes.iter().any(uses_them) {
                let inputs = answer.inputs.drain(..).map(|object| Prerequisite { object, side, role: Role::Input });
                // The guards stay last, so that little time passes between them and the writes.
                self.first
                    .splice(..0, inputs.chain(used.map(|object| Prerequisite { object, side, role: Role::Used })));
            } else {
                self.after.extend(used);
            }
        }
    }

    /// All the writes, in order.
    pub fn writes(&self) -> impl Iterator<Item = &Write<'a>> {
        self.to_host.writes.iter().chain(&self.to_virtual.writes)
    }

    /// A summary of both directions.
    pub fn action(&self) -> Action {
        let both = [self.to_host.action, self.to_virtual.action];
        let weightiest_first = [Action::Preview, Action::Delete, Action::Create, Action::Update, Action::Wait];
        let quiet = match self.request.kind.flow {
            Flow::FromHost(_) => self.to_virtual.action,
            _ if self.request.virtual_object().is_some_and(mirror::is_mirror) => Action::None,
            _ => self.to_host.action,
        };
        weightiest_first.into_iter().find(|action| both.contains(action)).unwrap_or(quiet)
    }

    /// Whether the writes leave nothing to do. Any other than a virtual status may be defaulted or built on.
    pub fn settles(&self) -> bool {
        self.to_host.writes.is_empty() && self.to_virtual.writes.iter().all(|write| write.subresource == "status")
    }
}
