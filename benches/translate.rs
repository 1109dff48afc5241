//! The core from bytes to bytes, beside the least that a `serde_json::Value` rewrite would cost.
#![allow(missing_docs, clippy::unwrap_used)]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use vtranslate::internals::{
    Action, Allowance, Catalog, Cluster, Node, Object, Request, Rules, Side, Tenant, TenantId, reconcile,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const NAMESPACE: &[u8] = include_bytes!("data/namespace.json");
const PODS: [(&str, &[u8]); 3] = [
    ("small", include_bytes!("data/pod-small.json")),
    ("typical", include_bytes!("data/pod-typical.json")),
    ("large", include_bytes!("data/pod-large.json")),
];

fn translate(tenant: &Tenant, pod: &[u8], current: Option<&[u8]>, expected: Action) -> Vec<u8> {
    let cluster = Cluster::parse("10.96.0.53", "10.96.0.2", None, "").unwrap();
    let objects = [Object::parse(NAMESPACE, "related[0]").unwrap()];
    let (catalog, allowance) = (Catalog::complete(&objects), Allowance::default());
    let request = Request {
        object: Some(Object::parse(pod, "object").unwrap()),
        destination: Side::Host,
        current: current.map(|json| Object::parse(json, "current").unwrap()),
        related: catalog.related(&allowance),
        cluster: Some(&cluster),
        explain: false,
    };
    let answer = reconcile(tenant, &request).unwrap();
    assert_eq!(answer.action, expected);
    answer.object.unwrap().to_json_with_capacity(pod.len())
}

fn pods(criterion: &mut Criterion) {
    let tenant = Rules::builtin().tenant(&TenantId::new("a", "team-a").unwrap()).unwrap();
    for (size, pod) in PODS {
        let mut group = criterion.benchmark_group(size);
        group.throughput(Throughput::Bytes(pod.len() as u64));
        group.bench_function("value-round-trip", |bencher| {
            bencher.iter(|| serde_json::to_vec(&serde_json::from_slice::<serde_json::Value>(black_box(pod)).unwrap()));
        });
        group.bench_function("tree-round-trip", |bencher| {
            bencher.iter(|| Node::parse(black_box(pod), "object").unwrap().to_json_with_capacity(pod.len()));
        });
        group.bench_function("create", |bencher| {
            bencher.iter(|| translate(&tenant, black_box(pod), None, Action::Create));
        });
        let copy = translate(&tenant, pod, None, Action::Create);
        group.bench_function("no-change-update", |bencher| {
            bencher.iter(|| translate(&tenant, black_box(pod), Some(&copy), Action::None));
        });
    }
}

criterion_group!(benches, pods);
criterion_main!(benches);
