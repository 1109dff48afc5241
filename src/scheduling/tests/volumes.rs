//! Claims, volumes and attach limits.

use proptest::prelude::*;

use super::*;

const ZONE: &str = "topology.kubernetes.io/zone";

fn class(name: &str, provisioner: &str, more: Value) -> Value {
    let waiting = json!({"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"});
    stored("StorageClass", name, merged(waiting, more))
}

fn local() -> Value {
    class("local", "kubernetes.io/no-provisioner", json!({}))
}

fn only_in(zones: &str) -> Value {
    json!({"allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": zones.split(' ').collect::<Value>()}]}]})
}

/// A free volume of 5Gi and the class `local`, for the nodes that have this label.
fn volume(name: &str, key: &str, value: &str, more: Value) -> Value {
    let terms = json!([{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}]);
    let spec = json!({
        "storageClassName": "local", "capacity": {"storage": "5Gi"}, "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": "disks", "volumeHandle": name}, "nodeAffinity": {"required": {"nodeSelectorTerms": terms}},
    });
    merged(stored("PersistentVolume", name, json!({"spec": spec, "status": {"phase": "Available"}})), more)
}

fn claim(name: &str, class: &str, more: Value) -> Value {
    merged(stored("PersistentVolumeClaim", name, json!({"spec": claim_spec(class, "1Gi")})), more)
}

/// A claim, and its volume of the same name in this zone.
fn bound(name: &str, zone: &str) -> Vec<Value> {
    let done = json!({"annotations": {"pv.kubernetes.io/bind-completed": "yes"}});
    vec![
        claim(name, "local", json!({"metadata": done, "spec": {"volumeName": name}})),
        volume(name, "zone", zone, json!({"spec": {"claimRef": {"namespace": "shop", "name": name}}})),
    ]
}

fn mounting(claims: &str) -> Value {
    let volume = |name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}});
    json!({"volumes": claims.split(' ').map(volume).collect::<Value>()})
}

