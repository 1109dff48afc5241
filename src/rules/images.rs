//! Replacements for container images.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// `from: to`, both exact or both ending in `*`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Images(BTreeMap<String, String>);

impl Images {
    /// Whether there are no replacements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The image that replaces `image`: by its exact rule, or else by the rule with the longest prefix.
    pub fn translate(&self, image: &str) -> Option<String> {
        if let Some(exact) = self.0.get(image).filter(|_| !image.ends_with('*')) {
            return Some(exact.clone());
        }
        let by_prefix = self.0.iter().filter_map(|(from, to)| {
            let rest = image.strip_prefix(from.strip_suffix('*')?)?;
            Some((to.strip_suffix('*')?, rest))
        });
        by_prefix.min_by_key(|(_, rest)| rest.len()).map(|(to, rest)| [to, rest].concat())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_exact_rule_wins_and_then_the_longest_prefix() {
        let rules = json!({"*": "all/*", "quay.io/*": "quay/*", "quay.io/team/*": "team/*", "quay.io/team/a:1": "a:2"});
        let images: Images = serde_json::from_value(rules).unwrap();
        for (image, expected) in [
            ("quay.io/team/a:1", "a:2"),
            ("quay.io/team/a:10", "team/a:10"),
            ("quay.io/other", "quay/other"),
            ("nginx", "all/nginx"),
        ] {
            assert_eq!(images.translate(image).as_deref(), Some(expected));
        }
        assert_eq!(Images::default().translate("nginx"), None);
    }
}
