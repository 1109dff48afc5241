//! Manifests as people have them.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::{SHOP, config_map, for_tenant, names};
use crate::support::cli::{command, run};

#[test]
fn a_folder_is_read_in_order_with_its_subfolders_and_without_other_files() {
    let folder = TempDir::new().unwrap();
    for (path, text) in [
        ("b.YML", config_map("b")),
        ("a/a.yaml", config_map("a")),
        ("c.json", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}).to_string()),
        ("..data/b.yaml", config_map("hidden")),
        ("notes.txt", "{".into()),
        ("Chart.yaml", "apiVersion: v2\nname: shop\n".into()),
    ] {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let ran = run(command("translate --tenant team-a/blue -o json").arg(folder.path()).arg("-"), config_map("d"));
    assert_eq!(names(&ran.json()), ["a", "b", "c", "d"].map(|name| format!("{name}-x-default-x-blue")));
    assert!(ran.stderr.contains("Chart.yaml:1: skipped: this is no Kubernetes object"), "{}", ran.stderr);
}

#[test]
fn lists_streams_and_documents_give_the_same_objects() {
    let [a, b] = ["a", "b"].map(|name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [a, b]});
    let bare = ["a", "b"].map(|name| json!({"metadata": {"name": name}}));
    let expected = for_tenant("translate -", format!("{}---\n{}", config_map("a"), config_map("b")));
    assert_eq!(expected.output().matches("kind: ConfigMap\n").count(), 2);
    for input in [
        format!("---\n# Source: shop/empty.yaml\n---\n# Source: shop/a.yaml\n{a}\n---\n{b}\n---\n"),
        format!("{list:#}").replace("  ", "\t"),
        format!("kind: List\napiVersion: v1\nitems:\n- {a}\n- {b}\n"),
        format!("{a:#}\n{b}"),
        json!([a, b]).to_string(),
        json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": bare}).to_string(),
    ] {
        assert_eq!(for_tenant("translate -", &input), expected, "{input}");
    }
}

#[test]
fn a_manifest_and_a_rules_file_give_the_same_result_however_they_are_saved() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let rules = "examples/rules/fleet.yaml";
    let expected = for_tenant(&format!("translate --rules {rules} {SHOP}"), "");
    assert!(expected.output().contains("dedicated: team-a"));
    for (file, arguments) in [(SHOP, format!("--rules {rules} -")), (rules, format!("--rules - {SHOP}"))] {
        let text = fs::read_to_string(file).unwrap();
        for saved in [
            text.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            utf16(&text.replace('\n', "\r\n")),
            text.replace('\n', "  \t# why\n\n").into_bytes(),
            text.replace("  ", "    ").replace("- ", "-   ").replace("---   ", "---").trim_end().into(),
            [b"# caf\xe9\n---\n", text.as_bytes(), b"...\n"].concat(),
        ] {
            assert_eq!(for_tenant(&format!("translate {arguments}"), saved).output(), expected.output());
        }
    }
}

#[test]
fn what_cannot_be_read_is_named_with_its_line_and_the_rest_goes_on() {
    let input = format!("{}  labels: {{version: 1.5}}\n---\n{}  name: good\n", config_map("bad"), config_map("twice"));
    let ran = for_tenant("translate -", input);
    let stderr = "\
warning: <stdin>:11:3: the key \"name\" is also on line 10; keep one
error: <stdin>:1: metadata.labels.version: must be a string, not a number
";
    assert_eq!((ran.status, ran.stderr.as_str()), (1, stderr));
    assert!(ran.stdout.contains("name: good-x-default-x-blue"));
}

#[test]
fn input_without_an_object_exits_1() {
    for (arguments, input, reason) in [
        ("translate -", String::new(), "no Kubernetes object"),
        ("translate -", "a: [".into(), "<stdin>:1:4: not YAML"),
        ("translate -", "Error from server".into(), "must be an object"),
        ("translate -", "// a\n{\"kind\":\"Pod\"}".into(), "a comment starts with #"),
        ("translate -", "// a\n{\n  \"kind\": \"Pod\"\n}".into(), "a comment starts with #"),
        ("budget -", String::new(), "no Kubernetes object"),
    ] {
        let ran = for_tenant(arguments, input);
        assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains(reason), "{ran:?}");
    }
}

#[test]
fn objects_that_do_not_concern_a_command_break_no_pipeline() {
    let widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}";
    for (command, note) in
        [("budget", "no PodDisruptionBudget"), ("check", "no Pod and no workload"), ("translate", "Widget")]
    {
        let ran = for_tenant(&format!("{command} -"), widget);
        assert!(ran.output().is_empty() && ran.stderr.starts_with("note: ") && ran.stderr.contains(note), "{ran:?}");
    }
    assert_eq!(for_tenant("budget -o json -", widget).output(), "[]\n");
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let forged = "a\u{1b}[2J\nerror: forged";
    for (kind, name) in [("Secret", forged), (forged, "a")] {
        let input = serde_json::json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}).to_string();
        let ran = run(command("translate --tenant a/b -").env("CLICOLOR_FORCE", "1"), input);
        assert!(ran.stderr.lines().count() == 1 && ran.stderr.contains(r"a\u{1b}[2J\nerror: forged"), "{}", ran.stderr);
    }
}

#[test]
fn every_command_refuses_a_misspelt_kind_and_goes_on() {
    for (api_version, kind, way_out) in [
        ("apps/v1", "deployment", "did you mean Deployment of apps/v1?"),
        ("extensions/v1beta1", "Ingress", "did you mean Ingress of networking.k8s.io/v1?"),
        ("v1", "Secrets", "did you mean Secret of v1?"),
        ("v1", "\u{ff30}\u{ff4f}\u{ff44}", "write it in A-Z, a-z and 0-9"),
    ] {
        let misspelt = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}});
        for command in ["translate", "budget", "check"] {
            let ran = for_tenant(&format!("{command} - {SHOP}"), misspelt.to_string());
            assert!(ran.status == 1 && ran.stderr.contains(&format!("{way_out} [UNKNOWN_KIND]\n")), "{ran:?}");
            assert!(ran.stdout.contains("web"), "{ran:?}");
        }
    }
}

#[test]
fn a_version_that_kubernetes_has_outgrown_gets_a_warning() {
    let ingress =
        |version| format!("{{apiVersion: networking.k8s.io/{version}, kind: Ingress, metadata: {{name: a}}}}");
    let warning = "warning: <stdin>:1: Ingress a: apiVersion: it is read as networking.k8s.io/v1; convert it to that\n";
    assert_eq!(["v1beta1", "v1"].map(|it| for_tenant("translate -", ingress(it)).stderr), [warning, ""]);
}

#[test]
fn an_item_of_a_json_list_is_named_by_its_own_line() {
    let item = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}});
    let list = format!("{{\"items\": [\n{},\n{}\n], \"kind\": \"List\"}}", item(json!("a")), item(json!(1)));
    let ran = for_tenant("translate -", list);
    assert_eq!(ran.stderr, "error: <stdin>:3: metadata.name: must be a string, not a number\n");
    assert!(ran.stdout.contains("name: a-x-default-x-blue"));
}
