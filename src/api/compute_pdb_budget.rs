//! `ComputePdbBudget`.

use prost::Message;

use super::{Call, Rpc, convert, input::Input};
use crate::{
    allowance::Allowance,
    api::proto::{ComputePdbBudgetRequest, ComputePdbBudgetResponse, Finding},
    budget,
    context::Catalog,
    error::Result,
    rules::Tenant,
    translate,
};

impl Rpc for ComputePdbBudgetRequest {
    const NAME: &str = "ComputePdbBudget";
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = compute_pdb_budget;
    type Response = ComputePdbBudgetResponse;

    fn findings(response: &Self::Response) -> impl IntoIterator<Item = &Finding> {
        &response.findings
    }
}

/// Does the disruption controller's sums for a virtual budget, and gives its host copy.
fn compute_pdb_budget(
    tenant: &Tenant,
    request: ComputePdbBudgetRequest,
    call: &Call,
) -> Result<ComputePdbBudgetResponse> {
    let allowance = Allowance::for_request(request.encoded_len());
    let cluster = convert::cluster(request.cluster)?;
    let input = Input::required(request.pdb, "pdb")?;
    let pdb = input.parse().inspect(|pdb| call.concerns(pdb))?;
    let related = Input::repeated(request.related, "related")?;
    let objects = Input::parse_repeated(&related)?;
    let catalog = Catalog::new(&objects, convert::each(request.looked_up));
    let related = catalog.related(&allowance);

    let budget = budget::compute(&pdb, related, request.expected_pods)?;
    let host_pdb = translate::host_budget(tenant, &pdb, related, cluster.as_ref(), budget.host_min_available)?;
    Ok(ComputePdbBudgetResponse {
        expected_pods: budget.expected_pods,
        desired_healthy: budget.desired_healthy,
        current_healthy: budget.current_healthy,
        disruptions_allowed: budget.disruptions_allowed,
        host_min_available: budget.host_min_available,
        host_pdb: Some(input.form().encode(&host_pdb, "host_pdb", input.output_capacity(), &allowance)?),
        needs: convert::each(budget.needs),
        findings: convert::each(budget.findings),
        revision: Some((&tenant.revision).into()),
    })
}
