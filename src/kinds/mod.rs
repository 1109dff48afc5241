//! The built-in kinds, each with all that is particular to it. To add one, write its file and list it here.

mod coverage;
mod kind;

pub use coverage::{Coverage, any_version, has_definition, naming_of, unknown_kind};
pub use kind::{Demand, Flow, FromHost, Kind, Presence};

use crate::object::group_of;

mod cert_manager;
mod config_map;
mod custom_resource_definition;
mod endpoints;
mod event;
mod gateway;
mod ingress;
mod namespace;
mod network_policy;
mod node;
mod persistent_volume;
pub mod persistent_volume_claim;
mod pod;
mod pod_disruption_budget;
pub mod priority_class;
mod reference_grant;
mod resource_claim;
mod route;
mod secret;
pub mod service;
mod service_account;
mod storage_class;
mod volume_snapshot;
mod workload;

/// The most frequent come first.
pub static ALL: &[&Kind] = &[
    &pod::POD,
    &secret::SECRET,
    &config_map::CONFIG_MAP,
    &service::SERVICE,
    &persistent_volume_claim::PERSISTENT_VOLUME_CLAIM,
    &pod_disruption_budget::POD_DISRUPTION_BUDGET,
    &endpoints::ENDPOINTS,
    &endpoints::ENDPOINT_SLICE,
    &service_account::SERVICE_ACCOUNT,
    &persistent_volume::PERSISTENT_VOLUME,
    &storage_class::STORAGE_CLASS,
    &volume_snapshot::VOLUME_SNAPSHOT,
    &priority_class::PRIORITY_CLASS,
    &resource_claim::RESOURCE_CLAIM,
    &resource_claim::RESOURCE_CLAIM_TEMPLATE,
    &ingress::INGRESS,
    &network_policy::NETWORK_POLICY,
    &gateway::GATEWAY,
    &gateway::BACKEND_TLS_POLICY,
    &route::HTTP_ROUTE,
    &route::GRPC_ROUTE,
    &route::TLS_ROUTE,
    &route::TCP_ROUTE,
    &route::UDP_ROUTE,
    &reference_grant::REFERENCE_GRANT,
    &workload::DEPLOYMENT,
    &workload::STATEFUL_SET,
    &workload::REPLICA_SET,
    &workload::DAEMON_SET,
    &workload::JOB,
    &workload::CRON_JOB,
    &node::NODE,
    &event::EVENT,
    &event::NEW_EVENT,
    &namespace::NAMESPACE,
    &custom_resource_definition::CUSTOM_RESOURCE_DEFINITION,
];

/// The built-in kind of that group and name.
pub fn built_in(group: &str, name: &str) -> Option<&'static Kind> {
    ALL.iter().copied().find(|kind| kind.name == name && group_of(kind.api_version) == group)
}

#[cfg(test)]
mod tests {
    use super::ALL;
    use crate::{object::Path, translate::pod::REFERENCE_TABLES};

    /// A cursor takes a malformed path for a shorter one, so a typo in a table would go unnoticed.
    #[test]
    fn every_path_in_the_tables_is_well_formed() {
        let references = ALL.iter().map(|kind| kind.references).chain(REFERENCE_TABLES).flatten();
        let paths = references
            .flat_map(|field| [Some(&field.path), field.name_path.as_ref(), field.namespace_path.as_ref()])
            .flatten()
            .chain(
                ALL.iter().flat_map(|kind| kind.selectors.iter().map(|field| &field.path).chain(kind.pod_templates)),
            );
        for path in paths {
            assert_eq!(path.as_str().parse::<Path>().as_ref(), Ok(path));
        }
    }
}
