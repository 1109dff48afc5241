//! `a-x-b` in `c` and `a` in `b-x-c` have one host name, and neither reaches the other's object, whoever comes first.

use serde_json::{Value, json};

use super::{
    ask,
    made_on_host::{certificate, pair},
    stored::{NOTHING, Pair, at, namespace, secret, with_metadata},
};
use crate::support::server::{
    proto::{
        AmendCopyRequest,
        Side::{Host, Virtual},
        SyncObjectRequest,
    },
    to_object,
};

const REFUSED: &str = "REFERENCE_NOT_PERMITTED";

/// A namespace, and what it calls the shared name.
#[derive(Clone, Copy)]
struct Reader(&'static str, &'static str);

const BOTH_WAYS: [[Reader; 2]; 2] =
    [[Reader("b-x-c", "a"), Reader("c", "a-x-b")], [Reader("c", "a-x-b"), Reader("b-x-c", "a")]];

impl Reader {
    fn place(self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }

    fn secret(self) -> Value {
        secret(&self.place(self.1), "b25l")
    }

    fn maker(self) -> Value {
        certificate(&self.place("ring"), self.1)
    }

    fn pod(self) -> Value {
        let volumes = json!([{"name": "loot", "secret": {"secretName": self.1, "optional": true}}]);
        at("v1", "Pod", &self.place("app"), &json!({"spec": {"containers": [], "volumes": volumes}}))
    }

    fn export(self) -> Value {
        at("example.com/v1", "Export", &self.place("out"), &json!({"source": self.1}))
    }

    /// Creates the namespace and an object in it, and tells why that does not reach the host.
    fn create(self, pair: &mut Pair, object: &Value) -> String {
        pair.put(Virtual, &namespace(self.0));
        pair.put(Virtual, object);
        let synced = pair.sync_for_a_pod(object);
        assert_eq!(synced.writes.is_empty(), !synced.refusal().is_empty(), "{object}");
        synced.refusal().to_owned()
    }
}

fn original() -> Value {
    secret("team-a/a-x-b-x-c-x-dev", "b25l")
}

#[test]
fn whatever_brings_the_name_first_keeps_the_other_namespace_out() {
    let uses = [Reader::secret, Reader::maker, Reader::pod, Reader::export];
    let mut pair = pair();
    for [first, second] in BOTH_WAYS {
        for (earlier, later) in uses.into_iter().flat_map(|earlier| uses.map(|later| (earlier(first), later(second)))) {
            (pair.world.own, pair.world.host) = (Vec::new(), Vec::new());
            assert_eq!(first.create(&mut pair, &earlier), "");
            let are_both_copies = earlier["kind"] == "Secret" && later["kind"] == "Secret";
            assert_eq!(second.create(&mut pair, &later), if are_both_copies { "NOT_OURS" } else { REFUSED });

            pair.edit(Virtual, &earlier, &json!({"metadata": {"labels": {"still": "synced"}}}));
            assert_eq!(pair.sync(&earlier).writes.len(), 1, "{earlier} after {later}");
            pair.remove(Virtual, &earlier);
            pair.sync(&earlier);
            assert_eq!(second.create(&mut pair, &later), "", "{later} once {earlier} is gone");
        }
    }
}

#[test]
fn a_pod_that_has_outlived_its_own_secret_still_has_the_name() {
    for [victim, thief] in BOTH_WAYS {
        let mut pair = pair();
        pair.put(Virtual, &namespace(victim.0));
        assert_eq!([thief.create(&mut pair, &thief.secret()), thief.create(&mut pair, &thief.pod())], ["", ""]);
        pair.remove(Virtual, &thief.secret());
        assert_eq!(pair.sync(&thief.secret()).writes, ["Host Delete Secret"]);
        assert_eq!(victim.create(&mut pair, &victim.maker()), REFUSED);
    }
}

#[test]
fn a_write_that_is_under_way_counts_and_so_does_a_copy_that_a_refusal_has_left() {
    for [victim, thief] in BOTH_WAYS {
        let mut pair = pair();
        pair.world.own.extend([namespace(thief.0), thief.export()]);
        assert_eq!(victim.create(&mut pair, &victim.maker()), REFUSED);

        pair.remove(Virtual, &victim.maker());
        assert_eq!(thief.create(&mut pair, &thief.export()), "");
        pair.edit(Virtual, &thief.export(), &json!({"source": "harmless", "stuck": true}));
        assert_eq!(pair.sync(&thief.export()).writes, NOTHING);
        assert_eq!(victim.create(&mut pair, &victim.maker()), REFUSED);
    }
}

