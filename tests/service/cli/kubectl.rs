//! Our YAML against the real kubectl's, in both directions.

use std::process::Command;

use serde_json::{Value, json};

use super::for_tenant;
use crate::support::cli::run;

const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

/// Scalars whose type YAML versions and parsers disagree on.
const SCALARS: &str = "0644 0o644 0O7 089 -0644 +1 00 0x1F 0X1f -0x1 0b101 -0b1 0b-1 0x 1_000 1__0 _1 0_8 1e3 1E+3 1e-3 \
    1. .5 -.5 +.5 .5_0 ._5 1.0 1.10 1.2.3 -0 1e400 1e18 9007199254740993 -9223372036854775808 1,000 1:30 12:30:45 \
    2024-01-02 2024-01-02T03:04:05Z y Y n N yes Yes YES yEs no NO on On oN off OFF true True tRue false ~ null Null nULL \
    inf +inf nan .Nan = << -- +";

fn read_by_kubectl(yaml: &str) -> Value {
    let mut kubectl = Command::new("kubectl");
    kubectl.args("patch --local --type merge --patch {} -o json -f -".split(' ')).env("KUBECONFIG", "/dev/null");
    run(&mut kubectl, yaml).json()["extra"].take()
}

/// A field that no rule knows passes through as it was read.
fn read_by_us(yaml: &str) -> Value {
    for_tenant("translate -o json -", yaml).json()["extra"].take()
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    let entries = SCALARS.split(' ').map(|scalar| format!("  'of {scalar}': {scalar}\n"));
    let yaml = format!("{HEAD}extra:\n{}", entries.collect::<String>());
    let (ours, theirs) = (read_by_us(&yaml), read_by_kubectl(&yaml));
    assert_eq!(theirs["of 0644"], 420);
    for (scalar, value) in theirs.as_object().unwrap() {
        assert_eq!(&ours[scalar], value, "{scalar}");
    }
}

#[test]
fn anchors_merges_keys_and_blocks_mean_what_they_mean_to_kubectl() {
    let body = r#"extra:
  one: &one {a: 1, b: 1}
  two: &two {b: 2, c: 2}
  merged: {<<: [*one, *two], c: 3}
  above: {a: 0, <<: *one}
  quoted: {"<<": *one}
  keys: {on: 1, 0x10: 2, 1.5: 3, "no": 4}
  twice: {a: 1, a: 2}
  tagged: [!!str 0644, !!int "7", !!float 1, !!bool yes, !custom 12]
  escapes: ["\x41\u00e9\U0001F600\e\_", 'it''s', "a
    b", a#b, http://a:80/b]
  literal: |+
    kept

  folded: >-
    one
    line

      indented
  last: |
    no line break at the end"#;
    let yaml = format!("{HEAD}{body}\n");
    let theirs = read_by_kubectl(&yaml);
    assert_eq!(theirs["merged"], json!({"a": 1, "b": 1, "c": 3}));
    assert_eq!(read_by_us(&yaml), theirs);
    let unfinished = yaml.trim_end();
    assert_eq!(read_by_us(unfinished), read_by_kubectl(unfinished));
}

#[test]
fn what_we_print_reads_back_the_same_in_kubectl() {
    let awkward = [
        "",
        " a",
        "a ",
        "a: b",
        "a #b",
        "- a",
        "-",
        "?",
        "*a",
        "&a",
        "!a",
        "|",
        ">",
        "%a",
        "@a",
        "`a",
        "[a]",
        "{a}",
        "a,b",
        "'",
        "\"",
        "\\",
        "---",
        "...",
        "a\n---\nb\n",
        "a\n\n",
        "\n",
        " a\nb",
        "a\n b\n\tc",
        "a \nb",
        "a\r\nb",
        "#\n#",
        "\0\u{7}\u{1b}\u{7f}",
        "a\u{85}b",
        "a\u{a0}",
        "a\u{2028}b\n",
        "\u{feff}",
        "\u{fffd}",
        "é\u{1f600}",
        ".inf",
        ".nan",
    ];
    let long = "k".repeat(2000);
    let texts: Vec<&str> = SCALARS.split(' ').chain(awkward).chain([long.as_str()]).collect();
    let as_keys: Value = texts.iter().map(|&text| (text, json!([{text: text}]))).collect();
    let extra = json!({"values": texts, "keys": as_keys, "numbers": [i64::MIN, i64::MAX, 0.1, 1e-7, 1.5e300, [], {}]});
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "extra": extra});
    assert_eq!(read_by_kubectl(for_tenant("translate -", object.to_string()).output()), extra);
}
