//! Copies that the last release wrote, and a rollout in which both releases answer.

use std::process::Command;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::{
    cases::{load, merged, rules_file},
    server::{Client, Server, proto::Action, request},
};

const LEDGERS: [&str; 2] = ["vtranslate/applied", "vtranslate/ledger"];

/// The last release's server and this one, under the same rules.
struct Releases {
    old: Client,
    new: Client,
    _servers: [Server; 2],
}

impl Releases {
    fn start(rules: Option<&Value>) -> Self {
        let built = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/released-binary")).output().unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let new = Server::with_rules(&rules_file(rules));
        let old = Server::spawn(
            Command::new(String::from_utf8(built.stdout).unwrap().trim())
                .args(["serve", "--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0", "--rules"])
                .arg(new.rules_path()),
        );
        Self { old: old.client_for("team-a", "a"), new: new.client_for("team-a", "a"), _servers: [old, new] }
    }
}

fn stored(copy: &Value, host_edit: &Value) -> Value {
    merged(&merged(copy, &json!({"metadata": {"uid": "host-uid", "resourceVersion": "5"}})), host_edit)
}

fn without_ledgers(copy: &Value) -> Value {
    merged(copy, &json!({"metadata": {"annotations": {LEDGERS[0]: null, LEDGERS[1]: null}}}))
}

/// Syncs once, which must be enough.
fn sync(client: &Client, object: &Value, related: &[Value], copy: &Value) -> Value {
    let ask = |copy| client.translate(request(object).related(related).current(copy)).unwrap();
    let synced = ask(copy).object;
    assert_eq!(ask(&synced).action, Action::None, "{object}");
    synced
}

#[test]
fn every_cases_copy_comes_through_with_only_its_ledger_changed() {
    let mut releases = std::collections::HashMap::new();
    let of_the_host = json!({"metadata": {"labels": {"host": "1"}, "annotations": {"host": "1"}}});
    let mut migrated = 0;
    for case in ["kinds", "pods", "pod_updates", "metadata", "resources"].into_iter().flat_map(load) {
        let Releases { old, new, .. } =
            releases.entry(rules_file(case.rules.as_ref())).or_insert_with(|| Releases::start(case.rules.as_ref()));
        let object = merged(&case.object, &json!({"metadata": {"resourceVersion": "1"}}));
        let made = [old, new].map(|client| client.translate(request(&object).related(&case.related)));
        let [Ok(made), Ok(now)] = made else { continue };
        // A copy that this release makes differently is meant to change.
        let is_same = ["metadata", "spec"]
            .iter()
            .all(|part| without_ledgers(&made.object)[part] == without_ledgers(&now.object)[part]);
        if made.action == Action::Create && (is_same || object["kind"] == "Pod") {
            let Releases { new, .. } = &releases[&rules_file(case.rules.as_ref())];
            let copy = stored(&made.object, &of_the_host);
            let after = sync(new, &object, &case.related, &copy);
            assert_eq!(without_ledgers(&after), without_ledgers(&copy), "{}", case.name);
            assert!(after["metadata"]["annotations"][LEDGERS[1]].is_string());
            migrated += 1;
        }
    }
    assert!(migrated > 50, "{migrated}");
}

/// The keys `az0` to `az7` share their places in the first format. Each side gets some of them, as labels and as annotations.
fn colliding_keys(random: &mut Rng) -> [Value; 2] {
    let mut sides = [(); 2].map(|()| json!({"labels": {}, "annotations": {}}));
    let crowding = random.usize(2..8);
    for (part, number) in
        ["labels", "annotations"].into_iter().flat_map(|part| (0..8).map(move |number| (part, number)))
    {
        if let Some(side) = sides.get_mut(random.usize(..crowding)) {
            side[part][format!("az{number}")] = json!(random.choice(["x", "y"]).unwrap());
        }
    }
    sides.map(|metadata| json!({"metadata": metadata}))
}