#[test]
fn an_older_object_cannot_be_edited_to_take_the_name() {
    for [victim, thief] in BOTH_WAYS {
        let (mut pair, harmless) = (pair(), Reader(thief.0, "harmless"));
        // To have the host name in some other field is not to refer to it.
        let old =
            json!({"creationTimestamp": "2020-01-01T00:00:00Z", "labels": {"bait": original()["metadata"]["name"]}});
        assert_eq!(victim.create(&mut pair, &victim.maker()), "");
        pair.put(Host, &original());
        for [before, after] in [[harmless.maker(), thief.maker()], [harmless.export(), thief.export()]] {
            assert_eq!(thief.create(&mut pair, &with_metadata(&before, &old)), "");
            assert_eq!(thief.create(&mut pair, &with_metadata(&after, &old)), REFUSED);
        }
        let withheld = pair.sync(&thief.secret());
        assert_eq!((withheld.writes, withheld.findings), (vec![], vec!["mirror-refused".into()]));
        assert_eq!(pair.sync(&victim.secret()).writes, ["Virtual Create Secret"]);
        assert_eq!(victim.create(&mut pair, &victim.pod()), "");
    }
}

#[test]
fn what_a_namespace_has_left_behind_is_neither_mirrored_nor_mounted() {
    for [victim, thief] in BOTH_WAYS {
        for left in [original(), pair().client.create(&victim.secret()).unwrap().object] {
            let mut pair = pair();
            pair.put(Host, &left);
            assert_eq!([thief.create(&mut pair, &thief.maker()), thief.create(&mut pair, &thief.pod())], [REFUSED; 2]);
            assert_eq!(pair.sync(&thief.secret()).writes, NOTHING);
        }
    }
}

#[test]
fn a_secret_that_never_reaches_the_host_is_no_cover_for_a_pod() {
    for [victim, thief] in BOTH_WAYS {
        let mut pair = pair();
        assert_eq!(victim.create(&mut pair, &victim.secret()), "");
        let skipped = json!({"labels": {"vcluster.loft.sh/controlled-by": "nobody"}});
        pair.put(Virtual, &with_metadata(&thief.secret(), &skipped));
        assert_eq!(thief.create(&mut pair, &thief.pod()), REFUSED);
    }
}

#[test]
fn a_pods_tokens_are_guarded_alike() {
    let (victim, thief) = (Reader("b-x-c", ""), Reader("c", "web-sa-token-x-b"));
    let token = json!([{"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}]);
    let with_tokens = at("v1", "Pod", "b-x-c/web", &json!({"spec": {"containers": [], "volumes": token}}));
    let mut pair = pair();
    assert_eq!(thief.create(&mut pair, &thief.pod()), "");
    assert_eq!(victim.create(&mut pair, &with_tokens), REFUSED);

    pair.world.host.clear();
    assert_eq!(thief.create(&mut pair, &thief.pod()), REFUSED);
}

#[test]
fn two_such_namespaces_live_side_by_side_while_no_name_is_shared() {
    let mut pair = pair();
    for reader in [Reader("c", "tls"), Reader("b-x-c", "tls"), Reader("c", "more-x-b")] {
        pair.remove(Virtual, &reader.pod());
        pair.sync(&reader.pod());
        for object in [reader.secret(), reader.pod(), reader.export()] {
            assert_eq!(reader.create(&mut pair, &object), "");
        }
    }
}

#[test]
fn vcluster_may_neither_start_a_namesakes_pod_nor_copy_the_original_to_it() {
    for [victim, thief] in BOTH_WAYS {
        let mut pair = pair();
        assert_eq!(victim.create(&mut pair, &victim.maker()), "");
        pair.put(Host, &original());
        pair.put(Virtual, &namespace(thief.0));
        for (reader, refusal) in [(victim, None), (thief, Some(REFUSED))] {
            let marks = json!({"vcluster.loft.sh/object-name": "app", "vcluster.loft.sh/object-namespace": reader.0});
            let proposed = Some(to_object(&with_metadata(&reader.pod(), &json!({"annotations": marks}))));
            let mut pod =
                AmendCopyRequest { proposed, virtual_object: Some(to_object(&reader.pod())), ..Default::default() };
            let refused = (0..5).find_map(|_| {
                let answer = pair.client.call(async |mut stub| stub.amend_copy(pod.clone()).await);
                answer.map(|it| pod.look_ups = it.look_ups.iter().map(|it| pair.world.find(it)).collect()).err()
            });
            assert_eq!(refused.map(|it| it.reason).as_deref(), refusal);
            let place = SyncObjectRequest { mirror_only: true, ..ask(&reader.secret(), [None, None]) };
            assert_eq!(pair.world.sync(&pair.client, place).refusal.map(|it| it.reason).as_deref(), refusal);
        }
    }
}
