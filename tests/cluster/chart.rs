//! The Helm chart.

mod certificate;
mod replicas;

use std::{collections::BTreeSet, fs, process::Command};

use serde_json::{Value, json};
use tonic::Code;

use crate::support::{
    manual,
    release::{CHART, Release},
    server::{
        Server, eventually, from_struct,
        proto::{CheckSchedulingRequest, Grade, Verdict},
        request, to_object,
    },
};

/// The script in the `sh` block that follows a heading of the chart's manual.
fn documented(heading: &str) -> String {
    manual::script("docs/helm.md", heading).replace("./helm", r#""$CHART""#)
}

/// Puts the chart that held its certificate in its manifest into `released/helm`.
fn unpack_released_chart(release: &Release) {
    release.shell(r#"mkdir released && git -C "$CHART/.." archive 35f2c26 helm | tar -x -C released"#);
}

/// Renders a chart without a cluster and applies it, as Argo CD does.
fn sync(release: &Release, chart: &str, values: &str, how: &str) {
    release.shell(&format!("helm template vtranslate {chart} {values} | kubectl apply {how} -f -"));
}

/// Leaves nothing that one mode of applying owns to the next.
fn clear(release: &Release) {
    let workloads = "deployments,hpa,jobs,pdb,services,networkpolicies";
    release.shell(&format!("kubectl -n vtranslate delete --all {workloads},secrets,configmaps,serviceaccounts"));
}

const APPLY_MODES: [&str; 2] = ["--server-side=false", "--server-side --field-manager gitops"];

#[test]
fn the_same_values_render_the_same_bytes_and_other_rules_another_generation() {
    let manifest = template(&[]).unwrap();
    assert_eq!(manifest, template(&[]).unwrap());
    assert!(manifest.contains("--tls-cert=") && !manifest.contains("kind: Secret"));

    let generation = |rules: &str| {
        let manifest = template(&["--show-only", "templates/rules.yaml", "--set", rules]).unwrap();
        manifest.lines().find_map(|line| line.trim().strip_prefix("generation: ")).unwrap().parse::<i64>().unwrap()
    };
    assert_eq!(generation("rules.reservedTaints={a}"), generation("rules.reservedTaints={a}"));
    assert_ne!(generation("rules.reservedTaints={a}"), generation("rules.reservedTaints={b}"));
    assert_eq!(generation("rules.reservedTaints={a},rules.generation=7"), 8);
}

#[test]
fn the_defaults_answer_over_tls_and_only_to_a_token() {
    let release = Release::prepare(&[]);
    release.shell(&documented("# The Helm chart"));
    let server = release.run_pod();

    release.token("vtranslate", "default");
    let notes = release.shell("helm get notes vtranslate");
    let first_call = notes.split_once("in this namespace:").unwrap().1.replace("localhost:50051", &server.address);
    let tenant: Value = serde_json::from_str(&release.shell(&first_call)).unwrap();
    assert_eq!(tenant["rules"]["pods"]["serviceAccountName"], "vc-workload-demo");

    let client = release.tls_client(&server, "team-a");
    let as_account_of =
        |namespace| client.with("authorization", &format!("Bearer {}", release.token(namespace, "syncer")));
    assert_eq!(as_account_of("team-a").get_tenant().unwrap().revision.unwrap().generation, 1);
    assert_eq!(as_account_of("team-b").get_tenant().unwrap_err().code, Code::PermissionDenied);
    assert_eq!(client.get_tenant().unwrap_err().code, Code::Unauthenticated);

    let (secret, deployment) = (release.get("secret vtranslate-tls"), release.get("deployment vtranslate"));
    release.deploy("--reuse-values --set rules.reservedTaints={dedicated}");
    assert_eq!(release.get("secret vtranslate-tls")["data"], secret["data"], "clients must keep their trust");
    assert_eq!(release.get("deployment vtranslate")["spec"], deployment["spec"], "new rules must restart no pod");
}

#[test]
fn the_packaged_chart_installs_and_its_pod_answers() {
    let release = Release::prepare(&[]);
    release.shell(r#"make -C "$CHART/.." dist-chart DIST="$PWD""#);
    release.shell(&manual::script("docs/installing.md", "### The Helm chart"));
    let server = release.run_pod();
    let token = format!("Bearer {}", release.token("team-a", "syncer"));
    let client = release.tls_client(&server, "team-a").with("authorization", &token);
    let copy = client.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}));
    assert_eq!(copy.unwrap().object["metadata"]["name"], "settings-x-default-x-dev");
}

