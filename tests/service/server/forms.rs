//! The two forms of an object, and the RPCs that carry none.

use tonic::Code;
use tonic_reflection::pb::{v1, v1alpha};

use super::{pod, pod_with};
use crate::support::server::{
    Answer, RUNTIME, Server, from_struct,
    proto::{self, TranslateNameRequest, TranslateObjectRequest, object::Form},
    request, to_struct_object,
};

#[test]
fn both_forms_give_the_same_answer_each_in_its_own_form() {
    let server = Server::start();
    let call = |request| server.client().call(async |mut stub| stub.translate_object(request).await).unwrap();
    let form = |object: &Option<proto::Object>| object.clone().unwrap().form.unwrap();

    let as_json = call(request(&pod("web")));
    let as_value = call(TranslateObjectRequest { object: Some(to_struct_object(&pod("web"))), ..request(&pod("web")) });
    assert!(matches!((form(&as_json.object), form(&as_value.object)), (Form::Json(_), Form::Value(_))));
    let answer = Answer::from(as_json);
    assert_eq!(Answer::from(as_value), answer);

    let mut copy = answer.object;
    copy["metadata"]["uid"] = "0b0b".into();
    let gone = call(TranslateObjectRequest { current: Some(to_struct_object(&copy)), ..request(&copy).source_gone() });
    assert_eq!(gone.action(), proto::Action::Delete);
    assert!(matches!(form(&gone.writes[0].body), Form::Value(_)), "`current` decides when the source is gone");
}

#[test]
fn json_keeps_64_bit_integers_on_every_thread() {
    let server = Server::start();
    for padding in [0, 100 << 10, 2 << 20] {
        let extra = serde_json::json!([i64::MIN, u64::MAX, "x".repeat(padding)]);
        assert!(server.client().create(&pod_with(extra.clone())).unwrap().object["spec"]["extra"] == extra);
    }
}

#[test]
fn names_are_those_of_the_copies_and_a_bad_one_is_pointed_out() {
    let server = Server::start();
    let client = server.client();
    let look_up = |kinds: &[&str]| {
        let reference = |kind: &&str| proto::ObjectRef {
            api_version: "v1".into(),
            kind: (*kind).into(),
            namespace: "shop".into(),
            name: "web".into(),
            ..Default::default()
        };
        let request = TranslateNameRequest { virtual_objects: kinds.iter().map(reference).collect() };
        client.call(async |mut stub| stub.translate_name(request).await)
    };
    let (named, copy) = (look_up(&["Pod"]).unwrap().host_objects.remove(0), client.create(&pod("web")).unwrap().object);
    assert_eq!((named.namespace.as_str(), named.name.as_str()), ("vc-test", "web-x-shop-x-test"));
    assert_eq!(copy["metadata"]["name"], named.name);

    let refused = look_up(&["Pod", "Gadget"]).unwrap_err();
    assert_eq!(refused.kind(), (Code::FailedPrecondition, "UNKNOWN_KIND"));
    assert!(refused.field.starts_with("virtual_objects[1]"), "{refused:?}");
}

#[test]
fn a_tenant_learns_its_own_rules_and_revision() {
    let rules = "version: 1\ngeneration: 7\ntenants: [{match: {namespace: gold}, pods: {priorityClassName: high}}]";
    let server = Server::with_rules(rules);
    let [gold, other] = ["gold", "other"].map(|namespace| server.client_for(namespace, "dev").get_tenant().unwrap());
    let priority = |tenant: &proto::GetTenantResponse| {
        from_struct(tenant.rules.as_ref().unwrap())["pods"]["priorityClassName"].clone()
    };
    assert_eq!([priority(&gold), priority(&other)], ["high", ""]);
    assert_eq!(gold.label_selector, "vcluster.loft.sh/managed-by=dev");
    assert_eq!(gold.cluster_label_selector, "vcluster.loft.sh/managed-by=gold-x-dev");

    let revision = gold.revision.unwrap();
    assert_eq!(revision.generation, 7);
    assert_eq!(server.client_for("gold", "dev").create(&pod("web")).unwrap().revision, revision);
}

#[test]
fn both_versions_of_reflection_describe_the_service() {
    let server = Server::start();
    macro_rules! describes {
        ($version:ident) => {
            RUNTIME.block_on(async {
                use $version::{
                    server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
                };
                let symbol = MessageRequest::FileContainingSymbol("vtranslate.v1.TranslatorService".into());
                let request = $version::ServerReflectionRequest { message_request: Some(symbol), host: String::new() };
                let mut client =
                    $version::server_reflection_client::ServerReflectionClient::new(server.client().channel);
                let mut responses = client.server_reflection_info(tokio_stream::once(request)).await.unwrap();
                let response = responses.get_mut().message().await.unwrap().unwrap().message_response;
                matches!(response, Some(MessageResponse::FileDescriptorResponse(_)))
            })
        };
    }
    assert!(describes!(v1) && describes!(v1alpha));
}
