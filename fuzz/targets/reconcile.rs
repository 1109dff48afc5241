//! Whole translations, in both directions. Input: an object, an edited version of it and related objects, one to a line.
#![no_main]

use std::sync::{Arc, LazyLock};

use vtranslate::internals::{Action, Allowance, Catalog, Cluster, Object, Request, RuleFlags, Rules, Side, Tenant, TenantId, reconcile};

const RULES: &str = r#"
version: 1
reservedTaints: [dedicated]
defaults:
  annotations: {fromHost: [elb/*]}
  pods: {tolerations: ["dedicated=a:NoSchedule"], images: {"registry.example.com/*": "mirror.example.com/*"}}
  sync: {persistentVolumes: toHost, priorityClasses: toHost}
  resources:
    - {group: example.com, kind: Widget, references: [{path: spec.secret, kind: Secret}], podTemplates: [{path: spec.template}]}
"#;

static TENANT: LazyLock<Arc<Tenant>> = LazyLock::new(|| {
    let rules = Rules::parse(RULES.as_bytes(), "rules.yaml", &RuleFlags::default()).unwrap();
    rules.tenant(&TenantId::new("a", "team-a").unwrap()).unwrap()
});

/// The action and the object of an answer, unless the request is refused.
fn ask(destination: Side, object: &[u8], current: Option<&[u8]>, related: &[u8]) -> Option<(Action, Vec<u8>)> {
    let cluster = Cluster::parse("10.96.0.53", "10.96.0.2", None, "").unwrap();
    let objects = Object::parse_all(related, "related[0]").unwrap_or_default();
    let (catalog, allowance) = (Catalog::complete(&objects), Allowance::default());
    let request = Request {
        object: Some(Object::parse(object, "object").ok()?),
        destination,
        current: current.map(|json| Object::parse(json, "current")).transpose().ok()?,
        related: catalog.related(&allowance),
        cluster: Some(&cluster),
        explain: object.len() % 2 == 0,
    };
    let answer = reconcile(&TENANT, &request).ok()?;
    Some((answer.action, answer.object?.to_json()))
}

/// Asks, and checks that the answer is a fixed point.
fn settle(destination: Side, object: &[u8], current: Option<&[u8]>, related: &[u8]) -> Option<Vec<u8>> {
    let (action, result) = ask(destination, object, current, related)?;
    if matches!(action, Action::Create | Action::Update)
        && let Some((again, _)) = ask(destination, object, Some(&result), related)
    {
        assert_eq!(again, Action::None);
    }
    Some(result)
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut lines = data.splitn(3, |&byte| byte == b'\n');
    let (first, edited, related) = (lines.next().unwrap_or(b""), lines.next().unwrap_or(b""), lines.next().unwrap_or(b""));
    settle(Side::Virtual, first, None, related);
    settle(Side::Host, first, Some(edited), related);
    if let Some(copy) = settle(Side::Host, first, None, related) {
        settle(Side::Host, edited, Some(&copy), related);
        settle(Side::Virtual, &copy, Some(edited), related);
    }
});
