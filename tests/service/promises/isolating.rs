//! A selector matches a host pod exactly when it matched the virtual one, and never another tenant's.

use std::collections::BTreeMap;

use proptest::{collection, option, prelude::*, sample};
use serde_json::{Value, json};

use super::{HOST_NAMESPACES, check, fleet};
use crate::support::server::request;

const NAMESPACES: [&str; 3] = ["shop", "blog", "data"];
/// Ordinary keys, our markers, and what tenant `a` calls `release` and a Namespace's `app` on the host.
const KEYS: [&str; 7] = [
    "app",
    "app.kubernetes.io/name",
    "release",
    "vcluster.loft.sh/managed-by",
    "vcluster.loft.sh/namespace",
    "vcluster.loft.sh/label-a-x-a4d451ec23",
    "vcluster.loft.sh/ns-label-a-x-a172cedcae",
];
const VALUES: [&str; 2] = ["a", "shop"];

type Labels = BTreeMap<&'static str, &'static str>;

fn labels(most: usize) -> impl Strategy<Value = Labels> {
    collection::btree_map(sample::select(&KEYS), sample::select(&VALUES), 0..=most)
}

fn selector() -> impl Strategy<Value = Value> {
    let operator = sample::select(&["In", "NotIn", "Exists", "DoesNotExist"]);
    let expression = (sample::select(&KEYS), operator, sample::select(&VALUES)).prop_map(|(key, operator, value)| {
        json!({"key": key, "operator": operator, "values": if operator.ends_with("In") { vec![value] } else { vec![] }})
    });
    (labels(1), collection::vec(expression, 0..2))
        .prop_map(|(labels, expressions)| json!({"matchLabels": labels, "matchExpressions": expressions}))
}

/// Kubernetes' rule, written apart from the service's.
fn matches(selector: &Value, labels: &Value) -> bool {
    let mut equal = selector["matchLabels"].as_object().into_iter().flatten();
    let mut expressions = selector["matchExpressions"].as_array().into_iter().flatten();
    !selector.is_null()
        && equal.all(|(key, value)| labels[key] == *value)
        && expressions.all(|expression| {
            let value = &labels[expression["key"].as_str().unwrap()];
            let listed = || expression["values"].as_array().unwrap().contains(value);
            match expression["operator"].as_str().unwrap() {
                "In" => listed(),
                "NotIn" => !listed(),
                operator => value.is_null() == (operator == "DoesNotExist"),
            }
        })
}

fn is_empty(selector: &Value) -> bool {
    ["matchLabels", "matchExpressions"].iter().all(|key| [json!(null), json!({}), json!([])].contains(&selector[key]))
}

#[derive(Debug, Clone, Copy)]
enum Carrier {
    Service,
    Budget,
    PolicyTarget,
    PolicyPeer,
    Affinity,
    AntiAffinity,
    Preference,
    Spread,
}

/// What an object of namespace `shop` selects.
#[derive(Debug, Clone)]
struct Selection {
    carrier: Carrier,
    selector: Value,
    namespaces: Vec<&'static str>,
    namespace_selector: Option<Value>,
}

