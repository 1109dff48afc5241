//! Whether a toleration covers a taint, as Kubernetes decides it.

use k8s_openapi::api::core::v1 as k8s;

/// The fields of a toleration that decide what it covers.
#[derive(Debug, Clone, Copy)]
pub struct Toleration<'t> {
    pub key: &'t str,
    pub operator: &'t str,
    pub value: &'t str,
    pub effect: &'t str,
}

impl Toleration<'_> {
    /// Whether it is about this key and effect, whatever the value.
    pub fn concerns(&self, key: &str, effect: &str) -> bool {
        (self.key.is_empty() || self.key == key) && (self.effect.is_empty() || self.effect == effect)
    }

    /// Whether it covers the taint `key=value:effect`.
    pub fn covers(&self, key: &str, value: &str, effect: &str) -> bool {
        self.concerns(key, effect)
            && match self.operator {
                "" | "Equal" => self.value == value,
                operator => operator == "Exists",
            }
    }
}

impl<'t> From<&'t k8s::Toleration> for Toleration<'t> {
    fn from(k8s::Toleration { key, operator, value, effect, .. }: &'t k8s::Toleration) -> Self {
        let [key, operator, value, effect] = [key, operator, value, effect].map(|text| text.as_deref().unwrap_or(""));
        Self { key, operator, value, effect }
    }
}
