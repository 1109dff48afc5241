//! The rules files that the project ships, and the rules reference.

use std::fs;

use serde_json::{Value, json};

use super::for_tenant;
use crate::support::{cli::vtranslate, manual};

/// The host's `spec` for an object of the virtual namespace `shop`.
fn host_spec(rules: &str, api_version: &str, kind: &str, spec: &Value) -> Value {
    let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "web"}, "spec": spec});
    let arguments = format!("translate -n shop -o json --rules examples/rules/{rules}.yaml -");
    for_tenant(&arguments, object.to_string()).json()["spec"].take()
}

fn confined(mut labels: Value) -> Value {
    labels["vcluster.loft.sh/managed-by"] = json!("blue");
    labels["vcluster.loft.sh/namespace"] = json!("shop");
    labels
}

#[test]
fn every_example_passes_without_a_warning() {
    let files =
        ["cert-manager", "fleet", "istio", "prometheus-operator"].map(|name| format!("examples/rules/{name}.yaml"));
    let reference =
        ["rules", "presets", "host-operators"].map(|page| manual::read(&format!("docs/{page}.md"))).concat();
    let blocks = reference.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned());
    for rules in files.iter().map(|file| fs::read_to_string(file).unwrap()).chain(blocks) {
        assert_eq!(vtranslate("rules check -", &rules).output(), "<stdin> is valid\n", "{rules}");
    }
}

#[test]
fn the_reference_names_every_key() {
    fn keys(schema: &Value) -> Vec<String> {
        let own = schema["properties"].as_object().into_iter().flatten();
        let below = schema.get("items").into_iter().flat_map(keys);
        own.flat_map(|(key, schema)| [vec![key.clone()], keys(schema)].concat()).chain(below).collect()
    }
    let (reference, keys) =
        (fs::read_to_string("docs/rules.md").unwrap(), keys(&vtranslate("rules schema", "").json()));
    let in_code: Vec<_> = reference.split('`').skip(1).step_by(2).flat_map(|code| code.split(['.', ':'])).collect();
    assert!(keys.contains(&"absentMeansAll".to_owned()));
    assert_eq!(keys.iter().find(|key| !in_code.contains(&key.as_str())), None);
}

#[test]
fn cert_manager_uses_the_tenants_secrets_and_issuers_or_the_hosts_cluster_issuer() {
    let host_spec = |kind, spec| host_spec("cert-manager", "cert-manager.io/v1", kind, &spec);
    let certificate = |name, secret| json!({"secretName": secret, "issuerRef": {"name": name}, "dnsNames": ["a.io"]});
    assert_eq!(
        host_spec("Certificate", certificate("ca", "tls")),
        certificate("ca-x-shop-x-blue", "tls-x-shop-x-blue")
    );
    let shared = json!({"issuerRef": {"name": "acme", "kind": "ClusterIssuer"}});
    assert_eq!(host_spec("Certificate", shared.clone()), shared);

    let issuer = |secret| {
        let solvers =
            json!([{"http01": {}}, {"dns01": {"cloudflare": {"apiTokenSecretRef": {"name": secret, "key": "k"}}}}]);
        json!({"acme": {"privateKeySecretRef": {"name": secret}, "solvers": solvers}})
    };
    assert_eq!(host_spec("Issuer", issuer("key")), issuer("key-x-shop-x-blue"));
}

#[test]
fn istio_routes_and_secures_only_the_tenants_own_traffic() {
    let host_spec = |api_version, kind, spec| host_spec("istio", api_version, kind, &spec);
    let route = |host| json!([{"route": [{"destination": {"host": host, "subset": "v1"}}]}]);
    let service =
        json!({"hosts": ["web", "bank.prod"], "gateways": ["edge/public"], "exportTo": ["*"], "http": route("web")});
    let hosts = ["web-x-shop-x-blue", "bank.prod-x-shop-x-blue"];
    assert_eq!(
        host_spec("networking.istio.io/v1", "VirtualService", service),
        json!({"hosts": hosts, "exportTo": ["."], "http": route(hosts[0])})
    );

    let rule = json!({"host": "web", "subsets": [{"name": "v1", "labels": {"version": "v1"}}]});
    let subsets = json!([{"name": "v1", "labels": confined(json!({"version": "v1"}))}]);
    assert_eq!(
        host_spec("networking.istio.io/v1", "DestinationRule", rule),
        json!({"host": hosts[0], "exportTo": ["."], "subsets": subsets})
    );

    let policy = host_spec("security.istio.io/v1", "PeerAuthentication", json!({"mtls": {"mode": "STRICT"}}));
    assert_eq!(policy, json!({"mtls": {"mode": "STRICT"}, "selector": {"matchLabels": confined(json!({}))}}));
}

#[test]
fn prometheus_scrapes_only_the_tenants_pods_with_the_tenants_secrets() {
    let endpoint =
        |name| json!({"basicAuth": {"password": {"name": name}}, "tlsConfig": {"ca": {"configMap": {"name": name}}}});
    for (kind, list) in [("PodMonitor", "podMetricsEndpoints"), ("ServiceMonitor", "endpoints")] {
        let spec = json!({"selector": {"matchLabels": {"app": "web"}}, list: [endpoint("auth")]});
        let mut on_host = endpoint("auth-x-shop-x-blue");
        on_host["followRedirects"] = json!(false);
        assert_eq!(
            host_spec("prometheus-operator", "monitoring.coreos.com/v1", kind, &spec),
            json!({"selector": {"matchLabels": confined(json!({"app": "web"}))}, list: [on_host]})
        );
    }
}
