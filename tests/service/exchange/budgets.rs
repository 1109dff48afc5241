//! A budget's exchange has one size for any number of pods, and the host's number falls last.

use prost::Message;

use super::*;

fn pods(count: usize, patch: &Value) -> Vec<Value> {
    let owner =
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web", "uid": "uid-web", "controller": true});
    let rest = json!({"metadata": {"ownerReferences": [owner]}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    (0..count).map(|index| merged(&object("v1", "Pod", &format!("web-{index}"), &rest), patch)).collect()
}

/// A scale, the virtual pods that stay, and the host's pods that do.
fn world(replicas: usize, own: usize, on_host: usize) -> World {
    let set = object("apps/v1", "StatefulSet", "web", &json!({"spec": {"replicas": replicas}}));
    let copy = json!({"metadata": {"namespace": "vc-test", "ownerReferences": null}});
    let going = merged(&copy, &json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}));
    let of_an_operator = json!({"metadata": {"namespace": "vc-test"}});
    World {
        own: [pods(own, &json!({})), vec![set]].concat(),
        host: [pods(on_host, &copy), pods(2, &going), pods(2, &of_an_operator)].concat(),
    }
}

fn budget(bound: &Value) -> Value {
    object(
        "policy/v1",
        "PodDisruptionBudget",
        "web",
        &json!({"spec": merged(&json!({"selector": {"matchLabels": {"app": "web"}}}), bound)}),
    )
}

#[test]
fn a_thousand_pods_take_the_bytes_of_ten() {
    let (server, budget) = (Server::start(), budget(&json!({"maxUnavailable": 1})));
    let [ten, thousand] = [10, 1000].map(|count| {
        let (answer, request) = world(count, count, 0).exchange(&server.client(), ask(&budget, [Some(&budget), None]));
        assert_eq!(body(&answer, 0)["spec"]["minAvailable"], count - 1);
        let fresh = answer.look_ups.iter().filter(|look_up| look_up.fresh);
        assert_eq!(fresh.map(|it| &*it.objects.as_ref().unwrap().kind).collect::<Vec<_>>(), ["StatefulSet"]);
        request.encoded_len()
    });
    // Two more digits of the scale, and a second byte for the count.
    assert_eq!(thousand, ten + 3);
}

#[test]
fn the_hosts_number_falls_only_once_the_surplus_pods_are_terminating() {
    let server = Server::start();
    let (by_scale, of_seven, of_two) = (
        budget(&json!({"maxUnavailable": 1})),
        budget(&json!({"minAvailable": 7})),
        budget(&json!({"minAvailable": 2})),
    );
    for (before, after, (replicas, own, on_host), wanted) in [
        (&by_scale, &by_scale, (3, 8, 8), None),
        (&by_scale, &by_scale, (3, 8, 3), None),
        (&by_scale, &by_scale, (3, 3, 4), None),
        (&by_scale, &by_scale, (3, 3, 3), Some(2)),
        (&by_scale, &by_scale, (12, 8, 8), Some(11)),
        (&of_seven, &of_two, (3, 3, 8), None),
        (&of_seven, &of_two, (8, 8, 8), Some(2)),
    ] {
        let copy = stored(&body(&world(8, 8, 8).sync(&server.client(), ask(before, [Some(before), None])), 0));
        let answer = world(replicas, own, on_host).sync(&server.client(), ask(after, [Some(after), Some(&copy)]));
        let written = answer.writes.first().map(|_| body(&answer, 0)["spec"]["minAvailable"].as_i64().unwrap());
        assert_eq!(
            (written, answer.action() == Action::Wait),
            (wanted, wanted.is_none()),
            "{replicas} {own} {on_host}"
        );
    }
}

#[test]
fn the_pods_of_a_scale_that_the_syncer_never_saw_are_covered() {
    let (server, budget) = (Server::start(), budget(&json!({"maxUnavailable": 1})));
    let copy = stored(&body(&world(2, 2, 2).sync(&server.client(), ask(&budget, [Some(&budget), None])), 0));
    // The scale may also have come back to the one that the host's number is for.
    for (replicas, copy) in [(3, Some(&copy)), (3, None), (2, Some(&copy))] {
        let answer = world(replicas, 10, 2).sync(&server.client(), ask(&budget, [Some(&budget), copy]));
        assert_eq!(body(&answer, 0)["spec"]["minAvailable"], 9);
    }
}

#[test]
fn the_extra_pod_of_a_stuck_rollout_holds_nothing_up() {
    let (server, budget) = (Server::start(), budget(&json!({"maxUnavailable": 1})));
    let copy = stored(&body(&world(8, 8, 8).sync(&server.client(), ask(&budget, [Some(&budget), None])), 0));
    let mut stuck = world(3, 3, 3);
    stuck.own.extend(pods(1, &json!({"metadata": {"ownerReferences": [{"uid": "next"}]}})));
    stuck.host.extend(pods(1, &json!({"metadata": {"namespace": "vc-test", "ownerReferences": null}, "status": null})));
    assert_eq!(
        body(&stuck.sync(&server.client(), ask(&budget, [Some(&budget), Some(&copy)])), 0)["spec"]["minAvailable"],
        2
    );
}

#[test]
fn one_that_cannot_be_counted_blocks() {
    let budget = budget(&json!({"maxUnavailable": 1}));
    let request = SyncObjectRequest { look_up_failure: "forbidden".into(), ..ask(&budget, [Some(&budget), None]) };
    let answer = World::default().sync(&Server::start().client(), request);
    assert_eq!(
        (&body(&answer, 0)["spec"]["minAvailable"], &*answer.findings[0].code),
        (&json!(i32::MAX), "budget-uncomputable")
    );
}
