//! Every field of Kubernetes' own schema that looks like a name, a reference or a selector is either rewritten, as a
//! probe shows, or listed in `untranslated.yaml` with its reason. So a new release of Kubernetes shows its work.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use crate::support::{
    cases::{load, merged, rules_file},
    control_plane::ControlPlane,
    server::{Client, Server, proto::Action, request},
};

/// Custom resources, whose definitions a bare API server does not have.
const NOT_SERVED: [&str; 2] = ["gateway.networking.k8s.io", "snapshot.storage.k8s.io"];

const ENDINGS: [&str; 14] = [
    "name",
    "names",
    "namespace",
    "namespaces",
    "ref",
    "refs",
    "reference",
    "references",
    "selector",
    "labels",
    "labelkeys",
    "class",
    "account",
    "uid",
];
const PHRASES: [&str; 5] = ["name of", "names of", "name that", "reference to", "refers to"];

/// One field of one kind.
struct Field {
    /// The definition that has it, and its name there: `VolumeMount.name`.
    key: String,
    /// Where it is in `probe`.
    pointer: String,
    /// An object with little else.
    probe: Value,
}

/// One group and version's definitions.
struct Schema(Map<String, Value>);

impl Schema {
    /// The definition that a property stands for, with its name, if it has one.
    fn resolve<'s>(&'s self, property: &'s Value) -> (Option<&'s str>, &'s Value) {
        match property.pointer("/allOf/0").unwrap_or(property)["$ref"].as_str() {
            Some(path) => (path.rsplit('.').next(), &self.0[path.rsplit('/').next().unwrap()]),
            None => (None, property),
        }
    }

    /// The suspect fields below an object's definition, which goes by `owner`.
    fn fields(&self, owner: &str, definition: &Value) -> Vec<Field> {
        let mut found = Vec::new();
        let properties = definition["properties"].as_object().into_iter().flatten();
        for (name, property) in
            properties.filter(|(name, _)| !["apiVersion", "kind", "status"].contains(&name.as_str()))
        {
            let is_list = property["type"] == "array";
            let (title, item) = self.resolve(if is_list { &property["items"] } else { property });
            let key = format!("{owner}.{name}");
            let below = match (title, probe_value(name, property, title, item)) {
                (_, Some(probe)) => vec![Field { key, pointer: String::new(), probe }],
                // What these name depends on where they stand.
                (Some(title), _) if title.ends_with("Reference") || title == "ObjectMeta" => self.fields(&key, item),
                (title, _) => self.fields(title.unwrap_or(&key), item),
            };
            found.extend(below.into_iter().map(|Field { key, pointer, probe }| {
                let (index, probe) = if is_list { ("/0", json!([probe])) } else { ("", probe) };
                let probe = merged(&siblings(definition), &json!({name: probe}));
                Field { key, pointer: format!("/{name}{index}{pointer}"), probe }
            }));
        }
        found
    }
}

/// A value for a field that is suspect by its type, its name or its description.
fn probe_value(name: &str, property: &Value, title: Option<&str>, item: &Value) -> Option<Value> {
    let description = property["description"].as_str().unwrap_or_default().to_lowercase();
    let is_named_so = ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending));
    // A plain word would pass for a name on the internet.
    let text = if name == "externalName" { "probe.shop.svc" } else { "probe" };
    let labels = json!({"app.kubernetes.io/name": "probe"});
    match (title, item["type"].as_str()) {
        (Some("LabelSelector"), _) => Some(json!({"matchLabels": labels})),
        (None, Some("object")) if is_named_so => Some(labels),
        (None, Some("string")) if is_named_so || PHRASES.iter().any(|it| description.contains(it)) => Some(json!(text)),
        _ => None,
    }
}

/// The fields without which a rewrite would not look at the others.
fn siblings(definition: &Value) -> Value {
    let known = [("name", "probe"), ("kind", "Pod")].into_iter();
    known.filter(|(key, _)| definition["properties"][key]["type"] == "string").collect()
}

/// The values at a pointer, for any item of the lists on the way: a rewrite may put items of its own first.
fn values_at<'v>(object: &'v Value, pointer: &str) -> Vec<&'v Value> {
    pointer.split('/').skip(1).fold(vec![object], |values, step| {
        let below = |value: &'v Value| value.as_array().into_iter().flatten().chain(value.get(step));
        values.into_iter().flat_map(below).collect()
    })
}

