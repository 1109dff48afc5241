//! `AmendCopy`.

use prost::Message;

use super::{
    Call, Rpc, convert,
    input::Input,
    proto::{self, AmendCopyRequest, AmendCopyResponse},
    sync_object::Sent,
};
use crate::{
    allowance::Allowance,
    amend::{self, Enforced, LabelMove, Spelling, amend},
    context::Catalog,
    error::{Error, Result},
    object::Node,
    rules::{Tenant, parse_toleration},
};

const MOST_SPELLINGS: usize = 16;
const MOST_TOLERATIONS: usize = 256;

impl Rpc for AmendCopyRequest {
    const NAME: &str = "AmendCopy";
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = amend_copy;
    type Response = AmendCopyResponse;

    fn findings(response: &Self::Response) -> impl IntoIterator<Item = &proto::Finding> {
        &response.findings
    }
}

/// Says what the rules change in vcluster's copy.
fn amend_copy(tenant: &Tenant, request: AmendCopyRequest, call: &Call) -> Result<AmendCopyResponse> {
    let allowance = Allowance::for_request(request.encoded_len());
    let proposed_input = Input::required(request.proposed, "proposed")?;
    let virtual_input = request.virtual_object.map(|object| Input::new(object, "virtual_object")).transpose()?;
    let current_input = request.current.map(|object| Input::new(object, "current")).transpose()?;
    let virtual_object = virtual_input.as_ref().map(Input::parse).transpose()?;
    let (proposed, current) = (proposed_input.parse()?, current_input.as_ref().map(Input::parse).transpose()?);
    call.concerns(virtual_object.as_ref().unwrap_or(&proposed));

    let sent = request.look_ups.into_iter().enumerate().map(Sent::read).collect::<Result<Vec<_>>>()?;
    let (objects, looked_up, inquiry) = Sent::parse_all(&sent)?;
    let catalog = Catalog::new(&objects, looked_up).failing(&request.look_up_failure).within(&inquiry);
    let enforced = Enforced {
        tolerations: tolerations(&request.enforced_tolerations)?,
        node_selector: request.enforced_node_selector.into_iter().collect(),
    };
    let amendment = amend(&amend::Request {
        tenant,
        proposed: &proposed,
        virtual_object: virtual_object.as_ref(),
        current: current.as_ref(),
        related: catalog.related(&allowance),
        label_move: &label_move(tenant, request.label_move, proposed.tree.weight(), &allowance)?,
        enforced: &enforced,
    })?;

    let incomplete = amendment.is_none();
    let amendment = amendment.unwrap_or_default();
    let encode = |patch: Option<Node<'_>>, field| {
        patch.map(|patch| proposed_input.form().encode(&patch, field, 0, &allowance)).transpose()
    };
    Ok(AmendCopyResponse {
        edits: encode(amendment.edits, "edits")?,
        host_patch: encode(amendment.host_patch, "host_patch")?,
        virtual_patch: encode(amendment.virtual_patch, "virtual_patch")?,
        withheld: amendment.withheld.into_iter().collect(),
        look_ups: inquiry.take_made().into_iter().map(Into::into).collect(),
        incomplete,
        first: convert::each(amendment.first),
        findings: convert::each(amendment.findings),
        revision: Some((&tenant.revision).into()),
    })
}

fn tolerations(written: &[String]) -> Result<Vec<k8s_openapi::api::core::v1::Toleration>> {
    if written.len() > MOST_TOLERATIONS {
        return Err(Error::invalid("enforced_tolerations", format!("may have {MOST_TOLERATIONS} items; send fewer")));
    }
    // vcluster passes over one that it cannot read.
    Ok(written.iter().filter_map(|text| parse_toleration(text).ok()).collect())
}

/// Each glob is tried on each key of an object of that weight.
fn label_move(
    tenant: &Tenant,
    sent: Option<proto::LabelMove>,
    weight: usize,
    allowance: &Allowance,
) -> Result<LabelMove> {
    let Some(sent) = sent else { return Ok(LabelMove::done(tenant)) };
    if sent.labels.len() > MOST_SPELLINGS {
        return Err(Error::invalid("label_move.labels", format!("may have {MOST_SPELLINGS} items; finish the move")));
    }
    let keys = sent.labels.iter().chain(&sent.selectors).flat_map(|it| it.isolate.iter().chain(&it.from_host));
    allowance.spend(keys.map(|key| key.matches('*').count()).sum::<usize>().saturating_mul(weight), "label_move")?;
    let read = |sent: proto::LabelSpelling| Spelling { isolate: sent.isolate.into(), from_host: sent.from_host.into() };
    Ok(LabelMove::new(tenant, sent.labels.into_iter().map(read).collect(), read(sent.selectors.unwrap_or_default())))
}