fn scratch(claim: &Value) -> Value {
    json!({"volumes": [{"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}}]})
}

fn attaching(node: &str, driver: &str, count: i32) -> Value {
    let driver = json!({"name": driver, "allocatable": {"count": count}, "topologyKeys": ["zone"]});
    stored("CSINode", node, json!({"spec": {"drivers": [driver]}}))
}

fn host(objects: impl IntoIterator<Item = Value>) -> Vec<Value> {
    nodes("a1 a2 b1").into_iter().chain(objects).collect()
}

fn fit(object: &Value, host: &[Value]) -> u32 {
    place(object, host).replicas_that_fit
}

#[test]
fn a_bound_volume_holds_its_pod_by_node_affinity_and_says_which() {
    let placement = place(&pod(mounting("data")), &host(bound("data", "a")));
    assert_eq!(placement.feasible_nodes, ["a1", "a2"]);
    assert!(placement.rejections[0].message.contains("the claim data gets the volume data, whose nodeAffinity"));
    assert_eq!(feasible(mounting("data logs"), &host([bound("data", "a"), bound("logs", "b")].concat())), "");
}

#[test]
fn a_volumes_zone_labels_bind_only_nodes_that_have_a_zone() {
    let zoned = |name: &str| merged(node(name), json!({"metadata": {"labels": {ZONE: name}}}));
    for (key, value, expected) in [
        (ZONE, "x", "bare x"),
        (ZONE, "x__y", "bare x y"),
        (ZONE, "x__", "bare x y"),
        ("failure-domain.beta.kubernetes.io/zone", "y", "bare y"),
        ("topology.kubernetes.io/region", "x", "bare"),
    ] {
        let mut host = [bound("data", ""), vec![zoned("x"), zoned("y"), node("bare")]].concat();
        host[1] = merged(host[1].take(), json!({"metadata": {"labels": {key: value}}, "spec": {"nodeAffinity": null}}));
        assert_eq!(feasible(mounting("data"), &host), expected, "{key}={value}");
    }
}

#[test]
fn some_claims_keep_their_pod_off_every_node() {
    let unbound = "pod has unbound immediate PersistentVolumeClaims";
    for (data, reason) in [
        (claim("other", "local", json!({})), "persistentvolumeclaim \"data\" not found"),
        (claim("data", "now", json!({})), unbound),
        (claim("data", "", json!({})), unbound),
        (claim("data", "missing", json!({})), unbound),
        (claim("data", "local", json!({"spec": {"volumeName": "free"}})), unbound),
        (claim("data", "local", json!({"metadata": {"deletionTimestamp": "x"}})), "is being deleted"),
        (claim("data", "local", json!({"status": {"phase": "Lost"}})), "bound to non-existent persistentvolume \"\""),
        (bound("data", "a").remove(0), "persistentvolume \"data\" not found"),
    ] {
        let now = class("now", "disks", json!({"volumeBindingMode": "Immediate"}));
        let placement =
            place(&pod(mounting("data")), &host([local(), now, volume("free", "zone", "a", json!({})), data]));
        assert!(placement.summary.starts_with("0/3 nodes are available: p"), "{placement:?}");
        assert!(placement.summary.ends_with(&format!("{reason}.")), "{placement:?}");
    }
}

#[test]
fn a_waiting_claim_takes_only_a_free_volume_that_suits_it() {
    let with = |of_volume, of_claim| {
        feasible(
            mounting("data"),
            &host([local(), volume("v", "zone", "b", of_volume), claim("data", "local", of_claim)]),
        )
    };
    let picky = json!({"spec": {"selector": {"matchLabels": {"tier": "ssd"}}}});
    let kept = |name, uid| json!({"spec": {"claimRef": {"namespace": "shop", "name": name, "uid": uid}}});
    assert_eq!(with(json!({}), json!({})), "b1");
    assert_eq!(with(json!({"metadata": {"labels": {"tier": "ssd"}}}), picky.clone()), "b1");
    assert_eq!(with(kept("data", ""), picky.clone()), "b1");
    assert_eq!(with(json!({"spec": {"nodeAffinity": null}}), json!({})), "a1 a2 b1");
    assert_eq!(with(json!({}), picky), "");
    for unsuited in [
        json!({"spec": {"capacity": {"storage": "1G"}}}),
        json!({"spec": {"accessModes": ["ReadOnlyMany"]}}),
        json!({"spec": {"volumeMode": "Block"}}),
        json!({"spec": {"volumeAttributesClassName": "gold"}}),
        json!({"spec": {"storageClassName": "other"}}),
        json!({"metadata": {"annotations": {"volume.beta.kubernetes.io/storage-class": "other"}}}),
        json!({"metadata": {"deletionTimestamp": "x"}}),
        json!({"status": {"phase": "Released"}}),
        kept("other", ""),
        kept("data", "of-an-earlier-claim"),
    ] {
        assert_eq!(with(unsuited.clone(), json!({})), "", "{unsuited}");
    }
}

#[test]
fn two_claims_need_two_volumes_and_the_smaller_chooses_first() {
    let sized = |name, zone, size| volume(name, "zone", zone, json!({"spec": {"capacity": {"storage": size}}}));
    let big = claim("big", "local", json!({"spec": claim_spec("local", "4Gi")}));
    let volumes = [sized("v1", "a", "9Gi"), sized("v2", "a", "1Gi"), sized("v3", "b", "9Gi")];
    let host = host([local(), big, claim("small", "local", json!({}))].into_iter().chain(volumes));
    assert_eq!(feasible(mounting("big small"), &host), "a1 a2");
}

#[test]
fn a_volume_is_made_in_the_allowed_topologies_or_on_the_node_already_chosen() {
    let with =
        |more| feasible(mounting("data"), &host([class("zonal", "disks", only_in("a")), claim("data", "zonal", more)]));
    assert_eq!(with(json!({})), "a1 a2");
    assert_eq!(with(json!({"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "a2"}}})), "a2");
}

#[test]
fn replicas_use_up_the_free_volumes() {
    let volumes = [("v1", "a1"), ("v2", "a1"), ("v3", "b1")].map(|(name, on)| volume(name, HOSTNAME, on, json!({})));
    let host = host(volumes.into_iter().chain([local()]));
    let placement = place(&stateful(9, &claim_spec("local", "1Gi")), &host);
    assert_eq!((placement.feasible_nodes.join(" "), placement.replicas_that_fit), ("a1 b1".to_owned(), 3));
    assert!(
        placement.summary.ends_with("3 node(s) didn't find available persistent volumes to bind."),
        "{placement:?}"
    );
    assert_eq!(fit(&workload("Deployment", 9, scratch(&claim_spec("local", "1Gi"))), &host), 3);
    assert_eq!(fit(&workload("DaemonSet", 0, scratch(&claim_spec("local", "1Gi"))), &host), 2);
}

#[test]
fn each_ordinal_goes_where_its_old_claim_is_and_a_stuck_one_stops_an_ordered_set() {
    let old = [bound("data-web-0", "b"), bound("data-web-1", "gone"), bound("data-web-2", "a")].concat();
    let host = host(old.into_iter().chain([class("zonal", "disks", only_in("a"))]));
    let set = stateful(5, &claim_spec("zonal", "1Gi"));
    let placement = place(&set, &host);
    assert_eq!((placement.feasible_nodes.join(" "), placement.replicas_that_fit), ("b1".to_owned(), 1));
    let parallel = place(&merged(set.clone(), json!({"spec": {"podManagementPolicy": "Parallel"}})), &host);
    assert_eq!(parallel.replicas_that_fit, 4);
    assert!(parallel.summary.ends_with("3 node(s) didn't match PersistentVolume's node affinity."), "{parallel:?}");
    assert_eq!(fit(&merged(set, json!({"spec": {"ordinals": {"start": 2}}})), &host), 5);
}

#[test]
fn a_tenants_claims_are_found_under_their_host_names_or_made_from_related() {
    let on_host = |name: &str, zone| bound(&format!("{name}-x-shop-x-test"), zone).into_iter().map(of_tenant);
    let objects = on_host("data-web-0", "a").chain(on_host("data-web-1", "b"));
    let host =
        host(objects.chain([copy_of("web-0", json!({"nodeName": "a1"})), class("zonal", "disks", only_in("a"))]));
    let related = [claim("shared", "zonal", json!({}))];
    let feasible = |object, related| {
        Ask { host: &host, related, ..Ask::default() }
            .about(&object)
            .unwrap()
            .placement
            .unwrap()
            .feasible_nodes
            .join(" ")
    };
    assert_eq!(feasible(stateful(2, &claim_spec("zonal", "1Gi")), &[]), "b1", "the next ordinal is 1");
    assert_eq!(feasible(pod(scratch(&claim_spec("zonal", "1Gi"))), &[]), "a1 a2");
    assert_eq!(
        (feasible(pod(mounting("shared")), &related), feasible(pod(mounting("shared")), &[])),
        ("a1 a2".into(), String::new())
    );
}

#[test]
fn a_templates_class_is_translated_and_a_fault_is_named_where_it_was_written() {
    let host = host([class("zonal", "disks", json!({}))]);
    let ask = Ask { rules: "defaults: {sync: {storageClasses: toHost}}", host: &host, ..Ask::default() };
    let rejections = ask.about(&stateful(1, &claim_spec("zonal", "1Gi"))).unwrap().placement.unwrap().rejections;
    assert!(rejections[0].message.contains("the class vcluster-zonal-x-vc-test-x-test, which"), "{rejections:?}");
    let error = ask.about(&stateful(1, &claim_spec("zonal", "lots"))).unwrap_err();
    assert_eq!(error.field(), "object.spec.volumeClaimTemplates[0].spec.resources.requests.storage");
}

#[test]
fn a_new_claim_gets_the_newest_default_class() {
    let default = |name, zone, created| {
        let annotations = json!({"storageclass.kubernetes.io/is-default-class": "true"});
        class(
            name,
            "disks",
            merged(only_in(zone), json!({"metadata": {"annotations": annotations, "creationTimestamp": created}})),
        )
    };
    let host = host([default("x", "a", "2024-01-01T00:00:00Z"), default("y", "b", "2025-01-01T00:00:00Z")]);
    assert_eq!(feasible(scratch(&json!({})), &host), "b1");
    assert_eq!(feasible(scratch(&json!({"storageClassName": ""})), &host), "");
}

#[test]
fn a_new_claim_that_waits_for_no_pod_takes_the_best_free_volume_wherever_it_is() {
    let now = merged(local(), json!({"volumeBindingMode": "Immediate"}));
    let roomy = json!({"spec": {"capacity": {"storage": "9Gi"}}});
    let versatile = json!({"spec": {"accessModes": ["ReadWriteOnce", "ReadWriteMany"]}});
    let host = host([now, volume("v1", "zone", "a", versatile), volume("v2", "zone", "b", roomy)]);
    let placement = place(&stateful(9, &claim_spec("local", "1Gi")), &host);
    assert_eq!((placement.feasible_nodes.join(" "), placement.replicas_that_fit), ("b1".to_owned(), 2));
    assert_eq!(feasible(scratch(&merged(claim_spec("local", "1Gi"), json!({"volumeName": "v1"}))), &host), "a1 a2");
}

#[test]
fn replicas_follow_the_volume_that_the_first_has_bound() {
    let apart = workload("Deployment", 3, merged(mounting("data"), avoiding(HOSTNAME, json!({}))));
    let made = [class("zonal", "disks", json!({})), claim("data", "zonal", json!({})), attaching("a1", "disks", 9)];
    assert_eq!(fit(&apart, &host(made)), 2);
    let free = [volume("v1", HOSTNAME, "a1", json!({})), volume("v2", HOSTNAME, "a2", json!({}))];
    assert_eq!(fit(&apart, &host(free.into_iter().chain([local(), claim("data", "local", json!({}))]))), 1);
    let report = Ask { host: &host(bound("data", "a")), untranslated: true, ..Ask::default() }.about(&apart).unwrap();
    assert_eq!(codes(&report), ["volume-on-one-node"]);
}

#[test]
fn a_claim_for_one_pod_is_for_one_pod() {
    let mut objects = bound("data", "a");
    objects[0]["spec"]["accessModes"] = json!(["ReadWriteOncePod"]);
    assert_eq!(fit(&workload("Deployment", 3, mounting("data")), &host(objects.clone())), 1);
    objects.push(of_tenant(resident("a2", mounting("data"))));
    assert_eq!(feasible(mounting("data"), &host(objects.clone())), "a1 a2", "that is another namespace's claim");
    objects.push(resident("a1", mounting("data")));
    let placement = place(&pod(mounting("data")), &host(objects));
    assert_eq!((placement.feasible_nodes.len(), &*placement.rejections[0].blocking_pods[0].name), (0, "on-a1"));
}

#[test]
fn a_disk_is_shared_on_a_node_only_by_readers() {
    let with = |source: &str, disk: &Value, read_only| json!({"volumes": [{"name": "disk", source: merged(disk.clone(), json!({"readOnly": read_only}))}]});
    let ceph = |monitors| json!({"image": "i", "monitors": monitors});
    for (source, ours, theirs, for_readers) in [
        ("gcePersistentDisk", json!({"pdName": "d"}), json!({"pdName": "d"}), "a1 a2 b1"),
        ("iscsi", json!({"iqn": "q", "lun": 0}), json!({"iqn": "q", "lun": 1}), "a1 a2 b1"),
        ("rbd", ceph(["m1", "m2"]), merged(ceph(["m2", "m3"]), json!({"pool": "rbd"})), "a1 a2 b1"),
        ("awsElasticBlockStore", json!({"volumeID": "v"}), json!({"volumeID": "v"}), "a2 b1"),
    ] {
        let host = host([resident("a1", with(source, &theirs, true))]);
        assert_eq!(feasible(with(source, &ours, true), &host), for_readers, "{source}");
        assert_eq!(fit(&workload("Deployment", 9, with(source, &ours, false)), &host), 2, "{source}");
    }
}

#[test]
fn a_driver_attaches_only_so_many_and_a_volume_counts_once_on_a_node() {
    let limits = [attaching("a1", "disks", 1), attaching("a2", "disks", 2), attaching("b1", "other", 0)];
    let users = [resident("a1", mounting("old")), resident("a2", mounting("old old"))];
    let more = [class("zonal", "disks", only_in("a"))].into_iter().chain(limits).chain(users);
    let host = host([bound("old", "a"), bound("new", "a")].concat().into_iter().chain(more));
    let placement = place(&pod(mounting("new")), &host);
    assert_eq!((&*placement.feasible_nodes[0], &*placement.rejections[0].blocking_pods[0].name), ("a2", "on-a1"));
    assert_eq!(feasible(mounting("old"), &host), "a1 a2");
    assert_eq!(fit(&workload("Deployment", 50, mounting("new")), &host), 50);
    assert_eq!(fit(&stateful(50, &claim_spec("zonal", "1Gi")), &host), 1);
}

#[test]
fn built_in_disks_and_ephemeral_volumes_count_towards_their_driver() {
    let disk = |id| json!({"volumes": [{"name": "disk", "awsElasticBlockStore": {"volumeID": id}}]});
    let host = host([
        class("ebs", "kubernetes.io/aws-ebs", json!({})),
        claim("on-a2-tmp", "ebs", json!({})),
        resident("a1", disk("vol-1")),
        resident("a2", scratch(&json!({}))),
        attaching("a1", "ebs.csi.aws.com", 1),
        attaching("a2", "ebs.csi.aws.com", 1),
    ]);
    assert_eq!(feasible(disk("vol-2"), &host), "b1");
}

#[test]
fn what_the_snapshot_cannot_decide_of_a_claim_is_said_and_the_rest_is_not() {
    let undecided = |object: &Value, objects: Vec<Value>| {
        let report = Ask { host: &host(objects), untranslated: true, ..Ask::default() }.about(object).unwrap();
        assert_eq!(report.placement.unwrap().replicas_that_fit, report.replicas);
        report.not_evaluated.join(" ")
    };
    let (all, user) = ("NodeVolumeLimits VolumeBinding VolumeRestrictions VolumeZone", pod(mounting("data")));
    assert_eq!(undecided(&user, vec![local()]), all);
    assert_eq!(undecided(&user, vec![claim("data", "local", json!({}))]), all);
    assert_eq!(undecided(&user, vec![bound("data", "a").remove(0)]), all);
    assert_eq!(undecided(&user, bound("data", "a")), "NodeVolumeLimits");
    assert_eq!(undecided(&user, [bound("data", "a"), vec![attaching("a1", "disks", 1)]].concat()), "");
    let crowded =
        vec![class("zonal", "disks", json!({})), attaching("a1", "disks", 1), resident("a1", mounting("unsent"))];
    assert_eq!(undecided(&stateful(1, &claim_spec("zonal", "1Gi")), crowded), "NodeVolumeLimits");
    let now = class("now", "disks", json!({"volumeBindingMode": "Immediate"}));
    let set = stateful(2, &claim_spec("now", "1Gi"));
    assert_eq!(undecided(&set, vec![now, attaching("a1", "disks", 1)]), "VolumeBinding VolumeZone");
}

#[test]
fn billions_of_replicas_with_claims_and_thousands_of_local_volumes_stay_within_the_allowance() {
    let vast = merged(node("a"), json!({"status": {"allocatable": {"pods": "2G"}}}));
    let host = [vast, class("zonal", "disks", json!({})), attaching("a", "disks", 1_000_000_000)];
    assert_eq!(fit(&stateful(i32::MAX, &claim_spec("zonal", "1Gi")), &host), 1_000_000_000);

    let names: Vec<_> = (0..2000).map(|index| format!("n{index}")).collect();
    let own = names.iter().flat_map(|name| [node(name), volume(name, HOSTNAME, name, json!({}))]);
    let placement = place(&stateful(i32::MAX, &claim_spec("local", "1Gi")), &own.chain([local()]).collect::<Vec<_>>());
    assert_eq!((placement.replicas_that_fit, placement.is_exact), (2000, true));
}

#[test]
fn trimming_keeps_all_that_admission_and_the_volume_filters_read() {
    let unread = json!({"metadata": {"finalizers": ["unread"]}, "spec": {"x": "unread"}, "status": {"x": "unread"}});
    let metadata = json!({
        "uid": "1", "labels": {ZONE: "a"}, "deletionTimestamp": "soon", "creationTimestamp": "once",
        "annotations": {"volume.kubernetes.io/selected-node": "a", "storageclass.kubernetes.io/is-default-class": "true"},
    });
    let traits = json!({"volumeMode": "Block", "volumeAttributesClassName": "gold", "selector": {}});
    let disks = json!({
        "awsElasticBlockStore": {"volumeID": "1"}, "azureDisk": {"diskURI": "2"}, "cinder": {"volumeID": "3"},
        "gcePersistentDisk": {"pdName": "4"}, "portworxVolume": {"volumeID": "5"},
        "iscsi": {"iqn": "6"}, "rbd": {"image": "7"}, "ephemeral": {}, "persistentVolumeClaim": {"claimName": "8"},
    });
    let scopes = json!({"scopes": ["BestEffort"], "scopeSelector": {"matchExpressions": [{"scopeName": "Terminating", "operator": "Exists"}]}});
    let mut objects = bound("data", "a");
    for (source, disk) in disks.as_object().unwrap() {
        objects.push(resident(source, json!({"volumes": [{"name": "v", source: disk}]})));
        objects.push(stored("PersistentVolume", source, json!({"spec": {source: disk}})));
    }
    objects.extend([
        claim("lost", "", json!({"metadata": metadata, "spec": traits, "status": {"phase": "Lost"}})),
        volume("v1", "zone", "a", json!({"metadata": metadata, "spec": traits})),
        volume("v2", "zone", "a", json!({"status": {"phase": "Released"}})),
        class("zonal", "disks", merged(only_in("a"), json!({"metadata": metadata}))),
        attaching("a", "disks", 1),
        stored("ResourceQuota", "q1", json!({"spec": scopes, "status": {"hard": {"pods": 2}, "used": {"pods": 1}}})),
        stored("ResourceQuota", "q2", json!({"spec": {"hard": {"pods": 2}}})),
        stored("LimitRange", "l", json!({"spec": {"limits": [{"type": "Pod", "max": {"cpu": 1}}]}})),
        stored(
            "RuntimeClass",
            "r",
            json!({"overhead": {"podFixed": {"cpu": 1}}, "scheduling": {"nodeSelector": {"a": "b"}}}),
        ),
        stored("PriorityClass", "p", json!({"value": 1, "globalDefault": true, "preemptionPolicy": "Never"})),
    ]);
    let read = |json: &str| {
        let caller = Caller { is_abandoned: &|| false, allowance: &Allowance::default() };
        let snapshot = Snapshot::read(&[Source { json: json.as_bytes(), origin: "host" }], caller).unwrap();
        assert_eq!(snapshot.ignored, 0);
        format!("{snapshot:?}")
    };
    for object in objects {
        let whole = merged(object, unread.clone());
        let trimmed = trim(&(&whole).into()).unwrap().to_string();
        assert!(!trimmed.contains("unread"), "{trimmed}");
        assert_eq!(read(&trimmed), read(&whole.to_string()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default()
    })]

    /// Nodes that share no volume each take as many as the scarcest of their pods, places and volumes allows.
    #[test]
    fn the_count_is_the_sum_of_what_each_node_has(rooms in prop::collection::vec((0..9_i32, 0..9_i32, 0..4_i32, any::<bool>()), 1..5)) {
        let (mut host, mut expected) = (vec![class("local", "disks", only_in("a"))], 0);
        for (index, &(pods, places, volumes, is_served)) in rooms.iter().enumerate() {
            let name = format!("{}{index}", if is_served { "a" } else { "b" });
            host.extend([merged(node(&name), json!({"status": {"allocatable": {"pods": pods}}})), attaching(&name, "disks", places)]);
            host.extend((0..volumes).map(|each| volume(&format!("{name}-{each}"), HOSTNAME, &name, json!({}))));
            expected += pods.min(places).min(if is_served { i32::MAX } else { volumes });
        }
        prop_assert_eq!(fit(&stateful(99, &claim_spec("local", "1Gi")), &host), expected.cast_unsigned());
    }
}
