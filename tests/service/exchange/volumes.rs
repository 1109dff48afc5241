//! A bound claim's volume, as the tenant sees it.

use serde_json::{Value, json};

use super::stored::{NOTHING, Pair, at};
use crate::support::{
    cases::merged,
    server::proto::Side::{Host, Virtual},
};

fn volume(claim_namespace: &str, source: &Value) -> Value {
    let claim = json!({"namespace": claim_namespace, "name": "data-x-shop-x-dev", "uid": "on-host"});
    let spec = json!({"capacity": {"storage": "1Gi"}, "claimRef": claim, "mountOptions": ["password=hunter2"]});
    let annotations = json!({"volume.kubernetes.io/provisioner-deletion-secret-name": "hunter2"});
    let rest = json!({"metadata": {"annotations": annotations}, "spec": spec, "status": {"phase": "Bound"}});
    merged(&at("v1", "PersistentVolume", "pvc-1", &rest), &json!({"spec": source}))
}

fn claim(volume: Option<&str>) -> Value {
    let spec = json!({"storageClassName": "fast", "volumeName": volume});
    at("v1", "PersistentVolumeClaim", "shop/data", &json!({"spec": spec}))
}

#[test]
fn a_bound_claim_has_its_volume_without_credentials_for_as_long_as_it_exists() {
    let csi = json!({"csi": {
        "driver": "disks", "volumeHandle": "hunter2", "volumeAttributes": {"key": "hunter2"},
        "nodeStageSecretRef": {"name": "hunter2", "namespace": "kube-system"},
    }});
    for (source, driver) in [(csi, "disks"), (json!({"rbd": {"keyring": "hunter2"}}), "vtranslate")] {
        let (mut pair, volume, claim) = (Pair::new(&json!({})), volume("team-a", &source), claim(None));
        pair.put(Virtual, &claim);
        assert_eq!(pair.sync(&claim).mirrors(), NOTHING);
        pair.put(Host, &volume);
        let copy = at("v1", "PersistentVolumeClaim", "team-a/data-x-shop-x-dev", &json!({}));
        pair.edit(Host, &copy, &json!({"spec": {"volumeName": "pvc-1"}}));
        assert_eq!(pair.sync(&claim).mirrors(), ["PersistentVolume /pvc-1"]);

        assert_eq!(
            pair.sync(&volume).writes,
            ["Virtual Create PersistentVolume", "Virtual Patch PersistentVolume status"]
        );
        let mirror = pair.get(Virtual, &volume).unwrap();
        assert!(!mirror.to_string().contains("hunter2"), "{mirror}");
        let (spec, claim_ref) = (&mirror["spec"], &mirror["spec"]["claimRef"]);
        assert_eq!(
            [&spec["csi"]["driver"], &spec["storageClassName"], &spec["capacity"]["storage"]],
            [driver, "fast", "1Gi"]
        );
        assert_eq!([&claim_ref["namespace"], &claim_ref["name"], &claim_ref["uid"]], ["shop", "data", "uid-shop/data"]);

        pair.edit(Virtual, &volume, &json!({"status": {"lastPhaseTransitionTime": "2030-01-01T00:00:00Z"}}));
        assert_eq!(pair.sync(&volume).writes, NOTHING);

        pair.edit(Virtual, &volume, &json!({"metadata": {"finalizers": ["kubernetes.io/pv-protection"]}}));
        pair.remove(Virtual, &claim);
        assert_eq!(pair.sync(&volume).writes, ["Virtual Delete PersistentVolume", "Virtual Patch PersistentVolume"]);
        assert_eq!((pair.get(Virtual, &volume), pair.get(Host, &volume)), (None, Some(volume)));
    }
}

#[test]
fn a_claim_cannot_have_anothers_volume_shown_by_naming_it() {
    let (mut pair, volume) = (Pair::new(&json!({})), volume("team-b", &json!({})));
    pair.put(Virtual, &claim(Some("pvc-1")));
    pair.put(Host, &volume);
    assert_eq!(pair.sync(&volume).writes, NOTHING);
}
