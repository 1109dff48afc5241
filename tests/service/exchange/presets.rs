//! What each preset's operator makes comes back, with the marks that it passes on from the copy.

use serde_json::json;

use super::stored::{NOTHING, Pair, at, secret, with_metadata};
use crate::support::server::proto::Side::{Host, Virtual};

#[test]
fn an_external_secret_without_a_target_gives_its_name_to_the_mirror() {
    let mut pair = Pair::new(&json!({"presets": ["external-secrets"]}));
    let maker = at("external-secrets.io/v1", "ExternalSecret", "shop/login", &json!({"spec": {}}));
    pair.put(Virtual, &maker);
    assert_eq!(pair.sync(&maker).mirrors(), ["Secret shop/login"]);

    let copy = &pair.client.create(&maker).unwrap().object["metadata"];
    let inherited = json!({"labels": copy["labels"], "annotations": copy["annotations"]});
    pair.put(Host, &with_metadata(&secret("team-a/login-x-shop-x-dev", "b25l"), &inherited));
    let mirror = secret("shop/login", "");
    assert_eq!(pair.sync(&mirror).writes, ["Virtual Create Secret"]);
    assert_eq!(pair.get(Virtual, &mirror).unwrap()["data"]["key"], "b25l");
    assert_eq!(pair.sync_for_a_pod(&mirror).writes, NOTHING);
}

#[test]
fn a_database_gives_its_secrets_and_services_unless_the_tenant_brings_them() {
    let mut pair = Pair::new(&json!({"presets": ["cloudnative-pg"]}));
    let spec = json!({"spec": {"superuserSecret": {"name": "root"}}});
    let maker = at("postgresql.cnpg.io/v1", "Cluster", "shop/db", &spec);
    pair.put(Virtual, &maker);
    let mut mirrors = pair.sync(&maker).mirrors();
    mirrors.sort();
    let secrets = ["app", "ca", "replication"].map(|suffix| format!("Secret shop/db-{suffix}"));
    assert_eq!(mirrors, [secrets, ["r", "ro", "rw"].map(|suffix| format!("Service shop/db-{suffix}"))].concat());

    let inherited = &pair.client.create(&maker).unwrap().object["spec"]["inheritedMetadata"];
    pair.put(Host, &with_metadata(&secret("team-a/db-x-shop-x-dev-app", "b25l"), inherited));
    assert_eq!(pair.sync(&secret("shop/db-app", "")).writes, ["Virtual Create Secret"]);
}
