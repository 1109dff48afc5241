//! `GetTenant`.

use super::{Call, Rpc, structs};
use crate::{
    api::proto::{GetTenantRequest, GetTenantResponse},
    error::{Error, Reason, Result},
    object::Node,
    rules::Tenant,
};

impl Rpc for GetTenantRequest {
    const NAME: &str = "GetTenant";
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = |tenant, _, _| get_tenant(tenant);
    type Response = GetTenantResponse;
}

/// The tenant's effective rules, and the selectors that list its host objects.
fn get_tenant(tenant: &Tenant) -> Result<GetTenantResponse> {
    let rules = serde_json::to_vec(&tenant.rules)
        .map_err(|error| Error::new(Reason::RuleFailed, "rules", error.to_string()))?;
    Ok(GetTenantResponse {
        rules: Some(structs::from_tree(&Node::parse(&rules, "rules")?, "rules")?),
        revision: Some((&tenant.revision).into()),
        label_selector: tenant.id.label_selector(),
        cluster_label_selector: tenant.id.cluster_label_selector(),
    })
}
