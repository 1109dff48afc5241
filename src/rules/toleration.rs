//! Enforced tolerations, in vcluster's notation or as objects.

use k8s_openapi::api::core::v1::Toleration;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

use super::syntax;

pub(super) const EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];

/// Reads `key=value:Effect`, `key:Effect`, `key=value`, `key` or `*` into the fields that vcluster would write.
pub fn parse(notation: &str) -> Result<Toleration, String> {
    if notation == "*" {
        return Ok(Toleration { operator: Some("Exists".into()), ..Toleration::default() });
    }
    if notation.is_empty() || notation.matches(':').count() > 1 || notation.matches('=').count() > 1 {
        return Err(format!("{notation:?} is no toleration; write key=value:Effect, key:Effect, key=value, key or *"));
    }
    let (taint, effect) = split(notation, ':');
    let (key, value) = split(taint, '=');
    let stated = |text: Option<&str>| text.filter(|text| !text.is_empty()).map(str::to_owned);
    let toleration = Toleration {
        key: stated(Some(key)),
        operator: effect.map(|_| if value.is_some() { "Equal" } else { "Exists" }.into()),
        value: stated(value),
        effect: stated(effect),
        toleration_seconds: None,
    };
    validate(&toleration).map(|()| toleration)
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// Reads either form. Empty strings are left out, as an API server leaves them out of a pod.
pub(super) fn from_json(json: Value) -> Result<Toleration, String> {
    let Value::Object(mut fields) = json else { return parse(json.as_str().unwrap_or_default()) };
    fields.retain(|_, value| value != "");
    let toleration = Toleration::deserialize(Value::Object(fields)).map_err(|error| error.to_string())?;
    validate(&toleration).map(|()| toleration)
}

/// Refuses what the host would refuse in every pod.
fn validate(toleration: &Toleration) -> Result<(), String> {
    toleration.key.as_deref().map_or(Ok(()), syntax::label_key)?;
    toleration.value.as_deref().map_or(Ok(()), syntax::label_value)?;
    toleration.effect.as_deref().map_or(Ok(()), |effect| syntax::one_of(effect, EFFECTS))?;
    let exists = toleration.operator.as_deref() == Some("Exists");
    if toleration.key.is_none() && !exists {
        Err("a toleration needs a key, unless its operator is Exists".into())
    } else if toleration.value.is_some() && exists {
        Err("the operator Exists takes no value; remove one of them".into())
    } else if toleration.toleration_seconds.is_some() && toleration.effect.as_deref() != Some("NoExecute") {
        Err("tolerationSeconds needs the effect NoExecute".into())
    } else {
        Ok(())
    }
}

pub(super) fn deserialize_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Toleration>, D::Error> {
    let mut tolerations = Vec::new();
    for written in Vec::<Value>::deserialize(deserializer)? {
        let toleration = from_json(written).map_err(D::Error::custom)?;
        if !tolerations.contains(&toleration) {
            tolerations.push(toleration);
        }
    }
    Ok(tolerations)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_notation_gives_the_fields_that_vcluster_writes() {
        for (notation, expected) in [
            ("*", json!({"operator": "Exists"})),
            ("k", json!({"key": "k"})),
            ("k=v", json!({"key": "k", "value": "v"})),
            ("k:NoExecute", json!({"key": "k", "operator": "Exists", "effect": "NoExecute"})),
            (
                "a.io/k=v:NoSchedule",
                json!({"key": "a.io/k", "operator": "Equal", "value": "v", "effect": "NoSchedule"}),
            ),
            ("k=:NoSchedule", json!({"key": "k", "operator": "Equal", "effect": "NoSchedule"})),
            ("k:", json!({"key": "k", "operator": "Exists"})),
            (":NoSchedule", json!({"operator": "Exists", "effect": "NoSchedule"})),
        ] {
            assert_eq!(json!(parse(notation).unwrap()), expected, "{notation}");
        }
    }

    #[test]
    fn what_the_host_would_refuse_is_refused() {
        for (written, reason) in [
            (json!("k=v:NoShedule"), "did you mean NoSchedule?"),
            (json!("k=v=w"), "is no toleration"),
            (json!("k:NoSchedule:NoExecute"), "is no toleration"),
            (json!(""), "is no toleration"),
            (json!("k=a b"), "is no label value"),
            (json!("*:NoSchedule"), "is no label key"),
            (json!("=v"), "needs a key"),
            (json!({"key": "k", "operator": "Exists", "value": "v"}), "takes no value"),
            (json!({"key": "k", "tolerationSeconds": 5}), "needs the effect NoExecute"),
        ] {
            let error = from_json(written).unwrap_err();
            assert!(error.contains(reason), "{error}");
        }
    }
}
