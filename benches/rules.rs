//! What 10,000 tenant entries cost: loading against only parsing, and a call against one under a single entry.
//!
//! Both sides of a ratio take turns in each round, and the median round counts, so a busy machine does not skew it.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

use std::{hint::black_box, time::Instant};

use vtranslate::internals::{Allowance, Catalog, Object, Request, RuleFlags, Rules, Side, TenantId, reconcile, yaml};

const FLEET: usize = 10_000;
const POD: &str = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"},
    "spec": {"containers": [{"name": "web", "image": "nginx"}]}}"#;

fn file(entries: usize) -> String {
    let entry = |index| {
        format!(
            "  - match: {{namespace: team-{index}}}\n    pods:\n      nodeSelector: {{pool: pool-{index}}}\n      \
             tolerations: ['dedicated=${{tenant.namespace}}:NoSchedule']\n"
        )
    };
    format!(
        "version: 1\nreservedTaints: [dedicated]\ntenants:\n{}",
        (0..entries).map(entry).collect::<Vec<_>>().concat()
    )
}

fn load(file: &str) -> Rules {
    Rules::parse(file.as_bytes(), "rules.yaml", &RuleFlags::default()).unwrap()
}

/// The smallest pod, so that finding the tenant weighs the most.
fn call(rules: &Rules, id: &TenantId) {
    let tenant = rules.tenant(id).unwrap();
    let object = Some(Object::parse(POD.as_bytes(), "object").unwrap());
    let (catalog, allowance) = (Catalog::default(), Allowance::default());
    let related = catalog.related(&allowance);
    let request = Request { object, destination: Side::Host, current: None, related, cluster: None, explain: false };
    black_box(reconcile(&tenant, &request).unwrap().object.unwrap().to_json());
}

fn compare(name: &str, (rounds, repeats): (usize, u32), mut work: impl FnMut(), mut baseline: impl FnMut()) {
    let time = |work: &mut dyn FnMut()| {
        let start = Instant::now();
        (0..repeats).for_each(|_| work());
        start.elapsed() / repeats
    };
    let mut rounds: Vec<_> = (0..rounds).map(|_| (time(&mut work), time(&mut baseline))).collect();
    rounds.sort_by(|a, b| a.0.div_duration_f64(a.1).total_cmp(&b.0.div_duration_f64(b.1)));
    let (work, baseline) = rounds[rounds.len() / 2];
    println!("{name}: {:.2} ({work:.1?} / {baseline:.1?})", work.div_duration_f64(baseline));
}

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let text = file(FLEET);
    compare("load / parse", (31, 1), || drop(load(&text)), || drop(yaml::read(text.as_bytes())));

    let (fleet, single) = (load(&text), load(&file(1)));
    let ids: Vec<_> = (0..FLEET).map(|index| TenantId::new("blue", &format!("team-{index}")).unwrap()).collect();
    for id in &ids {
        call(&fleet, id);
    }
    let under_one_entry = || call(&single, &ids[0]);
    compare("call, one tenant calling / one entry", (301, 100), || call(&fleet, &ids[FLEET / 2]), under_one_entry);
    let mut all = ids.iter().cycle();
    compare("call, all calling in turn / one entry", (301, 100), || call(&fleet, all.next().unwrap()), under_one_entry);

    let (cold, mut unseen) = (load(&text), ids.iter());
    compare("a tenant's first call / one entry", (99, 100), || call(&cold, unseen.next().unwrap()), under_one_entry);
}
