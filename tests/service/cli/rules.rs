//! `vtranslate rules`.

use crate::support::cli::{Ran, vtranslate};

#[test]
fn check_reports_every_error_and_exits_1() {
    let stderr = "\
error: <stdin>:2:1: unknown key \"default\"; did you mean defaults?
error: <stdin>:3:11: tenants[0]: needs the key match: a map
";
    let ran = vtranslate("rules check -", "version: 1\ndefault: {}\ntenants: [{}]\n");
    assert_eq!(ran, Ran { status: 1, stdout: String::new(), stderr: stderr.into() });
}

#[test]
fn check_passes_a_file_with_warnings() {
    let ran = vtranslate("rules check -", "version: 1\ntenants:\n- match: {name: blue}\n");
    assert_eq!(ran.output(), "<stdin> is valid, with 1 warning\n");
    assert!(ran.stderr.starts_with("warning: <stdin>:3:10: this matches by name alone"), "{}", ran.stderr);
}

#[test]
fn what_import_prints_passes_check_and_what_it_leaves_is_on_stderr() {
    let imported = vtranslate("rules import examples/rules/samples/vcluster.yaml", "");
    assert!(imported.stderr.contains("vcluster.yaml:6:11: sync.toHost.pods.patches[0]: not carried over"));
    assert!(imported.output().contains("    isolate: []\n"));
    assert!(vtranslate("rules check -", imported.output()).output().contains("is valid"));
}

#[test]
fn schema_prints_a_json_schema() {
    let schema = vtranslate("rules schema", "").json();
    assert_eq!(schema["$schema"], "http://json-schema.org/draft-07/schema#");
    assert_eq!(schema["properties"]["tenants"]["items"]["required"][0], "match");
}

#[test]
fn check_takes_a_folder_as_one_set_of_rules() {
    let folder = tempfile::tempdir().unwrap();
    let check = || vtranslate(&format!("rules check {}", folder.path().display()), "");
    assert!(check().stderr.contains("the folder has no .yaml"));
    for (name, rules) in [("a.yaml", "defaults: {pods: {tolerations: [pool]}}"), ("b.yaml", "reservedTaints: [pool]")] {
        std::fs::write(folder.path().join(name), format!("version: 1\n{rules}")).unwrap();
    }
    assert_eq!(check().output(), "2 files are valid\n");
}
