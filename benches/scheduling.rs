//! `CheckScheduling` on a made-up host: `cargo bench --features unstable-internals --bench scheduling`.
//!
//! The cases take turns and each keeps its fastest run, so that the ratios hold on a busy machine.
#![allow(missing_docs, clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, clippy::cast_precision_loss)]

#[path = "../tests/support/server.rs"]
#[allow(dead_code)]
mod server;

use std::{hint::black_box, time::Instant};

use bytes::Bytes;
use prost::Message;
use serde_json::{Value, json};
use server::{Server, proto, raw_object, to_object};
use vtranslate::internals::{Rules, TenantId, api};

/// As in the server.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 60;
const HOSTNAME: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

fn node(index: usize) -> Value {
    let name = format!("node-{index:04}.eu-west-1.compute.internal");
    let labels = json!({
        HOSTNAME: name, ZONE: format!("eu-west-1{}", ["a", "b", "c"][index % 3]), "kubernetes.io/arch": "amd64",
        "kubernetes.io/os": "linux", "node.kubernetes.io/instance-type": "m7i.4xlarge",
    });
    let size = json!({"cpu": "15890m", "ephemeral-storage": "95551679124", "memory": "62128572Ki", "pods": "110"});
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels},
        "status": {"allocatable": size, "capacity": size},
    })
}

fn anti_affinity(app: &str) -> Value {
    let term = json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": HOSTNAME});
    json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}})
}

fn pod(index: usize, nodes: usize) -> Value {
    let app = format!("app-{}", index / 10);
    let requests = json!({"cpu": format!("{}m", 100 + index % 7 * 50), "memory": "256Mi"});
    let resources = json!({"limits": {"memory": "512Mi"}, "requests": requests});
    let conditions = ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map(|name| json!({"type": name}));
    let mut pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "name": format!("{app}-7c5ddbdf54-{index:05}"), "namespace": "vc-test",
            "uid": format!("{index:08x}-0000-4000-8000-000000000000"),
            "labels": {"app": app, "pod-template-hash": "7c5ddbdf54", "tier": "backend"},
        },
        "spec": {
            "nodeName": node(index % nodes)["metadata"]["name"],
            "containers": [{"name": "app", "ports": [{"containerPort": 8080, "protocol": "TCP"}], "resources": resources}],
        },
        "status": {
            "phase": "Running", "conditions": conditions,
            "containerStatuses": [{"name": "app", "allocatedResources": requests, "resources": resources}],
        },
    });
    if (index / 10).is_multiple_of(5) {
        pod["spec"]["affinity"] = anti_affinity(&app);
    }
    pod
}

/// A List of `nodes` nodes with ten pods each, trimmed to the fields that are read.
fn host(nodes: usize) -> Bytes {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "vc-test"}});
    let items: Vec<_> =
        (0..nodes).map(node).chain((0..nodes * 10).map(|index| pod(index, nodes))).chain([namespace]).collect();
    json!({"apiVersion": "v1", "items": items, "kind": "List"}).to_string().into()
}

/// A Deployment that spreads over zones and avoids another app's nodes; 47 to 100 of its pods fit on a node.
fn request(host: &Bytes, replicas: i32) -> proto::CheckSchedulingRequest {
    let selector = json!({"matchLabels": {"app": "app-0"}});
    let spec = json!({
        "containers": [{"name": "web", "image": "web:1", "resources": {"requests": {"cpu": "150m", "memory": "256Mi"}}}],
        "affinity": anti_affinity("cache"),
        "topologySpreadConstraints": [
            {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector},
        ],
    });
    let object = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"replicas": replicas, "selector": selector, "template": {"metadata": {"labels": {"app": "app-0"}}, "spec": spec}},
    });
    proto::CheckSchedulingRequest {
        object: Some(to_object(&object)),
        host: vec![raw_object(host.clone())],
        ..Default::default()
    }
}

/// From the request's bytes to the response's. Returns how many replicas fit.
fn whole_call(request: &Bytes) -> i32 {
    thread_local!(static RULES: Rules = Rules::builtin());
    let tenant = RULES.with(|rules| rules.tenant(&TenantId::new("test", "vc-test").unwrap())).unwrap();
    let response = <api::proto::CheckSchedulingRequest as api::Rpc>::ANSWER(
        &tenant,
        Message::decode(request.clone()).unwrap(),
        &api::Call::default(),
    )
    .unwrap();
    black_box(response.encode_to_vec());
    response.replicas_that_fit.unwrap()
}

/// How far one call raises a real server's resident memory, in bytes. `None` without Linux's /proc.
fn peak_memory(small: proto::CheckSchedulingRequest, request: proto::CheckSchedulingRequest) -> Option<usize> {
    let server = Server::start();
    let bytes = |field: &str| {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).ok()?;
        let kilobytes = status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().next()?;
        Some(kilobytes.parse::<usize>().ok()? * 1024)
    };
    let call = |request| server.client().call(async |mut stub| stub.check_scheduling(request).await).unwrap();
    // The first call pages in code and starts threads, which is no cost of the request.
    call(small);
    let before = bytes("VmRSS:")?;
    call(request);
    Some(bytes("VmHWM:")? - before)
}

fn main() {
    let (big, small) = (host(1000), host(100));
    let encoded = |host, replicas| Bytes::from(request(host, replicas).encode_to_vec());
    let full = whole_call(&encoded(&big, i32::MAX));
    let requests =
        [encoded(&big, 1), encoded(&big, 100), encoded(&big, full), encoded(&big, i32::MAX), encoded(&small, 1)];

    let (mut parse, mut calls) = (f64::MAX, [f64::MAX; 5]);
    for _ in 0..RUNS {
        let start = Instant::now();
        let value: Value = black_box(serde_json::from_slice(&big).unwrap());
        parse = parse.min(start.elapsed().as_secs_f64() * 1e3);
        drop(value);
        for (fastest, request) in calls.iter_mut().zip(&requests) {
            let start = Instant::now();
            black_box(whole_call(request));
            *fastest = fastest.min(start.elapsed().as_secs_f64() * 1e3);
        }
    }

    let [one, hundred, filling, most, tenth] = calls;
    println!("1,000 nodes and 10,000 pods in {:.1} MB; {full} replicas fill them", big.len() as f64 / 1e6);
    for (what, time, base) in [
        ("one replica / parsing into a serde_json::Value", one, parse),
        ("100 replicas / one", hundred, one),
        ("2147483647 replicas / those that fill the host", most, filling),
        ("one replica / the same on a tenth of the host", one, tenth),
    ] {
        println!("{what:<50}{time:>7.1} ms /{base:>7.1} ms = {:.2}", time / base);
    }
    if let Some(peak) = peak_memory(request(&host(1), 1), request(&big, 100)) {
        let (peak, size) = (peak as f64 / 1e6, requests[1].len() as f64 / 1e6);
        println!("{:<50}{peak:>7.1} MB /{size:>7.1} MB = {:.2}", "a server's peak memory / the request", peak / size);
    }
}