impl Selection {
    fn object(&self) -> Value {
        let Self { selector, namespaces, namespace_selector, .. } = self;
        let term =
            json!({"labelSelector": selector, "namespaces": namespaces, "namespaceSelector": namespace_selector});
        let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]});
        let preferred = json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"podAffinityTerm": term}]});
        let peer = json!({"podSelector": selector, "namespaceSelector": namespace_selector});
        let (api_version, kind, spec) = match self.carrier {
            Carrier::Service => ("v1", "Service", json!({"selector": selector["matchLabels"]})),
            Carrier::Budget => ("policy/v1", "PodDisruptionBudget", json!({"minAvailable": 1, "selector": selector})),
            Carrier::PolicyTarget => ("networking.k8s.io/v1", "NetworkPolicy", json!({"podSelector": selector})),
            Carrier::PolicyPeer => ("networking.k8s.io/v1", "NetworkPolicy", json!({"egress": [{"to": [peer]}]})),
            Carrier::Affinity => ("v1", "Pod", json!({"affinity": {"podAffinity": required}})),
            Carrier::AntiAffinity => ("v1", "Pod", json!({"affinity": {"podAntiAffinity": required}})),
            Carrier::Preference => ("v1", "Pod", json!({"affinity": {"podAffinity": preferred}})),
            Carrier::Spread => ("v1", "Pod", json!({"topologySpreadConstraints": [{"labelSelector": selector}]})),
        };
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "x", "namespace": "shop"}, "spec": spec})
    }

    fn selects_in_virtual_cluster(&self, namespace: &Value, labels: &Value) -> bool {
        let name = namespace["metadata"]["name"].as_str().unwrap();
        let by_label = self.namespace_selector.as_ref().map(|it| matches(it, &namespace["metadata"]["labels"]));
        let in_scope = match self.carrier {
            Carrier::Affinity | Carrier::AntiAffinity | Carrier::Preference if !self.namespaces.is_empty() => {
                self.namespaces.contains(&name) || by_label == Some(true)
            }
            Carrier::Affinity | Carrier::AntiAffinity | Carrier::Preference | Carrier::PolicyPeer => {
                by_label.unwrap_or(name == "shop")
            }
            _ => name == "shop",
        };
        in_scope && self.count(&self.object()["spec"], labels) == 1
    }

    /// How many of the selectors in `spec` match, whatever the namespace. A pod must not count twice.
    fn count(&self, spec: &Value, labels: &Value) -> usize {
        let terms = |list: &Value, pointer| -> Vec<Value> {
            list.as_array().unwrap().iter().map(|term| term.pointer(pointer).unwrap().clone()).collect()
        };
        let (affinity, required) = (&spec["affinity"], "requiredDuringSchedulingIgnoredDuringExecution");
        let mut selectors = match self.carrier {
            Carrier::Service => vec![json!({"matchLabels": spec["selector"]})],
            Carrier::Budget => vec![spec["selector"].clone()],
            Carrier::PolicyTarget => vec![spec["podSelector"].clone()],
            Carrier::PolicyPeer => terms(&spec["egress"][0]["to"], "/podSelector"),
            Carrier::Affinity => terms(&affinity["podAffinity"][required], "/labelSelector"),
            Carrier::AntiAffinity => terms(&affinity["podAntiAffinity"][required], "/labelSelector"),
            Carrier::Preference => terms(
                &affinity["podAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"],
                "/podAffinityTerm/labelSelector",
            ),
            Carrier::Spread => terms(&spec["topologySpreadConstraints"], "/labelSelector"),
        };
        selectors.retain(|it| !(matches!(self.carrier, Carrier::Service | Carrier::Spread) && is_empty(it)));
        selectors.iter().filter(|selector| matches(selector, labels)).count()
    }
}

fn selection() -> impl Strategy<Value = Selection> {
    use Carrier::{Affinity, AntiAffinity, Budget, PolicyPeer, PolicyTarget, Preference, Service, Spread};
    let carriers =
        sample::select(&[Service, Budget, PolicyTarget, PolicyPeer, Affinity, AntiAffinity, Preference, Spread]);
    (carriers, selector(), sample::subsequence(&NAMESPACES, 0..3), option::of(selector())).prop_map(
        |(carrier, selector, namespaces, namespace_selector)| Selection {
            carrier,
            selector,
            namespaces,
            namespace_selector,
        },
    )
}

#[test]
fn a_selector_selects_the_same_pods_on_the_host() {
    let server = fleet();
    let clients = HOST_NAMESPACES.map(|namespace| ["a", "b"].map(|name| server.client_for(namespace, name)));
    let pods = collection::vec((0..NAMESPACES.len(), labels(4)), 4);
    let world = (0..clients.len(), selection(), [labels(2), labels(2), labels(2)], pods);
    let outcomes = std::cell::Cell::new([0; 2]);
    check(300, &world, |(rules, selection, namespace_labels, pods)| {
        let namespaces: Vec<_> = (NAMESPACES.iter().zip(namespace_labels))
            .map(|(name, labels)| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}))
            .collect();
        // The two tenants share a host namespace and write the very same objects.
        let [own, other] = clients[rules]
            .each_ref()
            .map(|client| |object: &Value| client.translate(request(object).related(&namespaces)).unwrap().object);
        let copy = own(&selection.object());
        prop_assert!(!copy["spec"].to_string().contains("\"namespaceSelector\":{"), "{copy}");
        prop_assert!(!copy["spec"].to_string().contains("\"namespaces\""), "{copy}");
        for (index, labels) in pods {
            let metadata = json!({"name": "p", "namespace": NAMESPACES[index], "labels": labels});
            let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata});
            let expected = usize::from(selection.selects_in_virtual_cluster(&namespaces[index], &metadata["labels"]));
            prop_assert_eq!(selection.count(&copy["spec"], &own(&pod)["metadata"]["labels"]), expected, "{}", copy);
            prop_assert_eq!(selection.count(&copy["spec"], &other(&pod)["metadata"]["labels"]), 0, "{}", copy);
            let mut seen = outcomes.get();
            seen[expected] += 1;
            outcomes.set(seen);
        }
        Ok(())
    });
    assert!(outcomes.get().iter().all(|&count| count > 100), "too few pods of one outcome: {outcomes:?}");
}
