use serde_json::{Value, json};

use super::{Edit, MAX_DEPTH, MAX_OBJECT_BYTES, Node, Object, Path, Trail, View, patch};
use crate::error::{Reason, Result};

fn parse(json: &str) -> Result<Node<'_>> {
    Node::parse(json.as_bytes(), "object")
}

fn edited(json: &str, change: impl FnOnce(&mut Edit<'_, '_>) -> Result<()>) -> Result<Value> {
    let mut tree = parse(json)?;
    change(&mut Edit::new(&mut tree, Trail::root("object")))?;
    Ok(serde_json::from_slice(&tree.to_json()).unwrap())
}

#[test]
fn numbers_and_escapes_come_back_exactly() {
    let json = r#"{"a":[9223372036854775807,-9223372036854775808,18446744073709551615,0.1],"b\n":"é\u0000"}"#;
    assert_eq!(parse(json).unwrap().to_string(), json);
}

#[test]
fn a_duplicate_key_is_named_however_it_is_spelled() {
    let error = parse(r#"{"spec":[{"name":1,"x":2,"n\u0061me":3}]}"#).unwrap_err();
    assert_eq!((error.reason(), error.field()), (Reason::UnreadableObject, "object.spec[0].name"));
}

#[test]
fn raw_text_is_checked_when_it_is_read() {
    let json = r#"{"status":{"phase":"A","phase":"B"}}"#;
    let tree = parse(json).unwrap();
    assert_eq!(tree.to_string(), json);
    assert_eq!(
        View::new(&tree, Trail::root("object")).text("status.phase").unwrap_err().field(),
        "object.status.phase"
    );
    assert_eq!(edited(json, |edit| edit.set("status.x", true)).unwrap_err().field(), "object.status.phase");
}

#[test]
fn the_depth_limit_is_the_same_in_raw_text() {
    for key in ["spec", "status"] {
        let nested =
            |levels: usize| format!(r#"{{"{key}":{}"[[[["{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1));
        assert!(parse(&nested(MAX_DEPTH)).is_ok(), "{key}");
        for levels in [MAX_DEPTH + 1, 100_000] {
            assert!(parse(&nested(levels)).unwrap_err().message().contains("100 levels"), "{key}");
        }
    }
}

#[test]
fn the_size_limit_is_for_each_item_of_a_list() {
    let item = |bytes: usize| json!({"metadata": {"name": "a"}, "data": {"k": "x".repeat(bytes)}});
    let list = |items: Vec<Value>| json!({"apiVersion": "v1", "kind": "SecretList", "items": items}).to_string();
    let two = list(vec![item(MAX_OBJECT_BYTES - 100); 2]);
    let kinds: Vec<_> =
        Object::parse_all(two.as_bytes(), "related[0]").unwrap().into_iter().map(|it| it.kind).collect();
    assert_eq!(kinds, ["Secret", "Secret"]);
    let error = Object::parse_all(list(vec![item(1), item(MAX_OBJECT_BYTES)]).as_bytes(), "related[0]").unwrap_err();
    assert_eq!((error.reason(), error.field()), (Reason::TooLarge, "related[0].items[1]"));
}

#[test]
fn a_type_error_names_the_item_and_never_quotes_its_value() {
    let json = r#"{"items":[{"a.b":{}},{"a.b":"secret"}]}"#;
    let error = edited(json, |edit| edit.set(r#"items[*]["a.b"].c"#, true)).unwrap_err();
    assert_eq!(error.to_string(), r#"object.items[1]["a.b"]: must be an object, not a string"#);
}

#[test]
fn setting_makes_objects_but_never_lists() {
    let result = edited(r#"{"a":null}"#, |edit| edit.set("a.b.c", true).and_then(|()| edit.set("x.y[*].z", true)));
    assert_eq!(result.unwrap(), json!({"a": {"b": {"c": true}}}));
}

#[test]
fn a_loan_reads_and_changes_as_a_clone_does_and_leaves_its_lender_alone() {
    let json = r#"{"a":[{"b":{"c":1}},{"d":"x"}],"e":{"f":[true]},"status":{"g":{"h":null}}}"#;
    let change = |edit: &mut Edit<'_, '_>| {
        edit.set("a[*].b.c", "new")?;
        edit.remove("a[1].d")?;
        edit.push("status.g.list", 7)
    };
    let lender = parse(json).unwrap();
    let mut loan = lender.lend();
    assert_eq!((&loan, loan.to_string()), (&lender.to_static(), json.to_owned()));
    change(&mut Edit::new(&mut loan, Trail::root("object"))).unwrap();
    assert_eq!(serde_json::to_value(&loan).unwrap(), edited(json, change).unwrap());
    assert_eq!(lender.to_string(), json);

    let faulty = parse(r#"{"status":{"a":1,"a":2}}"#).unwrap();
    let error = Edit::new(&mut faulty.lend(), Trail::root("object")).set("status.b", true).unwrap_err();
    assert_eq!(error.field(), "object.status.a");
}

#[test]
fn malformed_paths_are_refused() {
    for path in ["a.b", "a[*].b", "a[0][1]", r#"a["x.y/z"].b"#, "a['\"']"] {
        assert!(path.parse::<Path>().is_ok(), "{path}");
    }
    for path in ["", ".a", "a.", "a..b", "a[", "a[-1]", "a[0]b", r#"a["x"#, "a.*", "a b"] {
        assert!(path.parse::<Path>().is_err(), "{path}");
    }
}

#[test]
fn a_patch_holds_only_what_an_api_server_would_store_differently() {
    let from = parse(r#"{"gone":1,"empty":[],"same":[{"a":1.0,"b":null}],"deep":{"a":1,"b":2}}"#).unwrap();
    let to = parse(r#"{"same":[{"a":1}],"deep":{"a":1,"b":3},"selector":{}}"#).unwrap();
    let difference = patch::diff(&from, &to).unwrap();
    assert_eq!(difference.to_string(), r#"{"deep":{"b":3},"gone":null,"selector":{}}"#);
    assert_eq!(patch::diff(&patch::apply(&from, &difference), &to), None);
}

/// Every construct, in a field that is parsed and in one that is kept raw.
const GRAMMAR: &str = r#"{"a": [1, -0, 2.5e3, true, null, {}, []], "b\n": "é\u00e9\ud83d\ude00 and 8 more",
    "status": {"x": [-1.0E+2, "\"\\\/\u001F", false, {}], "y": "past a word"}, "args": "text"}"#;

#[test]
fn what_is_read_and_written_is_what_serde_json_reads_and_writes() {
    const STRAYS: &[u8] = b"{}[]\",:\\ \n\t\x0c\x1f\x7f0-+.eEu1tnx";
    let mut random = fastrand::Rng::with_seed(0);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut json = GRAMMAR.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let (start, stray) = (random.usize(..json.len()), STRAYS[random.usize(..STRAYS.len())]);
            json.splice(start..start + random.usize(0..2), random.bool().then_some(stray));
        }
        let text = String::from_utf8_lossy(&json);
        match (Node::parse(&json, "object"), serde_json::from_slice::<Value>(&json)) {
            (Ok(tree), Ok(value)) => {
                assert_eq!(serde_json::from_slice::<Value>(&tree.to_json()).unwrap(), value, "{text}");
                assert_eq!(tree.to_json(), serde_json::to_vec(&tree).unwrap(), "{text}");
                accepted += 1;
            }
            // In raw text, a number's range and a surrogate's partner are checked only when they are read.
            (Ok(_), Err(_)) => assert!(serde_json::from_slice::<serde::de::IgnoredAny>(&json).is_ok(), "{text}"),
            (Err(error), Ok(_)) => assert!(error.message().starts_with("duplicate key"), "{text}: {error}"),
            (Err(error), Err(_)) => assert_eq!(error.reason(), Reason::UnreadableObject),
        }
    }
    assert!(accepted > 1000, "only {accepted} mutants were JSON");
}

#[test]
fn a_character_is_escaped_wherever_it_lies_in_a_word() {
    for (character, before) in (0..=0xff).map(char::from).flat_map(|c| (0..18).map(move |before| (c, before))) {
        let text = format!("{}{character}{}", "a".repeat(before), "z".repeat(before % 9));
        let json = serde_json::to_string(&text).unwrap();
        assert_eq!(Node::from(text.as_str()).to_string(), json);
        assert_eq!(parse(&json).unwrap().as_text(), Some(text.as_str()));
    }
}

#[test]
fn a_syntax_error_has_its_field_and_its_position() {
    let error = parse("{\"spec\": [{\"name\":\n tru}]}").unwrap_err();
    assert_eq!(error.to_string(), "object.spec[0].name: not JSON: expected ident at line 2 column 5");
}
