//! The three formats.

use serde_json::{Value, json};

use super::*;

#[test]
fn the_worst_comes_first() {
    let ran = vtranslate(&format!("audit -o json {EXAMPLE}"), "");
    let entries: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        brief(&entries),
        [
            "team-a/blue unschedulable db-0",
            "team-a/blue budget-blocks-drain web",
            "team-a/blue cross-tenant-anti-affinity db-0",
            "team-a/blue token-in-annotation web-0",
            "team-b/red foreign-pod-on-dedicated-node api-0",
            "team-a/blue not-spread web-0",
        ]
    );
}

#[test]
fn the_table_shortens_what_json_lists_in_full() {
    let token = json!({"metadata": {"annotations": {"vcluster.loft.sh/token-abcdefgh": "t"}}});
    let host = [nodes("a1"), replicas(BLUE, "web", &["a1"; 8].join(" "), &token)];
    let table = run("", &host).stdout;
    assert!(table.matches("token-in-annotation").count() == 5 && table.contains("and 3 more"), "{table}");
    assert_eq!(audit("", &host).len(), 8);
}

#[test]
fn users_text_stays_text() {
    let text = "\"'><script>\u{1b}[2J&amp;\u{202e}";
    let tenant = format!("team-a/{text}");
    let odd = with(node("a1"), json!({"metadata": {"name": text, "labels": {ZONE: text}}}));
    let host = [
        vec![odd, node("b1"), budget(&tenant, "web", json!({"maxUnavailable": 1}))],
        vec![pod(&tenant, "web-0", text), pod(&tenant, "web-1", text), pod(&tenant, text, "b1")],
    ];
    let page = run("--drain b1 -o html", &host).stdout;
    assert!(page.contains("<b>&quot;&#39;&gt;&lt;script&gt;\\u{1b}[2J&amp;amp;\\u{202e}</b>"), "{page}");
    assert!(
        ["<script", "\"'", "\u{1b}", "src=", "http:", "https:", "url("].iter().all(|part| !page.contains(part)),
        "{page}"
    );
    assert!(!run("--drain b1", &host).stdout.contains('\u{1b}'));
}
