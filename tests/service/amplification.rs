//! Small objects whose copies would be huge are refused.

use serde_json::{Value, json};

use crate::support::server::{Server, request};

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
        (&parents, 1024, "object"),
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
