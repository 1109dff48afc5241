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
                "Gt" => integer(value).zip(integer(self.value)).is_some_and(|(taint, own)| taint > own),
                "Lt" => integer(value).zip(integer(self.value)).is_some_and(|(taint, own)| taint < own),
                operator => operator == "Exists",
            }
    }
}

/// Only the plain spelling counts: no `+`, and no leading zero.
fn integer(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}

impl<'t> From<&'t k8s::Toleration> for Toleration<'t> {
    fn from(k8s::Toleration { key, operator, value, effect, .. }: &'t k8s::Toleration) -> Self {
        let [key, operator, value, effect] = [key, operator, value, effect].map(|text| text.as_deref().unwrap_or(""));
        Self { key, operator, value, effect }
    }
}

#[cfg(test)]
mod tests {
    use super::Toleration;

    #[test]
    fn a_comparison_covers_the_plain_integers_on_its_side() {
        let taints = ["-3", "9", "10", "11", "100", "011", "+11", "high", ""];
        let covered = |operator, value| {
            let toleration = Toleration { key: "tier", operator, value, effect: "" };
            taints.into_iter().filter(|taint| toleration.covers("tier", taint, "NoSchedule")).collect::<Vec<_>>()
        };
        assert_eq!(covered("Gt", "10"), ["11", "100"]);
        assert_eq!(covered("Lt", "10"), ["-3", "9"]);
        assert_eq!(covered("Gt", "ten"), [""; 0]);
    }
}
