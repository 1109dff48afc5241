//! Any bytes as YAML, as a `vcluster.yaml` and as a rules file, whose rules then run on an object.
#![no_main]

use libfuzzer_sys::fuzz_target;
use vtranslate::internals::{Allowance, Catalog, Object, Request, RuleFlags, Rules, Side, TenantId, import, reconcile, yaml};

const OBJECT: &[u8] = br#"{"apiVersion": "a.io/v1", "kind": "A", "metadata": {"name": "a", "labels": {"a": "b"}},
    "spec": {"text": "a.b", "number": 7, "list": [{"name": "a"}, {"name": "b"}], "selector": {"matchLabels": {}}}}"#;

fuzz_target!(|bytes: &[u8]| {
    let Ok(stream) = yaml::read(bytes) else { return };
    for json in stream.documents.iter().map(yaml::Yaml::to_json) {
        let again = yaml::read(yaml::write(&json).as_bytes()).expect("what is written can be read");
        assert_eq!(again.documents[0].to_json(), json);
    }

    let load = |bytes: &[u8]| Rules::parse(bytes, "rules.yaml", &RuleFlags::default());
    if let Ok(imported) = import(bytes, "vcluster.yaml") {
        load(yaml::write(&imported.rules).as_bytes()).expect("imported rules load");
    }

    let Ok(rules) = load(bytes) else { return };
    // A file is checked with these names, so what has loaded must resolve for them.
    let tenant = rules.tenant(&TenantId::new("x", "x").unwrap()).expect("loaded rules resolve");
    let (catalog, allowance) = (Catalog::default(), Allowance::default());
    let (object, related) = (Object::parse(OBJECT, "object").ok(), catalog.related(&allowance));
    let request = Request { object, destination: Side::Host, current: None, related, cluster: None, explain: true };
    drop(reconcile(&tenant, &request));
});
