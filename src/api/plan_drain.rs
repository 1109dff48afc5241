//! `PlanDrain`.

use prost::Message;

use super::{Call, Rpc, Work, convert, input::Input};
use crate::{
    allowance::Allowance,
    api::proto::{self, EvictionOutcome, PlanDrainRequest, PlanDrainResponse},
    drain::{self, Eviction, Outcome},
    error::{Error, Reason, Result},
    fleet::Reader,
    object::{Edit, Trail, each_item, utf8},
    rules::Tenant,
    scheduling::{Caller, Source, snapshot::slice_of},
};

impl Rpc for PlanDrainRequest {
    const NAME: &str = "PlanDrain";
    const WORK: Work = Work::Snapshot;
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = |_, request, call| plan_drain(request, call);
    type Response = PlanDrainResponse;
}

/// Plays the drain of some nodes through. The host's pods are translated already, so the tenant's rules have no say.
fn plan_drain(request: PlanDrainRequest, call: &Call) -> Result<PlanDrainResponse> {
    if request.nodes.is_empty() {
        return Err(Error::invalid("nodes", "is empty; name the nodes to drain"));
    }
    let allowance = Allowance::for_request(request.encoded_len());
    let caller = Caller { is_abandoned: &|| call.is_abandoned(), allowance: &allowance };
    let host = Input::repeated(request.host, "host")?;
    let mut reader = Reader::new(&request.nodes);
    for Source { json, origin } in host.iter().map(Input::unparsed) {
        let source = utf8(json, origin)?;
        each_item(json, origin.into(), |mut tree, origin| {
            caller.is_waiting()?;
            reader.add(&mut Edit::new(&mut tree, Trail::root(&origin)), &|text| slice_of(source, text))
        })?;
    }
    let evictions =
        drain::play(&mut reader.finish(caller)?, &request.nodes, caller, &mut |_, _| ()).map_err(|error| {
            let message =
                "have more pods to place than a request of this size may cause; drain fewer, or use `vtranslate audit`";
            if allowance.is_spent() { Error::new(Reason::TooLarge, "nodes", message) } else { error }
        })?;
    Ok(PlanDrainResponse {
        completes: evictions.iter().all(|eviction| eviction.outcome != Outcome::Blocked),
        evictions: convert::each(evictions),
    })
}

impl From<Eviction> for proto::Eviction {
    fn from(eviction: Eviction) -> Self {
        let outcome = match eviction.outcome {
            Outcome::Replaced | Outcome::Returned => EvictionOutcome::Replaced,
            Outcome::NoNode => EvictionOutcome::NoNode,
            Outcome::NotReplaced => EvictionOutcome::NotReplaced,
            Outcome::Cleared => EvictionOutcome::Cleared,
            Outcome::Blocked => EvictionOutcome::Blocked,
        };
        Self {
            pod: Some(eviction.pod.into()),
            virtual_pod: eviction.original.map(Into::into),
            tenant: eviction.tenant,
            node: eviction.node,
            outcome: outcome.into(),
            round: eviction.round.unwrap_or(0).cast_signed(),
            budgets: convert::each(eviction.budgets),
            replacement_node: eviction.replacement_node.unwrap_or_default(),
            not_evaluated: convert::each(eviction.not_evaluated),
            message: eviction.message,
        }
    }
}