fn short_keys(object: &Value) -> Value {
    let short = |part: &str| {
        let all = object["metadata"][part].as_object().into_iter().flatten();
        all.filter(|(key, _)| key.len() == 3).map(|(key, value)| (key.clone(), value.clone())).collect::<Map<_, _>>()
    };
    json!({"metadata": {"labels": short("labels"), "annotations": short("annotations")}})
}

#[test]
fn colliding_keys_keep_their_owners() {
    let (Releases { old, new, _servers }, mut random) = (Releases::start(None), Rng::with_seed(1));
    let secret = |keys: &Value, version: &str, password: &str| {
        let metadata = json!({"name": "login", "uid": "virtual-uid", "resourceVersion": version});
        merged(
            &json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"password": password}}),
            keys,
        )
    };
    let mut harmed_by_the_old = 0;
    for _ in 0..120 {
        let [tenants, hosts] = colliding_keys(&mut random);
        let (first, both) = (secret(&tenants, "1", "b2xk"), merged(&tenants, &hosts));
        let copy = stored(&old.create(&first).unwrap().object, &hosts);
        harmed_by_the_old += usize::from(!old.update(&first, &copy).is_ok_and(|it| short_keys(&it.object) == both));

        let rotated = sync(&new, &secret(&tenants, "2", "bmV3"), &[], &copy);
        assert_eq!((&short_keys(&rotated), &rotated["data"]["password"]), (&both, &json!("bmV3")), "{tenants} {hosts}");
        let emptied = sync(&new, &secret(&json!({}), "3", "bmV3"), &[], &rotated);
        assert_eq!(short_keys(&emptied), hosts, "{tenants} {hosts}");

        // Edits that the first call of the new release meets. A key that the tenant removes just then may stay.
        let [mut own, _] = colliding_keys(&mut random);
        for part in ["labels", "annotations"] {
            own["metadata"][part].as_object_mut().unwrap().retain(|key, value| {
                // A change to the very value of a colliding key cannot be told from an edit of the host's.
                if tenants["metadata"][part].get(key).is_some_and(|before| before != value) {
                    *value = json!("z");
                }
                hosts["metadata"][part][key].is_null()
            });
        }
        let later = merged(&own, &hosts);
        let edited = short_keys(&sync(&new, &secret(&own, "2", "b2xk"), &[], &copy));
        assert_eq!(merged(&edited, &later), edited, "{tenants} {hosts} {later}");
    }
    assert!(harmed_by_the_old > 40, "{harmed_by_the_old}");
}

#[test]
fn a_secret_loses_what_gave_its_data_away_and_keeps_the_hosts_edit() {
    const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
    let Releases { old, new, _servers } = Releases::start(None);
    let [one, other] = ["MTIzNDU2", "NjU0MzIx"].map(|password| {
        let metadata = json!({"name": "login", "resourceVersion": "1", "annotations": {LAST_APPLIED: password}});
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"password": password}});
        let copy = stored(&old.create(&secret).unwrap().object, &json!({"data": {"ca.crt": "aG9zdA=="}}));
        let after = sync(&new, &secret, &[], &copy);
        assert_eq!(after["data"], copy["data"]);
        [copy["metadata"].clone(), after["metadata"].clone()]
    });
    assert_ne!(one[0], other[0]);
    assert_eq!(one[1], other[1]);
}

#[test]
fn choices_that_the_last_release_ignores_do_not_make_the_two_take_turns() {
    let Releases { old, new, _servers } = Releases::start(None);
    for (kind, spec) in [
        ("Service", json!({"clusterIP": "10.96.0.9", "ipFamilyPolicy": "PreferDualStack"})),
        ("PersistentVolume", json!({"claimRef": {"namespace": "shop", "name": "data"}})),
    ] {
        let object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "one"}, "spec": spec});
        let copy = stored(&new.create(&object).unwrap().object, &json!({}));
        assert_eq!(copy["spec"].as_object().unwrap().len(), spec.as_object().unwrap().len());
        let answer = old.update(&object, &copy).unwrap();
        assert_eq!((answer.action, answer.findings.len()), (Action::None, 0), "{kind}");
    }
}

