//! Files as people save them, small and large.

use serde_json::{Value, json};

use super::*;

/// As JSON it is several times what is read at once.
fn large_host() -> Vec<Value> {
    let bulk = json!({"metadata": {"annotations": {"note": "ünï \"]}, ".repeat(4000)}}});
    let pods = replicas(BLUE, "web", &["a1"; 50].join(" "), &bulk);
    [nodes("a1 b1"), pods, vec![budget(BLUE, "web", json!({"minAvailable": 50}))]].concat()
}

#[test]
fn a_large_file_reads_the_same_in_every_form() {
    let items = large_host();
    let pretty = format!("{:#}\n", list(std::slice::from_ref(&items)));
    let typed = |kind: &str| {
        let of_kind = items.iter().filter(|item| item["kind"] == kind).cloned();
        let api_version = of_kind.clone().next().unwrap()["apiVersion"].clone();
        let bare = |mut item: Value| {
            item.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
            item
        };
        json!({"kind": format!("{kind}List"), "apiVersion": api_version, "items": of_kind.map(bare).collect::<Value>()})
            .to_string()
    };
    for (form, bytes) in [
        ("kubectl", pretty.clone().into_bytes()),
        (
            "PowerShell",
            format!("\u{feff}{}", pretty.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("jq .items", Value::from(items.clone()).to_string().into_bytes()),
        ("jq -c .items[]", items.iter().map(Value::to_string).collect::<Vec<_>>().join("\n").into_bytes()),
        ("kubectl get --raw", ["Node", "Pod", "PodDisruptionBudget"].map(typed).concat().into_bytes()),
        ("YAML", items.iter().map(|item| ["---\n", &item.to_string(), "\n"].concat()).collect::<String>().into_bytes()),
    ] {
        let ran = vtranslate("audit -o json -", bytes);
        assert_eq!(ran.stderr, "note: auditing 2 nodes, 50 pods, 1 budget, 1 tenant\n", "{form}");
        let entries: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!(brief(&entries), ["team-a/blue budget-blocks-drain web", "team-a/blue not-spread web-0"], "{form}");
    }
}

#[test]
fn a_faulty_file_gives_no_verdict_and_names_the_place() {
    let pretty = format!("{:#}\n", list(&[large_host()]));
    let budget_line = pretty.lines().position(|line| line.contains("policy/v1")).unwrap();
    let wrong_type = pretty.replace("\"minAvailable\": 50", "\"minAvailable\": true");
    for (input, hint) in [
        (pretty.get(..pretty.len() - 200).unwrap(), "cut off".to_owned()),
        (pretty.trim_end().trim_end_matches('}'), "cut off".to_owned()),
        (&pretty.replace("\"minAvailable\": 50", "\"minAvailable\" 50"), format!("<stdin>:{budget_line}: not JSON")),
        (&wrong_type, format!("<stdin>:{budget_line}: spec.minAvailable: must be")),
        (
            &list(&[vec![with(pod(BLUE, "web-0", "a1"), json!({"spec": {"tolerations": 1}}))]]).to_string(),
            "in Pod team-a/web-0".to_owned(),
        ),
        ("", "no Node, Pod or budget".to_owned()),
        (&list(&[]).to_string(), "no Node, Pod or budget".to_owned()),
        ("NAME READY STATUS\nweb-0 1/1 Running\n", "-o json".to_owned()),
    ] {
        let ran = vtranslate("audit -", input);
        assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains(&hint), "{hint}: {ran:?}");
    }
}

#[test]
fn a_large_fleet_shows_its_progress() {
    let namespace = |index| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("n{index}")}});
    let ran = run("", &[nodes("a1"), (0..10_000).map(namespace).collect()]);
    assert!(
        ran.stderr.starts_with("note: 10000 objects read\n") && ran.stderr.contains("warning: no object has the label"),
        "{ran:?}"
    );
}

#[test]
fn a_kind_that_is_not_read_is_named() {
    let old = with(budget(BLUE, "web", json!({"minAvailable": 1})), json!({"apiVersion": "policy/v1beta1"}));
    let ran = run("", &[nodes("a1"), vec![pod(BLUE, "web-0", "a1"), old]]);
    assert!(ran.stderr.contains(r#"not read: "PodDisruptionBudget" of policy/v1beta1"#), "{ran:?}");
}