#[test]
fn its_pods_are_admitted_as_restricted_and_pass_its_own_scheduling_check() {
    let release = Release::prepare(&["scheduler", "controllers=deployment,replicaset,horizontalpodautoscaling"]);
    for name in ["a", "b", "c"] {
        let labels = json!({"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": name});
        let status = json!({"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}});
        release.create("/api/v1/nodes", &json!({"metadata": {"name": name, "labels": labels}, "status": status}));
    }
    release.deploy("");
    let job = &release.get("jobs")["items"][0]["spec"]["template"];
    let issuer = json!({"metadata": {"name": "issuer"}, "spec": job["spec"]});
    release.create("/api/v1/namespaces/vtranslate/pods?dryRun=All", &issuer);
    eventually("the autoscaler's three pods on three nodes", || {
        let pods = release.plane.call("GET", "/api/v1/namespaces/vtranslate/pods", None).unwrap();
        let nodes = pods["items"].as_array().unwrap().iter().filter_map(|pod| pod["spec"]["nodeName"].as_str());
        nodes.collect::<BTreeSet<_>>().into_iter().eq(["a", "b", "c"]).then_some(())
    });

    let request = CheckSchedulingRequest {
        object: Some(to_object(&release.get("deployment vtranslate"))),
        related: vec![to_object(&release.get("namespace/vtranslate poddisruptionbudget/vtranslate"))],
        host: vec![to_object(&release.get("nodes"))],
        untranslated: false,
    };
    let server = Server::start();
    let answer = server.client().call(async |mut stub| stub.check_scheduling(request).await).unwrap();
    assert_eq!((answer.verdict(), answer.replicas_that_fit), (Verdict::AllFit, Some(3)));
    for id in
        ["deployment-has-host-podantiaffinity", "deployment-has-poddisruptionbudget", "pod-topology-spread-constraints"]
    {
        let check = answer.checks.iter().find(|check| check.id == id).unwrap();
        assert_eq!(check.grade(), Grade::Ok, "{check:?}");
    }
}

#[test]
fn a_teams_config_map_lies_over_the_releases_rules() {
    let release = Release::prepare(&[]);
    release.shell(
        "kubectl create namespace vtranslate --dry-run=client -o yaml | kubectl apply -f -
         kubectl -n vtranslate create configmap team-a --from-literal 'a.yaml={version: 1, defaults: {clusterDomain: a}}'",
    );
    release.deploy(r#"--values "$CHART/examples/mesh.yaml" --set rulesConfigMaps={team-a}"#);
    let server = release.run_pod();
    let tenant = eventually("an answer", || server.client().get_tenant().ok());
    assert_eq!(from_struct(&tenant.rules.unwrap())["clusterDomain"], "a");
}

#[test]
fn the_generation_rises_with_each_upgrade_also_after_a_rollback() {
    let release = Release::prepare(&[]);
    let rules = |domain: &str| {
        let rules = format!(
            "\u{feff}version: 1\r\ngeneration: 1000000\r\ndefaults:\r\n  clusterDomain: {domain}\r\n  \
             pods: {{rewriteHosts: {{resources: {{limits: null}}}}}}\r\n"
        );
        fs::write(release.plane.dir().join("rules.yaml"), rules).unwrap();
    };
    rules("first.local");
    release.deploy(r#"--values "$CHART/examples/mesh.yaml" --set-file rulesFile=rules.yaml"#);
    let server = release.run_pod();
    let serves = |generation: i64, domain: &str| {
        release.mount_volumes();
        let tenant = eventually("the rules to be reloaded", || {
            server
                .client()
                .get_tenant()
                .ok()
                .filter(|tenant| tenant.revision.as_ref().unwrap().generation == generation)
        });
        let rules = from_struct(&tenant.rules.unwrap());
        assert_eq!(rules["clusterDomain"], domain);
        assert_eq!(rules["pods"]["rewriteHosts"]["resources"].get("limits"), None);
    };
    serves(1_000_001, "first.local");

    rules("second.local");
    release.shell(&documented("## Rules"));
    serves(1_000_002, "second.local");

    release.shell(&documented("## Going back"));
    serves(1_000_001, "first.local");
    release.deploy("--reuse-values");
    serves(1_000_004, "first.local");
}

#[test]
fn the_dashboard_and_the_alerts_use_only_metrics_and_labels_that_exist() {
    let release = Release::prepare(&[]);
    for (group, kind) in [
        ("cert-manager.io", "Certificate"),
        ("monitoring.coreos.com", "ServiceMonitor"),
        ("monitoring.coreos.com", "PrometheusRule"),
    ] {
        release.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &schemaless_definition(group, kind));
    }
    release.shell("kubectl wait --for condition=established --timeout 120s crd --all");
    release.deploy(r#"--values "$CHART/examples/production.yaml""#);
    issue_as_cert_manager(&release);
    let server = release.run_pod();

    // One answer with a finding and one refusal, since a series appears with its first event.
    let admin = format!("Bearer {}", release.token("platform", "vcluster-operator"));
    let client = release.tls_client(&server, "team-a").with("authorization", &admin);
    let spec = json!({"containers": [{"name": "app", "image": "app"}], "tolerations": [{"operator": "Exists"}]});
    let pod =
        client.translate(request(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec})));
    assert_eq!(pod.unwrap().object["spec"]["nodeSelector"], json!({"dedicated": "team-a"}));
    client.create(&json!({})).unwrap_err();

    let dashboard = release.get("configmap vtranslate-dashboard");
    let dashboard = serde_json::from_str(dashboard["data"]["vtranslate.json"].as_str().unwrap()).unwrap();
    let (panels, alerts) = (queries(&dashboard), queries(&release.get("prometheusrule vtranslate")));
    assert!(panels.len() > 10 && alerts.len() > 5);
    assert!(alerts.iter().all(|query| query.contains(r#"job="vtranslate", namespace="vtranslate""#)));

    let (_, page) = server.get("/metrics");
    for query in panels.iter().chain(&alerts) {
        for metric in words(query).filter(|word| word.starts_with("vtranslate_")) {
            let series = page.lines().find(|line| words(line).next() == Some(metric) && !line.starts_with('#'));
            let series = series.unwrap_or_else(|| panic!("{metric} is not in /metrics"));
            for label in labels(query).filter(|label| !["job", "namespace"].contains(label)) {
                assert!(series.contains(&format!("{label}=")), "{series} lacks {label}: {query}");
            }
        }
    }

    let selector = release.get("servicemonitor vtranslate")["spec"]["selector"]["matchLabels"].clone();
    let selector =
        selector.as_object().unwrap().iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>();
    let scraped = release.get(&format!("services -l {}", selector.join(",")));
    assert_eq!(scraped["items"].as_array().unwrap().len(), 1);
    assert_eq!(scraped["items"][0]["spec"]["ports"][1]["name"], "metrics");
}

#[test]
fn every_limit_of_the_schema_is_a_flag_that_the_server_takes() {
    let schema: Value = serde_json::from_str(include_str!("../../helm/values.schema.json")).unwrap();
    let limits = schema["properties"]["limits"]["properties"].as_object().unwrap().iter().map(|(key, shape)| {
        let value = match shape["$ref"].as_str() {
            Some("#/definitions/size") => json!("512Mi"),
            Some(_) => json!("90s"),
            None => shape.get("maximum").cloned().unwrap_or(json!(1_000_000)),
        };
        (key.clone(), value)
    });
    let manifest = template(&["--set-json", &format!("limits={}", Value::from_iter(limits))]).unwrap();
    let flags = manifest.lines().filter_map(|line| line.trim().strip_prefix("- "));
    let flags = flags.skip_while(|flag| !flag.starts_with("--max-")).take_while(|flag| flag.starts_with("--"));

    let server = Server::with_flags(&flags.collect::<Vec<_>>());
    assert!(server.get("/metrics").1.contains("vtranslate_calls_in_flight_limit 1000000\n"));
}

#[test]
fn mistaken_values_are_refused_with_their_name() {
    for (values, complaint) in [
        ("autentication.enabled=false", "autentication"),
        ("limits.maxRequestSize=1G", "maxRequestSize"),
        ("rules.tenant[0].match.name=a", "tenant"),
        ("authentication.adminAccounts={syncer}", "adminAccounts"),
        ("tls.certManager.enabled=true", "issuerRef.name must name an Issuer"),
        ("tls.certManager.enabled=true,tls.existingSecret=mine", "not both"),
        ("rules.generation=1,rulesFile=version: 1", "not both"),
        ("rulesFile=- a list", "vtranslate rules check"),
    ] {
        let refusal = template(&["--set", values]).unwrap_err();
        assert!(refusal.contains(complaint), "{values}: {refusal}");
    }
}

#[test]
fn an_empty_list_of_peers_admits_nobody() {
    let policy = |values| template(&["--show-only", "templates/networkpolicy.yaml", "--set-json", values]).unwrap();
    let without_scrapers = policy("networkPolicy.scrapers=[]");
    assert!(without_scrapers.contains("port: grpc") && !without_scrapers.contains("port: metrics"));
    assert!(!policy("networkPolicy.scrapers=[],networkPolicy.clients=[]").contains("ingress:"));
}

fn template(flags: &[&str]) -> Result<String, String> {
    let output = Command::new("helm").args(["template", "vtranslate", CHART]).args(flags).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn schemaless_definition(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

/// Fills the Secret that the chart's Certificate asks for.
fn issue_as_cert_manager(release: &Release) {
    let wanted = &release.get("certificate vtranslate")["spec"];
    let names: Vec<String> = serde_json::from_value(wanted["dnsNames"].clone()).unwrap();
    let issued = rcgen::generate_simple_self_signed(names).unwrap();
    let files = json!({"tls.crt": issued.cert.pem(), "ca.crt": issued.cert.pem(), "tls.key": issued.signing_key.serialize_pem()});
    let secret = json!({"metadata": {"name": wanted["secretName"]}, "stringData": files});
    release.create("/api/v1/namespaces/vtranslate/secrets", &secret);
}

/// Every query in a dashboard or a set of rules.
fn queries(tree: &Value) -> Vec<String> {
    match tree {
        Value::Object(fields) => match fields.get("expr") {
            Some(Value::String(query)) => vec![query.clone()],
            _ => fields.values().flat_map(queries).collect(),
        },
        Value::Array(items) => items.iter().flat_map(queries).collect(),
        _ => Vec::new(),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The labels that a query groups by or matches on.
fn labels(query: &str) -> impl Iterator<Item = &str> {
    let between = |open, close| query.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0));
    let matched =
        between("{", "}").flat_map(|matchers| matchers.split(',')).filter_map(|matcher| words(matcher).next());
    between("by (", ")").flat_map(words).chain(matched)
}
