//! Whatever valid names a tenant has and writes, the host's names and label keys are valid too.

use proptest::{collection, prelude::*};
use serde_json::json;

use super::{check, fleet};
use crate::support::server::request;

const DNS_LABEL: &str = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
/// Short labels put a dot or a dash wherever a long name is cut.
const DNS_SUBDOMAIN: &str = "([a-z](-{0,3}[a-z0-9])?\\.){0,40}[a-z0-9]";
const LABEL_KEY: &str = "([a-z]{1,20}\\.io/)?[a-zA-Z]([-_.a-z]{0,61}[a-z])?";

fn is_bounded_by_alphanumerics(text: &str, inner: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    (1..=63).contains(&text.len())
        && text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text.chars().all(|c| is_alphanumeric(c) || inner.contains(c))
}

fn is_subdomain(name: &str) -> bool {
    name == name.to_lowercase() && name.split('.').all(|label| is_bounded_by_alphanumerics(label, "-"))
}

fn is_label_key(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').unwrap_or(("none", key));
    is_subdomain(prefix) && is_bounded_by_alphanumerics(name, "-_.")
}

#[test]
fn host_names_and_label_keys_are_valid() {
    let server = fleet();
    let base = server.client_for("isolate-all", "a");
    let names = (DNS_LABEL, DNS_LABEL, DNS_LABEL, DNS_SUBDOMAIN, collection::btree_map(LABEL_KEY, "x", 0..3));
    check(150, &(any::<bool>(), names), |(isolate_all, (tenant, host_namespace, namespace, name, labels))| {
        let client = base.with("x-tenant-name", &tenant);
        let client = if isolate_all { client } else { client.with("x-tenant-namespace", &host_namespace) };
        let related =
            [json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}})];
        for (api_version, kind) in [("v1", "Pod"), ("v1", "PersistentVolume"), ("resource.k8s.io/v1", "ResourceClaim")]
        {
            let metadata = json!({"name": name, "namespace": namespace, "labels": labels});
            let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
            let copy = client.translate(request(&object).related(&related)).unwrap().object;
            let host_name = copy["metadata"]["name"].as_str().unwrap();
            prop_assert!(host_name.len() <= 63 && is_subdomain(host_name), "{host_name}");
            for (key, value) in copy["metadata"]["labels"].as_object().unwrap() {
                prop_assert!(
                    is_label_key(key) && is_bounded_by_alphanumerics(value.as_str().unwrap(), "-_."),
                    "{key}={value}"
                );
            }
            if kind == "Pod" {
                prop_assert!(is_bounded_by_alphanumerics(copy["spec"]["hostname"].as_str().unwrap(), "-"), "{copy}");
            }
        }
        Ok(())
    });
}
