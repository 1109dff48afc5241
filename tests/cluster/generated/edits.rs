//! What a tenant might do to an object next. The virtual API server decides which of these are allowed.

use fastrand::Rng;
use serde_json::{Value, json};

use super::objects::Generator;

/// A subresource and a merge patch.
pub type Edit = (&'static str, Value);

/// Each gives a field the value that it has in `other`, or removes it.
pub fn towards(object: &Value, other: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    for part in ["", "/spec"] {
        let fields =
            [object, other].into_iter().filter_map(|it| it.pointer(part)?.as_object()).flat_map(|it| it.keys());
        for field in fields.filter(|it| !["apiVersion", "kind", "metadata", "spec", "status"].contains(&it.as_str())) {
            let change = json!({field: other.pointer(&format!("{part}/{field}"))});
            edits.push(("", if part.is_empty() { change } else { json!({"spec": change}) }));
        }
    }
    edits.extend(["labels", "annotations"].map(|part| ("", json!({"metadata": {part: other["metadata"][part]}}))));
    edits
}

/// Few fields of a pod can change, and most only in one direction.
pub fn of_pod(random: &mut Rng, generator: &Generator, pod: &Value) -> Vec<Edit> {
    let spec = &pod["spec"];
    let changed = |list: &str, field: &str, value: Value| {
        let mut containers = spec[list].clone();
        if let Some(first) = containers.get_mut(0) {
            first[field] = value;
        }
        json!({"spec": {list: containers}})
    };
    let mut generate = |name: &str| generator.generate(random, &format!("core.v1.{name}"));
    let mut tolerations = spec["tolerations"].as_array().cloned().unwrap_or_default();
    tolerations.push(generate("Toleration"));
    let debugger = json!({"name": "debug", "image": "debug", "envFrom": [generate("EnvFromSource")]});
    vec![
        ("", json!({"metadata": generate("Pod")["metadata"]})),
        ("", changed("containers", "image", json!("web:3"))),
        ("", changed("initContainers", "image", json!("web:3"))),
        ("", json!({"spec": {"tolerations": tolerations}})),
        ("", json!({"spec": {"activeDeadlineSeconds": 1}})),
        ("", json!({"spec": {"nodeSelector": {"disk": "ssd"}}})),
        ("", json!({"spec": {"affinity": {"nodeAffinity": generate("NodeAffinity")}}})),
        ("", json!({"spec": {"schedulingGates": null}})),
        ("resize", changed("containers", "resources", generate("ResourceRequirements"))),
        ("resize", changed("initContainers", "resources", generate("ResourceRequirements"))),
        ("resize", changed("containers", "resizePolicy", json!([generate("ContainerResizePolicy")]))),
        ("resize", json!({"spec": {"resources": generate("ResourceRequirements")}})),
        ("ephemeralcontainers", json!({"spec": {"ephemeralContainers": [debugger]}})),
        ("status", json!({"status": {"conditions": [{"type": "example.com/warm", "status": "True"}]}})),
    ]
}