/// Whether the probe's value is kept from the host: rewritten, dropped, or refused by its name.
fn is_handled(client: &Client, identity: &Value, field: &Field) -> bool {
    let object = merged(&field.probe, identity);
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "probe", "namespace": "shop"}});
    match client.translate(request(&object).related(&[service])) {
        Ok(answer) => {
            assert!(answer.object.is_object(), "{object} has no copy");
            !values_at(&answer.object, &field.pointer).contains(&object.pointer(&field.pointer).unwrap())
        }
        Err(refused) => {
            let place = refused.field.replace(['.', '['], "/").replace(']', "");
            assert!(
                place.matches('/').count() > 1 && format!("object{}", field.pointer).starts_with(&place),
                "{object}: {refused:?}"
            );
            true
        }
    }
}

/// Each kind that the API server serves, as the start of an object, with its suspect fields.
fn served_kinds(plane: &ControlPlane) -> Vec<(Value, Vec<Field>)> {
    let mut kinds = Vec::new();
    for path in plane.call("GET", "/openapi/v3", None).unwrap()["paths"].as_object().unwrap().keys() {
        let Some(api_version) = path.strip_prefix("apis/").or(path.strip_prefix("api/")) else { continue };
        let mut document = plane.call("GET", &format!("/openapi/v3/{path}"), None).unwrap();
        let Value::Object(definitions) = document["components"]["schemas"].take() else { continue };
        let schema = Schema(definitions);
        for definition in schema.0.values() {
            let of = &definition["x-kubernetes-group-version-kind"][0];
            let [group, version, kind] = ["group", "version", "kind"].map(|key| of[key].as_str().unwrap_or_default());
            // The one schema that contains itself.
            if format!("{group}/{version}").trim_start_matches('/') != api_version || group == "apiextensions.k8s.io" {
                continue;
            }
            let metadata =
                json!({"name": "probe", "namespace": "shop", "labels": {"kubernetes.io/service-name": "probe"}});
            let mut fields = schema.fields(kind, definition);
            // An object's own metadata is built anew for every kind.
            fields.retain(|field| !field.pointer.starts_with("/metadata/"));
            kinds.push((json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), fields));
        }
    }
    kinds
}

#[test]
fn every_field_that_could_name_something_is_classified() {
    let synced = [
        "persistentVolumes",
        "storageClasses",
        "priorityClasses",
        "serviceAccounts",
        "resourceClaims",
        "resourceClaimTemplates",
    ];
    let sync: Value = synced.into_iter().map(|key| (key, "toHost")).collect();
    let server = Server::with_rules(&rules_file(Some(&json!({"defaults": {"sync": sync}}))));
    let client = server.client_for("team-a", "a");
    let reasons: BTreeMap<String, BTreeSet<String>> =
        serde_saphyr::from_str(include_str!("untranslated.yaml")).unwrap();
    let mut listed = BTreeSet::new();
    for key in reasons.into_values().flatten() {
        assert!(listed.insert(key.clone()), "{key} has two reasons");
    }

    let (mut walked, mut used, mut unclassified) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
    for (identity, fields) in served_kinds(&ControlPlane::start(&[])) {
        let is_preview = match client.translate(request(&identity)) {
            Err(refused) if refused.reason == "UNKNOWN_KIND" => continue,
            answer => answer.is_ok_and(|answer| answer.action == Action::Preview),
        };
        let kind = identity["kind"].as_str().unwrap();
        walked.insert(kind.to_owned());
        for field in fields.iter().filter(|field| !is_handled(&client, &identity, field)) {
            // A workload's excuse does not hold for what is really synced.
            let key = if is_preview && !listed.contains(&field.key) {
                format!("preview {}", field.key)
            } else {
                field.key.clone()
            };
            if !listed.contains(&key) {
                unclassified.entry(key.clone()).or_insert(format!("{kind}{}", field.pointer));
            }
            used.insert(key);
        }
    }
    let stale: Vec<_> = listed.difference(&used).collect();
    assert!(
        unclassified.is_empty() && stale.is_empty(),
        "rewrite or list: {unclassified:#?}\nno longer needed: {stale:#?}"
    );

    for object in load("kinds").into_iter().map(|case| case.object) {
        let is_custom = NOT_SERVED.iter().any(|group| object["apiVersion"].as_str().unwrap().starts_with(group));
        assert_eq!(walked.contains(object["kind"].as_str().unwrap()), !is_custom, "{}", object["kind"]);
    }
}
