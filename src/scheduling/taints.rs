//! Taints and tolerations.

use super::wire::{Str, fields};
use crate::toleration;

fields! {
    /// An entry of a Node's `spec.taints`.
    pub struct Taint<'a> {
        "key" key: Str<'a>,
        "value" value: Str<'a>,
        "effect" effect: Str<'a>,
    }

    /// An entry of a Pod's `spec.tolerations`.
    #[derive(Clone)]
    pub struct Toleration<'a> {
        "key" key: Str<'a>,
        "operator" operator: Str<'a>,
        "value" value: Str<'a>,
        "effect" effect: Str<'a>,
    }
}

impl Taint<'_> {
    /// Whether a new pod has to tolerate it. `PreferNoSchedule` only lowers a node's score.
    pub fn keeps_pods_off(&self) -> bool {
        matches!(&*self.effect, "NoSchedule" | "NoExecute")
    }
}

impl Toleration<'_> {
    fn rule(&self) -> toleration::Toleration<'_> {
        toleration::Toleration { key: &self.key, operator: &self.operator, value: &self.value, effect: &self.effect }
    }

    /// Whether it is about this key and effect, whatever the value.
    pub fn concerns(&self, key: &str, effect: &str) -> bool {
        self.rule().concerns(key, effect)
    }

    pub fn covers(&self, taint: &Taint<'_>) -> bool {
        self.rule().covers(&taint.key, &taint.value, &taint.effect)
    }
}
