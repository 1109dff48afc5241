//! `CheckScheduling`.

use prost::Message;

use super::{Call, Rpc, Work, convert, input::Input};
use crate::{
    allowance::Allowance,
    api::proto::{self, CheckSchedulingRequest, CheckSchedulingResponse, Verdict},
    context::Catalog,
    error::Result,
    rules::Tenant,
    scheduling::{self, Check, Grade, Placement, Refusal, Rejection},
};

impl Rpc for CheckSchedulingRequest {
    const NAME: &str = "CheckScheduling";
    const WORK: Work = Work::Snapshot;
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = check_scheduling;
    type Response = CheckSchedulingResponse;

    fn skimmed(&self) -> &[proto::Object] {
        &self.host
    }

    fn findings(response: &Self::Response) -> impl IntoIterator<Item = &proto::Finding> {
        &response.findings
    }
}

/// Says where a workload's pods would fit on the host, and grades it.
fn check_scheduling(tenant: &Tenant, request: CheckSchedulingRequest, call: &Call) -> Result<CheckSchedulingResponse> {
    let allowance = Allowance::for_request(request.encoded_len());
    let object = Input::required(request.object, "object")?;
    let object = object.parse().inspect(|object| call.concerns(object))?;
    let (related, host) = (Input::repeated(request.related, "related")?, Input::repeated(request.host, "host")?);
    let report = scheduling::check(
        tenant,
        scheduling::Request {
            object: &object,
            related: Catalog::new(&Input::parse_repeated(&related)?, Vec::new()).related(&allowance),
            host: &host.iter().map(Input::unparsed).collect::<Vec<_>>(),
            untranslated: request.untranslated,
            is_abandoned: &|| call.is_abandoned(),
        },
    )?;

    let response = CheckSchedulingResponse {
        verdict: Verdict::NotEvaluated.into(),
        summary: "No nodes were sent in `host`, so placement was not evaluated.".to_owned(),
        replicas: report.replicas.cast_signed(),
        not_evaluated: convert::each(report.not_evaluated),
        checks: convert::each(report.checks),
        findings: convert::each(report.findings),
        refusal: report.refusal.map(refusal),
        revision: Some((&tenant.revision).into()),
        ..CheckSchedulingResponse::default()
    };
    let Some(placement) = report.placement else { return Ok(response) };
    Ok(CheckSchedulingResponse {
        verdict: verdict(&placement).into(),
        summary: placement.summary,
        feasible_nodes: placement.feasible_nodes,
        rejections: convert::each(placement.rejections),
        replicas_that_fit: Some(placement.replicas_that_fit.cast_signed()),
        ..response
    })
}

fn verdict(placement: &Placement) -> Verdict {
    match placement.replicas_that_fit {
        all if all == placement.replicas => Verdict::AllFit,
        0 => Verdict::NoneFit,
        _ => Verdict::SomeFit,
    }
}

fn refusal((replica, Refusal { plugin, cause, resources, message, .. }): (u32, Refusal)) -> proto::AdmissionRefusal {
    let (plugin, replica) = (plugin.to_owned(), replica.cast_signed());
    proto::AdmissionRefusal { plugin, replica, cause: Some(cause.into()), resources, message }
}

impl From<Rejection> for proto::Rejection {
    fn from(Rejection { filter, message, nodes, blocking_pods }: Rejection) -> Self {
        Self { filter: filter.to_owned(), message, nodes, blocking_pods: convert::each(blocking_pods) }
    }
}

impl From<Check> for proto::Check {
    fn from(Check { id, grade, message }: Check) -> Self {
        let grade = match grade {
            Grade::Ok => proto::Grade::Ok,
            Grade::Warning => proto::Grade::Warning,
            Grade::Critical => proto::Grade::Critical,
            Grade::Skipped => proto::Grade::Skipped,
        };
        Self { id: id.to_owned(), grade: grade.into(), message }
    }
}
