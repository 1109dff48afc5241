//! `GetTenant`.

use super::{Call, Rpc, convert, structs};
use crate::{
    api::proto::{self, GetTenantRequest, GetTenantResponse, ObjectRef},
    error::{Error, Reason, Result},
    flows::{self, SyncedKind},
    kinds,
    object::Node,
    rules::Tenant,
    scheduling::HOST_KINDS,
    tenant::keys,
};

impl Rpc for GetTenantRequest {
    const NAME: &str = "GetTenant";
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = |tenant, _, _| get_tenant(tenant);
    type Response = GetTenantResponse;
}

/// The tenant's effective rules, and what its syncer watches.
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
        kinds: convert::each(flows::synced_kinds(tenant)),
        mirror_selector: keys::MIRROR.into(),
    })
}

/// In the API's paths a list stands for its items without a mark.
fn with_fields(api_version: &str, kind: &str, paths: &[&str]) -> ObjectRef {
    let fields = paths.iter().map(|path| path.replace("[*]", "")).collect();
    ObjectRef { api_version: api_version.into(), kind: kind.into(), fields, ..ObjectRef::default() }
}

impl From<SyncedKind<'_>> for proto::SyncedKind {
    fn from(kind: SyncedKind<'_>) -> Self {
        let watch = |namespace: &str, label_selector| ObjectRef {
            api_version: kind.api_version.clone(),
            kind: kind.name.into(),
            namespace: namespace.into(),
            label_selector,
            ..ObjectRef::default()
        };
        Self {
            objects: Some(watch("", kind.label_selector.into())),
            origin: proto::Side::from(kind.origin).into(),
            on_host: kind.on_host.iter().map(|it| watch(it.namespace, it.label_selector.clone())).collect(),
            on_demand: kind.is_on_demand,
            demanded_by: kind
                .takes_force_sync()
                .then(|| (keys::FORCE_SYNC.into(), "true".into()))
                .into_iter()
                .collect(),
            has_definition: kind.has_definition(),
            optional: kind.is_optional,
        }
    }
}
