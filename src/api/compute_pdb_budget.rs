//! `ComputePdbBudget`.

use super::{Call, convert, input::Input};
use crate::{
    api::proto::{ComputePdbBudgetRequest, ComputePdbBudgetResponse},
    budget,
    context::Related,
    error::Result,
    tenant::Tenant,
    translate,
};

/// Does the disruption controller's sums for a virtual budget, and gives its host copy.
pub fn compute_pdb_budget(
    tenant: &Tenant,
    request: ComputePdbBudgetRequest,
    call: &Call,
) -> Result<ComputePdbBudgetResponse> {
    let cluster = convert::cluster(request.cluster)?;
    let input = Input::required(request.pdb, "pdb")?;
    let pdb = input.parse().inspect(|pdb| call.concerns(pdb))?;
    let related = Input::repeated(request.related, "related")?;
    let (objects, looked_up) = (Input::parse_repeated(&related)?, convert::each(request.looked_up));

    let budget = budget::compute(
        &pdb,
        Related { objects: &objects, looked_up: &looked_up, shared: None },
        request.expected_pods,
    )?;
    let host_pdb = translate::host_budget(tenant, &pdb, cluster.as_ref(), budget.host_min_available)?;
    Ok(ComputePdbBudgetResponse {
        expected_pods: budget.expected_pods,
        desired_healthy: budget.desired_healthy,
        current_healthy: budget.current_healthy,
        disruptions_allowed: budget.disruptions_allowed,
        host_min_available: budget.host_min_available,
        host_pdb: Some(input.form().encode(&host_pdb, "host_pdb", input.output_capacity())?),
        needs: convert::each(budget.needs),
        findings: convert::each(budget.findings),
        revision: Some((&tenant.revision).into()),
    })
}
