//! `GetTenant`.

use super::{Call, Rpc, structs};
use crate::{
    api::proto::{GetTenantRequest, GetTenantResponse, ObjectRef},
    error::{Error, Reason, Result},
    kinds,
    object::Node,
    rules::Tenant,
    scheduling::HOST_KINDS,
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
        unread: (kinds::ALL.iter().filter(|kind| !kind.unread.is_empty()))
            .map(|kind| with_fields(kind.api_version, kind.name, kind.unread))
            .collect(),
        snapshot: (HOST_KINDS.iter())
            .map(|kind| with_fields(kind.api_version, kind.kind, &[&["apiVersion", "kind"], kind.fields].concat()))
            .collect(),
        ..GetTenantResponse::default()
    })
}

/// In the API's paths a list stands for its items without a mark.
fn with_fields(api_version: &str, kind: &str, paths: &[&str]) -> ObjectRef {
    let fields = paths.iter().map(|path| path.replace("[*]", "")).collect();
    ObjectRef { api_version: api_version.into(), kind: kind.into(), fields, ..ObjectRef::default() }
}
