use proptest::prelude::*;

use super::*;

fn fit(replicas: i32, spec: Value, host: &[Value]) -> u32 {
    let placement = place(&workload("Deployment", replicas, spec), host);
    assert!(placement.is_exact);
    placement.replicas_that_fit
}

fn with_room(name: &str, pods: u32) -> Value {
    merged(node(name), json!({"status": {"allocatable": {"pods": pods}}}))
}

/// A host pod of this tenant's Deployment.
fn replica(node: &str, spec: Value) -> Value {
    let labels = json!({"vcluster.loft.sh/managed-by": "test", "vcluster.loft.sh/namespace": "shop", "pod-template-hash": "5d8f"});
    merged(resident(node, spec), json!({"metadata": {"namespace": "vc-test", "labels": labels}}))
}

#[test]
fn each_replica_takes_room_from_the_next() {
    let host = nodes("a1 a2 a3 b1");
    for (spec, wanted) in [
        (json!({}), 440),
        (cpu("1500m"), 8),
        (json!({"containers": [{"ports": [{"hostPort": 80}]}]}), 4),
        (avoiding(HOSTNAME, json!({})), 4),
        (avoiding("zone", json!({})), 2),
        (avoiding("rack", json!({})), 440),
        (merged(seeking("zone", json!({})), cpu("4")), 3),
        (spreading("zone", json!({})), 221),
        (spreading("zone", json!({"maxSkew": 2, "minDomains": 3})), 4),
        (merged(spreading("zone", json!({})), avoiding(HOSTNAME, json!({}))), 3),
    ] {
        assert_eq!(fit(i32::MAX, spec.clone(), &host), wanted, "{spec}");
        assert_eq!(fit(2, spec, &host), 2);
    }
}

#[test]
fn billions_of_replicas_are_counted_without_placing_each() {
    let host = [with_room("a1", 300_000_000), with_room("a2", 500_000_001), with_room("b1", 600_000_000)];
    assert_eq!(fit(i32::MAX, json!({}), &host), 1_400_000_001);
    assert_eq!(fit(1_000_000_007, json!({}), &host), 1_000_000_007);
    assert_eq!(fit(i32::MAX, spreading("zone", json!({})), &host), 1_200_000_001);
    assert_eq!(fit(i32::MAX, spreading(HOSTNAME, json!({"maxSkew": 100_000_000})), &host), 1_100_000_000);
}

#[test]
fn the_summary_says_what_stops_the_rest() {
    assert_eq!(
        place(&workload("StatefulSet", 5, avoiding(HOSTNAME, json!({}))), &nodes("a b c")).summary,
        "3/3 nodes are available. 3 of 5 replicas fit. \
         For the rest, 0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules."
    );
}

#[test]
fn a_new_revision_does_not_avoid_the_pods_of_an_old_one() {
    let old = merged(resident("a", json!({})), json!({"metadata": {"labels": {"pod-template-hash": "5d8f"}}}));
    let host = [node("a"), node("b"), old];
    assert_eq!(fit(9, avoiding(HOSTNAME, json!({})), &host), 1);
    assert_eq!(fit(9, avoiding(HOSTNAME, json!({"matchLabelKeys": ["pod-template-hash"]})), &host), 2);
}

#[test]
fn the_tenants_running_replicas_count_and_lend_their_revision() {
    let leaving = merged(replica("b", json!({})), json!({"metadata": {"deletionTimestamp": "soon"}}));
    let foreign =
        merged(replica("c", json!({})), json!({"metadata": {"labels": {"vcluster.loft.sh/namespace": "blog"}}}));
    let host = [nodes("a b c"), vec![replica("a", json!({})), leaving, foreign]].concat();
    let fit = |replicas| {
        let object =
            workload("Deployment", replicas, avoiding(HOSTNAME, json!({"matchLabelKeys": ["pod-template-hash"]})));
        Ask { host: &host, ..Ask::default() }.about(&object).unwrap().placement.unwrap().replicas_that_fit
    };
    assert_eq!([0, 1, 9].map(fit), [0, 1, 2]);
}

