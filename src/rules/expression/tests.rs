use serde_json::{Value, json};

use super::*;

fn evaluate(source: &str, value: &Value) -> Result<Value, String> {
    let object = json!({"metadata": {"name": "web"}, "data": {"password": "hunter2"}});
    let tenant = TenantId::new("blue", "team-a").unwrap();
    let results = source.parse::<Expression>()?.evaluate(&[value.into()], &(&object).into(), &tenant)?;
    Ok(json!(results[0]))
}

#[test]
fn an_expression_sees_the_value_the_object_and_the_tenant() {
    for (source, value, expected) in [
        ("tenant.name + '.' + value", json!("a.io"), json!("blue.a.io")),
        ("[tenant.namespace, object.metadata.name]", json!(0), json!(["team-a", "web"])),
        ("value + 1", json!(9_007_199_254_740_993_i64), json!(9_007_199_254_740_994_i64)),
        ("value.filter(x, x > 1).map(x, {'n': x})", json!([1, 2]), json!([{"n": 2}])),
        ("has(value.a) ? value.a : null", json!({"a": null}), json!(null)),
        ("value.replace('a', 'b').upperAscii().split('.')", json!("a.c"), json!(["B", "C"])),
        ("type(value) == string && value.matches('^a+$')", json!("aa"), json!(true)),
        ("strings.quote(value)", json!("a"), json!("\"a\"")),
        ("value.?a.orValue(0.5)", json!({}), json!(0.5)),
    ] {
        assert_eq!(evaluate(source, &value), Ok(expected), "{source}");
    }
}

#[test]
fn a_loop_over_a_map_goes_in_the_order_of_its_keys() {
    let keys: Vec<String> = ('a'..='z').map(String::from).collect();
    let map: Value = keys.iter().map(|key| (key, 1)).collect();
    assert_eq!(evaluate("value.map(key, key)", &map), Ok(json!(keys)));
}

#[test]
fn a_name_that_can_never_resolve_is_refused_when_it_is_compiled() {
    for (source, reason) in [
        ("valeu + 'a'", "did you mean value?"),
        ("value.map(x, y)", r#"no variable "y""#),
        ("value.toUpperCase()", "no function toUpperCase()"),
        ("tennant.name.size()", "did you mean tenant?"),
        ("now()", "no function now()"),
        ("Pod{name: 'a'}", "no type Pod"),
        ("value +", "not CEL"),
        ("", "not CEL"),
    ] {
        let error = source.parse::<Expression>().unwrap_err();
        assert!(error.contains(reason), "{source}: {error}");
    }
}

#[test]
fn a_failure_never_quotes_a_value() {
    for source in [
        "int(value)",
        "value + 1",
        "{'a': 1}[value]",
        "[1][value]",
        "value < 1",
        "'a'.matches(value + '(')",
        "value.substring(99)",
        "{value: 1, object.data.password: 2}",
        "bytes(value)",
        "value.map(x, x)",
    ] {
        let error = evaluate(source, &json!("hunter2")).unwrap_err();
        assert!(!error.contains("hunter2") && !error.contains('@'), "{source}: {error}");
    }
    assert!(evaluate("object.spec", &json!(0)).unwrap_err().contains(r#"no key "spec""#));
}

#[test]
fn work_and_results_are_bounded() {
    let many = json!(vec![1; 1000]);
    for source in ["value.map(a, value.map(b, value.map(c, 1)))", "value.all(a, value.all(b, true)) || true"] {
        assert!(evaluate(source, &many).unwrap_err().contains("too many steps"), "{source}");
    }
    let large = json!("x".repeat(1 << 20));
    assert!(evaluate("[value, value, value, value]", &large).unwrap_err().contains("larger than an object"));
}

#[test]
fn the_deepest_sources_fit_on_an_ordinary_stack() {
    let shapes = [("(", ")"), ("[", "]"), ("-(", ")"), ("", "+1"), ("", ".a"), ("", "||true"), ("", ".map(x,x)")];
    for (before, after) in shapes {
        let source = |times: usize| format!("{}value{}", before.repeat(times), after.repeat(times));
        for times in [10, 16, 17, 18, 19, 20, 400, 2000] {
            drop(evaluate(&source(times), &json!(1)));
        }
        assert!(source(4).parse::<Expression>().is_ok() && source(5000).parse::<Expression>().is_err());
    }
}
