use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value as Json, json};

use super::*;

fn documents(bytes: impl AsRef<[u8]>) -> Vec<Json> {
    read(bytes.as_ref()).unwrap().documents.iter().map(Yaml::to_json).collect()
}

fn problem(bytes: impl AsRef<[u8]>) -> String {
    let Problem { at, message } = read(bytes.as_ref()).unwrap_err();
    format!("{at}: {message}")
}

#[test]
fn unquoted_scalars_follow_yaml_1_1() {
    let text = "[0644, 0o17, 0x1F, 1_000, 089, 1e3, 1.5, yes, Off, yEs, ~, 2024-01-02, 1:30, '0644', !!str 1]";
    let expected =
        json!([420, 15, 31, 1000, 89, 1000, 1.5, true, false, "yEs", null, "2024-01-02", "1:30", "0644", "1"]);
    assert_eq!(documents(text), [expected]);
}

#[test]
fn empty_documents_are_left_out() {
    assert_eq!(
        documents("---\n# Source: a\n---\na: 1\n...\n---\n\n--- # b\nb: 2\n---\n"),
        [json!({"a": 1}), json!({"b": 2})]
    );
}

#[test]
fn the_later_of_two_keys_wins_and_is_reported() {
    let stream = read(b"base: &base {a: 0}\nmap:\n  <<: *base\n  a: 1\n  a: 2\n").unwrap();
    assert_eq!(stream.documents[0].to_json()["map"], json!({"a": 2}));
    let expected = Problem::new(Position { line: 5, column: 3 }, r#"the key "a" is also on line 4; keep one"#);
    assert_eq!(stream.duplicates, [expected]);
}

#[test]
fn every_encoding_and_line_end_gives_the_same_documents() {
    let clean = "# caf\u{e9}\nname: \u{1f600}\nscript: |\n  a\n  b\n---\nnext: 1\n";
    let expected = [json!({"name": "\u{1f600}", "script": "a\nb\n"}), json!({"next": 1})];
    for line_end in ["\n", "\r\n", "\r"] {
        let text = clean.replace('\n', line_end);
        let marked = format!("\u{feff}{text}");
        assert_eq!(documents(&text), expected);
        assert_eq!(documents(&marked), expected);
        assert_eq!(documents(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), expected);
        assert_eq!(documents(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), expected);
    }
}

#[test]
fn latin_1_is_harmless_in_a_comment_and_refused_in_a_value() {
    assert_eq!(documents(b"a: 1 # caf\xe9\n"), [json!({"a": 1})]);
    assert_eq!(problem(b"a: 1\nb: caf\xe9\n"), "2:4: this text is not UTF-8; save the file as UTF-8");
}

#[test]
fn what_json_cannot_hold_is_refused_at_its_place() {
    for (text, expected) in [
        ("a: .inf", "1:4: JSON has no such number"),
        ("~: 1", "1:1: a key cannot be null"),
        ("a: {{ .Values.a }}", "1:5: a key cannot be a map; if this is a template"),
        ("a: &a [*a]", "1:8: this alias is inside its own anchor"),
        ("a: {<<: 1}", "1:9: << takes a map"),
        ("a:\u{a0}1\nb: 2", "a no-break space"),
        ("```yaml\na: 1\n```", "remove the Markdown fence"),
        ("a: 1\n{{- if .Values.b }}\nb: 2", "render it first"),
        ("a: !!int x", "not of the type that its tag names"),
        ("a:\n\t- b: [", "not YAML"),
        (&"- ".repeat(200), "nested more than 100 levels"),
    ] {
        assert!(problem(text).contains(expected), "{text}: {}", problem(text));
    }
}

#[test]
fn aliases_cannot_multiply_a_file() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let laughs = format!("a0: &a0 lol\n{}", (1..30).map(level).collect::<String>());
    let long_text = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a, ".repeat(90));
    for bomb in [laughs, long_text] {
        assert!(problem(bomb).contains("aliases would make this file many times its size"));
    }
    let tower = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1));
    assert!(problem(format!("a0: &a0 1\n{}", tower.collect::<String>())).contains("nested more than"));
}

#[test]
fn documents_are_written_in_kubectls_layout() {
    let document = json!({"a": [{"b": "on", "c": ["0644", "1e3"]}, []], "d": {"e": "x\ny\n", "f": {}}, "g": "1.2.3"});
    let expected =
        "a:\n- b: \"on\"\n  c:\n  - \"0644\"\n  - \"1e3\"\n- []\nd:\n  e: |\n    x\n    y\n  f: {}\ng: 1.2.3\n";
    assert_eq!(write(&document), expected);
}

fn any_json() -> impl Strategy<Value = Json> {
    let text = || prop_oneof!["[-+.0189_exob:yn~ ]{0,5}", "[ -/:-@\\[-`{-~a\n\t\r]{0,6}", "(?s).{0,4}", "a{1100}"];
    let leaf = prop_oneof![Just(Json::Null), any::<i64>().prop_map(Json::from), text().prop_map(Json::from)];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        let map = prop::collection::vec((text(), inner.clone()), 0..4).prop_map(Json::from_iter);
        prop_oneof![map, prop::collection::vec(inner, 0..4).prop_map(Json::from)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(value in any_json()) {
        let document = json!({"value": value});
        prop_assert_eq!(documents(write(&document)), [document]);
    }
}
