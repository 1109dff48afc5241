//! Small objects whose copies would be huge are refused.

use serde_json::{Value, json};

use crate::support::server::{Refused, Server, request};

fn pod(spec: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec})
}

#[test]
fn each_limit_admits_its_number_and_refuses_the_next() {
    let tolerations = |count| pod(&json!({"tolerations": vec![json!({}); count]}));
    let tokens =
        |count| pod(&json!({"volumes": [{"projected": {"sources": vec![json!({"serviceAccountToken": {}}); count]}}]}));
    let parents = |count| {
        let spec = json!({"parentRefs": vec![json!({"name": "edge"}); count]});
        json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": "web"}, "spec": spec})
    };
    let limits: [(&dyn Fn(usize) -> Value, _, _); 3] = [
        (&tolerations, 1024, "object.spec.tolerations"),
        (&tokens, 256, "object.spec.volumes[0].projected.sources[256]"),
        (&parents, 32, "object.spec.parentRefs"),
    ];
    let server = Server::start();
    for (object, most, field) in limits {
        server.client().create(&object(most)).unwrap();
        let refused = server.client().create(&object(most + 1)).unwrap_err();
        assert_eq!((refused.reason.as_str(), refused.field.as_str()), ("TOO_LARGE", field));
    }
}

#[test]
fn too_many_service_variables_name_the_way_out() {
    let spec =
        json!({"clusterIP": "10.96.0.9", "ports": (1..500).map(|port| json!({"port": port})).collect::<Value>()});
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "db"}, "spec": spec});
    let call = request(&pod(&json!({"containers": vec![json!({}); 100]}))).related(&[service]);
    let refused = Server::start().client().translate(call).unwrap_err();
    assert!(refused.reason == "TOO_LARGE" && refused.message.contains("enableServiceLinks"), "{refused:?}");
}

#[test]
fn a_service_that_would_multiply_is_refused_before_its_variables_are_made() {
    let server = Server::start();
    let translate = |name_bytes, ports| {
        let spec = json!({"clusterIP": "10.96.0.9", "ports": vec![json!({"port": 80}); ports]});
        let service =
            json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a".repeat(name_bytes)}, "spec": spec});
        let call = request(&pod(&json!({"containers": [{}]}))).related(&[service]);
        server.client().translate(call).map(drop).map_err(|refused| (refused.reason, refused.field))
    };
    assert_eq!(translate(253, 25_000), Ok(()));
    assert_eq!(translate(254, 1), Err(("INVALID_FIELD".into(), "related[0].metadata.name".into())));
    assert_eq!(translate(1, 25_001), Err(("TOO_LARGE".into(), "related[0].spec.ports".into())));
}

/// Whether a call was refused for the work that it would cause, and not for its size.
fn is_past_its_allowance(refused: &Refused) -> bool {
    refused.reason == "TOO_LARGE" && refused.message.contains("multiplies")
}

fn object(api_version: &str, kind: &str, namespace: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

#[test]
fn a_product_of_two_lists_is_answered_while_small_and_refused_once_large() {
    const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";
    let parents_by_listeners = |count: usize| {
        let spec = json!({"parentRefs": vec![json!({"name": "edge"}); 32]});
        let listeners = json!({"listeners": vec![json!({"name": "l"}); 8 * count]});
        request(&object(GATEWAY_API, "HTTPRoute", "shop", "web", &spec)).related(&[object(
            GATEWAY_API,
            "Gateway",
            "shop",
            "edge",
            &listeners,
        )])
    };
    let backends_by_grants = |count: usize| {
        let spec = json!({"rules": [{"backendRefs": vec![json!({"name": "db", "namespace": "bank"}); count]}]});
        let from = json!({"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "shop"});
        let grant = json!({"from": [from], "to": vec![json!({"kind": "Service"}); count]});
        request(&object(GATEWAY_API, "HTTPRoute", "shop", "web", &spec)).related(&[object(
            GATEWAY_API,
            "ReferenceGrant",
            "bank",
            "all",
            &grant,
        )])
    };
    let terms_by_namespaces = |count: usize| {
        let term = json!({"labelSelector": {}, "namespaces": ["a"], "namespaceSelector": {"matchLabels": {"a": "b"}}});
        let terms = json!({"requiredDuringSchedulingIgnoredDuringExecution": vec![term; count]});
        let namespaces: Vec<_> =
            (0..count).map(|n| object("v1", "Namespace", "", &format!("n{n}"), &Value::Null)).collect();
        request(&pod(&json!({"affinity": {"podAffinity": terms}}))).related(&namespaces)
    };
    let server = Server::start();
    for product in [&parents_by_listeners as &dyn Fn(_) -> _, &backends_by_grants, &terms_by_namespaces] {
        server.client().translate(product(64).explained()).unwrap();
        let refused = server.client().translate(product(1000).explained()).unwrap_err();
        assert!(is_past_its_allowance(&refused), "{refused:?}");
    }
}

#[test]
fn what_each_template_or_token_repeats_is_paid_for() {
    let rules = "version: 1\ndefaults: {resources: [{group: a.io, kind: Herd, podTemplates: [{path: 'spec.all[*]'}]}]}";
    let herd = |count| request(&object("a.io/v1", "Herd", "shop", "web", &json!({"all": vec![json!({}); count]})));
    let labels: serde_json::Map<_, _> = (0..1000).map(|number| (number.to_string(), json!(""))).collect();
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}});
    let sources = vec![json!({"serviceAccountToken": {}}); 256];
    let tokens = pod(&json!({"volumes": [{"name": "v".repeat(80_000), "projected": {"sources": sources}}]}));
    let server = Server::with_rules(rules);
    server.client().translate(herd(100)).unwrap();
    for call in [herd(8000), herd(100).related(&[namespace]), request(&tokens)] {
        assert!(is_past_its_allowance(&server.client().translate(call).unwrap_err()));
    }
}
