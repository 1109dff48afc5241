//! Switching autoscaling on and off, with the real autoscaler.

use super::*;

const FIXED: &str = "--set autoscaling.enabled=false,replicas=4";

fn prepare() -> Release {
    let release = Release::prepare(&["controllers=horizontalpodautoscaling"]);
    unpack_released_chart(&release);
    release
}

/// Makes a change, and asserts that it leads to `wanted` replicas in at most one step, so with no dip on the way.
fn leads_to(release: &Release, wanted: u64, change: impl FnOnce()) {
    let deployment = || release.plane.call("GET", "/apis/apps/v1/namespaces/vtranslate/deployments/vtranslate", None);
    let before = deployment().unwrap();
    change();
    eventually("the count", || (deployment().unwrap()["spec"]["replicas"] == wanted).then_some(()));

    let since = before["metadata"]["resourceVersion"].as_str().unwrap();
    let history = release.shell(&format!(
        "kubectl get --raw '/apis/apps/v1/namespaces/vtranslate/deployments?watch=1&timeoutSeconds=1&resourceVersion={since}' |
         jq .object.spec.replicas"
    ));
    let allowed = [before["spec"]["replicas"].to_string(), wanted.to_string()];
    assert!(history.lines().all(|count| allowed.iter().any(|each| each == count)), "{allowed:?}: {history}");
}

/// From four fixed replicas to autoscaling and back.
fn switch_both_ways(release: &Release, deploy: impl Fn(&str)) {
    leads_to(release, 4, || deploy(""));
    leads_to(release, 6, || deploy("--set autoscaling.minReplicas=6"));
    leads_to(release, 6, || deploy(""));
    leads_to(release, 4, || deploy(FIXED));
}

#[test]
fn helm_switches_without_losing_a_replica() {
    let release = prepare();
    for mode in ["--server-side=false", "--server-side=true"] {
        release.shell(&format!("helm install vtranslate released/helm {FIXED} {mode}"));
        leads_to(&release, 4, || release.deploy(FIXED));
        assert_eq!(release.get("hpa")["items"], json!([]));
        switch_both_ways(&release, |values| release.deploy(&format!("--reset-values {values}")));
        release.shell("helm uninstall vtranslate");
    }
}

#[test]
fn rendered_manifests_switch_without_losing_a_replica() {
    let release = prepare();
    for mode in APPLY_MODES {
        sync(&release, "released/helm", FIXED, mode);
        release.shell(&documented("### Rendered manifests without autoscaling"));
        leads_to(&release, 4, || sync(&release, "$CHART", FIXED, mode));
        switch_both_ways(&release, |values| sync(&release, "$CHART", values, mode));
        clear(&release);
    }
}

#[test]
fn zero_replicas_have_no_autoscaler() {
    let manifest = template(&["--set", "autoscaling.enabled=false,replicas=0"]).unwrap();
    assert!(manifest.contains("replicas: 0\n") && !manifest.contains("HorizontalPodAutoscaler"));
}
