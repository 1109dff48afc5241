//! Unknown fields survive wherever they are, and an answer does not depend on how the request was sent.

use proptest::{collection, prelude::*, sample};
use serde_json::{Value, json};

use super::{HOST_NAMESPACES, check, fleet};
use crate::support::{
    cases::load,
    server::{
        Answer,
        proto::{BatchTranslateObjectsRequest, TranslateObjectRequest, batch_result::Outcome},
        request, to_struct_object,
    },
};

/// Maps whose keys are data, and the parts of an object that are documented to go or to be rebuilt.
const NO_PLACE_FOR_FIELDS: [&str; 12] = [
    "metadata",
    "matchLabels",
    "selector",
    "data",
    "parameters",
    "capacity",
    "requests",
    "claimRef",
    "imagePullSecrets",
    "serviceAccountToken",
    "labelSelector",
    "namespaceSelector",
];

fn places(value: &Value, pointer: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            found.push(pointer.to_owned());
            let deeper = fields.iter().filter(|(key, _)| !NO_PLACE_FOR_FIELDS.contains(&key.as_str()));
            deeper.for_each(|(key, value)| places(value, &format!("{pointer}/{key}"), found));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| places(item, &format!("{pointer}/{index}"), found));
        }
        _ => {}
    }
}

/// Any JSON, under keys that include those which the parser keeps as raw text.
fn json_value(integer: impl Strategy<Value = i64> + 'static) -> impl Strategy<Value = Value> {
    let fraction = (-1e9..1e9_f64).prop_map(|number| json!(number.trunc() + 0.25));
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        integer.prop_map(Value::from),
        fraction,
        any::<String>().prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let key = prop_oneof![any::<String>(), Just("status".to_owned()), Just("args".to_owned())];
        prop_oneof![
            collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            collection::btree_map(key, inner, 0..3).prop_map(|fields| json!(fields)),
        ]
    })
}

/// An object of one of the kinds with a field `future` somewhere, its related objects, and that field.
fn planted_request(integer: impl Strategy<Value = i64> + 'static) -> impl Strategy<Value = (Value, Vec<Value>, Value)> {
    (sample::select(load("kinds")), any::<sample::Index>(), json_value(integer)).prop_map(|(case, index, planted)| {
        let (mut object, mut found) = (case.object, Vec::new());
        places(&object, "", &mut found);
        object.pointer_mut(index.get(&found).as_str()).unwrap()["future"] = json!([planted]);
        (object, case.related, json!([planted]))
    })
}

fn find_planted(value: &Value) -> Option<&Value> {
    match value {
        Value::Object(fields) => fields.get("future").or_else(|| fields.values().find_map(find_planted)),
        Value::Array(items) => items.iter().find_map(find_planted),
        _ => None,
    }
}

#[test]
fn an_unknown_field_survives_anywhere() {
    let server = fleet();
    let clients = HOST_NAMESPACES.map(|namespace| server.client_for(namespace, "a"));
    check(400, &(0..clients.len(), planted_request(any::<i64>())), |(rules, (object, related, planted))| {
        let copy = clients[rules].translate(request(&object).related(&related)).unwrap().object;
        prop_assert_eq!(find_planted(&copy), Some(&planted));
        Ok(())
    });
}

#[test]
fn both_forms_and_a_batch_give_the_same_answers() {
    let server = fleet();
    let clients = HOST_NAMESPACES.map(|namespace| server.client_for(namespace, "a"));
    let exact_as_double = -(1_i64 << 52)..1 << 52;
    check(40, &(0..clients.len(), collection::vec(planted_request(exact_as_double), 1..6)), |(rules, objects)| {
        let client = &clients[rules];
        let mut requests = Vec::new();
        for (object, related, _) in &objects {
            let as_json = request(object).related(related);
            let as_value = TranslateObjectRequest { object: Some(to_struct_object(object)), ..as_json.clone() };
            prop_assert_eq!(client.translate(as_json.clone()).unwrap(), client.translate(as_value.clone()).unwrap());
            requests.extend([as_json, as_value]);
        }
        let singly: Vec<_> = requests.iter().map(|request| client.translate(request.clone()).unwrap()).collect();
        let batch = BatchTranslateObjectsRequest { requests, ..Default::default() };
        let results = client.call(async |mut stub| stub.batch_translate_objects(batch).await).unwrap().results;
        let batched = results.into_iter().map(|result| match result.outcome.unwrap() {
            Outcome::Response(response) => Answer::from(response),
            Outcome::Error(error) => panic!("{error:?}"),
        });
        prop_assert_eq!(batched.collect::<Vec<_>>(), singly);
        Ok(())
    });
}
