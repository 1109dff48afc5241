//! Taints and tolerations.

use k8s_openapi::api::core::v1 as k8s;

use super::wire::{Str, fields};

fields! {
    /// An entry of a Node's `spec.taints`.
    pub struct Taint<'a> {
        "key" key: Str<'a>,
        "value" value: Str<'a>,
        "effect" effect: Str<'a>,
    }

    /// An entry of a Pod's `spec.tolerations`.
    pub struct Toleration<'a> {
        "key" key: Str<'a>,
        "operator" operator: Str<'a>,
        "value" value: Str<'a>,
        "effect" effect: Str<'a>,
    }
}

/// Whether a toleration of the rules covers the taint `key=value:effect`, as Kubernetes decides it.
pub fn tolerates(toleration: &k8s::Toleration, key: &str, value: &str, effect: &str) -> bool {
    fn text(field: Option<&String>) -> Str<'_> {
        field.map_or("", String::as_str).into()
    }
    let toleration = Toleration {
        key: text(toleration.key.as_ref()),
        operator: text(toleration.operator.as_ref()),
        value: text(toleration.value.as_ref()),
        effect: text(toleration.effect.as_ref()),
    };
    toleration.covers(&Taint { key: key.into(), value: value.into(), effect: effect.into() })
}

impl Taint<'_> {
    /// Whether a new pod has to tolerate it. `PreferNoSchedule` only lowers a node's score.
    pub fn keeps_pods_off(&self) -> bool {
        matches!(&*self.effect, "NoSchedule" | "NoExecute")
    }
}

impl Toleration<'_> {
    /// Whether it is about this key and effect, whatever the value.
    pub fn concerns(&self, key: &str, effect: &str) -> bool {
        (self.key.is_empty() || self.key == key) && (self.effect.is_empty() || self.effect == effect)
    }

    pub fn covers(&self, taint: &Taint<'_>) -> bool {
        self.concerns(&taint.key, &taint.effect)
            && match &*self.operator {
                "" | "Equal" => self.value == taint.value,
                operator => operator == "Exists",
            }
    }
}
