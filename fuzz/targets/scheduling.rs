//! Whole predictions. Input: a workload on one line, then the host's objects or Lists, one to a line.
#![no_main]

use std::sync::{Arc, LazyLock};

use vtranslate::internals::{Allowance, Catalog, Node, Object, Rules, Tenant, TenantId, scheduling::{Placement, Request, Source, self}};

static TENANT: LazyLock<Arc<Tenant>> =
    LazyLock::new(|| Rules::builtin().tenant(&TenantId::new("a", "team-a").unwrap()).unwrap());

fn place(object: &Object<'_>, host: &[&[u8]], untranslated: bool) -> Option<Placement> {
    let host: Vec<_> = host.iter().map(|json| Source { json, origin: "host" }).collect();
    let (catalog, allowance) = (Catalog::default(), Allowance::default());
    let related = catalog.related(&allowance);
    let request = Request { object, related, host: &host, untranslated, is_abandoned: &|| false };
    scheduling::check(&TENANT, request).ok()?.placement
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let lines: Vec<_> = data.trim_ascii_end().split(|&byte| byte == b'\n').collect();
    let (Ok(object), host) = (Object::parse(lines[0], "object"), &lines[1..]) else { return };
    let untranslated = data.len() % 2 == 0;
    let Some(placement) = place(&object, host, untranslated) else { return };
    assert!(placement.replicas_that_fit <= placement.replicas);
    assert!(
        placement.rejections.iter().flat_map(|each| &each.nodes).all(|node| !placement.feasible_nodes.contains(node))
    );

    // The tree and the snapshot's own reader agree, and trimming loses nothing.
    let trim = |json: &&[u8]| Some(scheduling::trim(&Node::parse(json, "").ok()?)?.to_json());
    if let Some(trimmed) = host.iter().map(trim).collect::<Option<Vec<_>>>() {
        let trimmed: Vec<_> = trimmed.iter().map(Vec::as_slice).collect();
        assert_eq!(place(&object, &trimmed, untranslated), Some(placement));
    }
});