#[test]
fn a_tenants_namespace_selector_reads_its_virtual_namespace() {
    let shop =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"env": "prod"}}});
    for (labels, related, wanted, findings) in [
        (json!({"env": "prod"}), vec![shop.clone()], 2, vec![]),
        (json!({"env": "test"}), vec![shop.clone()], 9, vec![]),
        (json!({"kubernetes.io/metadata.name": "shop"}), vec![shop], 2, vec![]),
        (json!({"env": "prod"}), vec![], 9, vec!["missing-context"]),
    ] {
        let object =
            workload("Deployment", 9, avoiding(HOSTNAME, json!({"namespaceSelector": {"matchLabels": labels}})));
        let report = Ask { host: &nodes("a b"), related: &related, ..Ask::default() }.about(&object).unwrap();
        assert_eq!(report.placement.unwrap().replicas_that_fit, wanted, "{labels}");
        assert_eq!(report.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), findings);
    }
}

#[test]
fn a_stateful_sets_pods_need_room_for_the_init_container_that_translation_adds() {
    let host = [merged(node("a"), json!({"status": {"allocatable": {"cpu": "90m"}}}))];
    let object = merged(workload("StatefulSet", 9, cpu("10m")), json!({"spec": {"serviceName": "web"}}));
    assert_eq!(Ask { host: &host, ..Ask::default() }.about(&object).unwrap().placement.unwrap().replicas_that_fit, 3);
}

#[test]
fn a_daemon_set_is_counted_on_the_nodes_that_it_targets() {
    let host = [
        nodes("a1 a2 a3 b1"),
        vec![
            merged(node("a4"), json!({"spec": {"unschedulable": true}})),
            merged(node("a5"), json!({"spec": {"taints": [{"key": "k", "effect": "NoSchedule"}]}})),
            resident("a1", cpu("4")),
            replica("a2", cpu("3")),
        ],
    ]
    .concat();
    let object = workload("DaemonSet", 0, merged(cpu("3"), json!({"nodeSelector": {"zone": "a"}})));
    let placement = Ask { host: &host, ..Ask::default() }.about(&object).unwrap().placement.unwrap();
    assert_eq!((placement.replicas, placement.replicas_that_fit), (4, 3));
    assert!(placement.summary.ends_with("For the rest, 0/1 nodes are available: 1 Insufficient cpu."), "{placement:?}");
}

#[test]
fn a_job_runs_as_many_pods_as_its_parallelism_and_completions_allow() {
    let by_job = json!({"labelSelector": {"matchLabels": {"app": "web", "job-name": "web"}}});
    let job = |more| {
        merged(workload("Job", 0, avoiding(HOSTNAME, by_job.clone())), merged(json!({"apiVersion": "batch/v1"}), more))
    };
    let counts = |object| {
        let placement = place(&object, &nodes("a b c"));
        (placement.replicas, placement.replicas_that_fit)
    };
    assert_eq!(counts(job(json!({}))), (1, 1));
    assert_eq!(counts(job(json!({"spec": {"parallelism": 5}}))), (5, 3));
    assert_eq!(counts(job(json!({"spec": {"parallelism": 5, "completions": 6}, "status": {"succeeded": 4}}))), (2, 2));
    let template = job(json!({"spec": {"parallelism": 2}}));
    assert_eq!(counts(json!({"apiVersion": "batch/v1", "kind": "CronJob", "spec": {"jobTemplate": template}})), (2, 2));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default()
    })]

    /// Under one spread constraint the count is the same in any order, so binding pods one by one must give it too.
    #[test]
    fn counting_agrees_with_binding_one_pod_after_another(
        rooms in prop::collection::vec(("[abc]", 0..9_u32), 1..6),
        key in prop::sample::select(vec![HOSTNAME, "zone"]),
        (max_skew, min_domains) in (1..5, 1..4),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 41),
    ) {
        let spec = spreading(key, json!({"maxSkew": max_skew, "minDomains": min_domains}));
        let mut host: Vec<_> = rooms.iter().zip(0..).map(|((zone, room), n)| with_room(&format!("{zone}{n}"), *room)).collect();
        let predicted = fit(i32::MAX, spec.clone(), &host);
        for (bound, pick) in (0..).zip(picks) {
            let open = place(&pod(spec.clone()), &host).feasible_nodes;
            prop_assert_eq!(open.is_empty(), bound == predicted);
            if open.is_empty() {
                break;
            }
            host.push(merged(resident(pick.get::<String>(&open), spec.clone()), json!({"metadata": {"name": format!("p{bound}")}})));
        }
    }
}
