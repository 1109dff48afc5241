//! A syncer sends only the host's Event, and the service finds the virtual one.

use serde_json::json;

use super::stored::{NOTHING, Pair, at};
use crate::support::server::proto::Side::{Host, Virtual};

#[test]
fn an_event_reaches_any_synced_kind_and_then_depends_on_nothing_but_its_copy() {
    let mut pair = Pair::new(&json!({"resources": [
        {"group": "example.com", "kind": "Widget"},
        {"group": "example.com", "kind": "Pool", "scope": "Cluster"},
        {"group": "example.com", "kind": "Note", "sync": "none"},
    ]}));
    for (kind, place, [within, host_name], told_at) in [
        ("Widget", "shop/one", ["team-a", "one-x-shop-x-dev"], Some("shop/one.1")),
        ("Pool", "one", ["", "vcluster-one-x-team-a-x-dev"], Some("default/one.1")),
        ("Note", "shop/two", ["team-a", "two-x-shop-x-dev"], None),
    ] {
        pair.put(Virtual, &at("example.com/v1", kind, place, &json!({})));
        let about = json!({"apiVersion": "example.com/v1", "kind": kind, "namespace": within, "name": host_name});
        let on_host = format!("{}/{host_name}.1", if within.is_empty() { "default" } else { within });
        let event = at("v1", "Event", &on_host, &json!({"involvedObject": about, "count": 1, "message": host_name}));
        pair.put(Host, &event);
        let synced = pair.sync(&event);
        let Some(told) = told_at.map(|place| at("v1", "Event", place, &json!({}))) else {
            assert_eq!(synced.writes, NOTHING);
            continue;
        };
        let watched: Vec<_> =
            synced.last.look_ups.iter().map(|it| it.objects.as_ref().unwrap().kind.as_str()).collect();
        assert_eq!((watched, &synced.writes), (vec!["Event"], &vec!["Virtual Create Event".into()]));

        pair.edit(Host, &event, &json!({"count": 2}));
        assert_eq!(pair.sync(&event).writes, ["Virtual Patch Event"]);
        let told = pair.get(Virtual, &told).unwrap();
        let uid = format!("uid-{place}");
        assert_eq!(json!([told["count"], told["message"], told["involvedObject"]["uid"]]), json!([2, "one", uid]));
    }
}