#[test]
fn whichever_release_answers_a_pod_keeps_what_the_host_did_to_it() {
    let Releases { old, new, _servers } = Releases::start(None);
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "web", "uid": "virtual-uid", "labels": {"app": "web"}, "annotations": {"note": "tenant"}},
        "spec": {"containers": [{"name": "app", "image": "app:1"}], "schedulingGates": [{"name": "tenant"}]},
    });
    let of_the_host = json!({
        "metadata": {"labels": {"queue": "a"}, "annotations": {"note": "host", "injected": "true"}},
        "spec": {
            "containers": [{"name": "app", "image": "mirror/app:1", "resources": {"requests": {"cpu": "1"}}}],
            "schedulingGates": [{"name": "tenant"}, {"name": "host"}],
        },
    });
    let edits = [
        json!({}),
        json!({"metadata": {"labels": {"step": "1"}}}),
        json!({"spec": {"schedulingGates": null}}),
        json!({"metadata": {"labels": {"step": null}}}),
    ];
    for turns in 0..1 << (edits.len() + 1) {
        let release = |turn: usize| if turns >> turn & 1 == 0 { &old } else { &new };
        let mut pod = pod.clone();
        let mut copy = stored(&release(edits.len()).create(&pod).unwrap().object, &of_the_host);
        let containers = copy["spec"]["containers"].clone();
        for (turn, edit) in edits.iter().enumerate() {
            pod = merged(&pod, edit);
            copy = sync(release(turn), &pod, &[], &copy);
            let gates = copy["spec"]["schedulingGates"].as_array().unwrap();
            assert_eq!((gates.len(), gates.last()), (if turn < 2 { 2 } else { 1 }, Some(&json!({"name": "host"}))));
            assert_eq!(copy["spec"]["containers"], containers);
            assert_eq!(merged(&copy, &json!({"metadata": of_the_host["metadata"]})), copy);
            assert_eq!(copy["metadata"]["labels"]["step"], pod["metadata"]["labels"]["step"]);
        }
        let settled = sync(&new, &pod, &[], &copy);
        assert_eq!(old.update(&pod, &settled).unwrap().action, Action::None, "the two would take turns at writing");
    }
}

#[test]
fn what_the_last_release_did_not_record_is_no_reason_to_resize() {
    let Releases { old, new, _servers } = Releases::start(None);
    let sized = |cpu: &str, policy: &str| {
        let container = json!({"name": "app", "resizePolicy": [{"resourceName": "cpu", "restartPolicy": policy}]});
        json!({"spec": {"containers": [container], "resources": {"limits": {"cpu": cpu}}}})
    };
    let identity = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "uid": "virtual-uid"}});
    let mut pod = merged(&identity, &sized("1", "NotRequired"));
    let mut copy = stored(&old.create(&pod).unwrap().object, &sized("2", "RestartContainer"));
    for turn in 0..2 {
        pod["metadata"]["labels"] = json!({"turn": turn.to_string()});
        let answer = new.update(&pod, &sync(&old, &pod, &[], &copy)).unwrap();
        assert_eq!((&answer.object["spec"], answer.finding_codes()), (&copy["spec"], vec![]));
        copy = answer.object;
        assert_eq!(old.update(&pod, &copy).unwrap().action, Action::None, "the two would take turns at writing");
    }
    let resized = sync(&new, &merged(&pod, &sized("3", "NotRequired")), &[], &copy);
    assert_eq!(resized["spec"], merged(&copy, &sized("3", "RestartContainer"))["spec"]);
}

#[test]
fn data_that_is_revoked_while_the_old_release_answers_goes_with_the_next_answer() {
    let Releases { old, new, _servers } = Releases::start(None);
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login", "resourceVersion": "1"}, "data": {"key": "b2xk"}});
    let revoked = merged(&secret, &json!({"metadata": {"resourceVersion": "2", "labels": {"a": "b"}}, "data": null}));
    let copy = sync(&old, &revoked, &[], &stored(&new.create(&secret).unwrap().object, &json!({})));
    assert_eq!(sync(&new, &revoked, &[], &copy)["data"], Value::Null);
}
