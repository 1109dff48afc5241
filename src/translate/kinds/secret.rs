//! Secret.

use super::config_map::is_sealed;
use crate::{
    error::Result,
    object::{Edit, Node},
    translate::{Kind, Lifecycle, Pass},
};

pub static SECRET: Kind = Kind {
    api_version: "v1",
    name: "Secret",
    lifecycle: Lifecycle::Data,
    rewrite,
    mutable: &["data", "immutable"],
    immutable,
    ..Kind::PLAIN
};

fn immutable(current: &Node<'_>, wanted: &Node<'_>) -> &'static [&'static str] {
    let [held, asked] = [current, wanted].map(|secret| secret.get("type").and_then(Node::as_text).unwrap_or("Opaque"));
    match (held == asked, is_sealed(current)) {
        (false, _) => &["type"],
        (true, true) => &["data", "stringData", "immutable"],
        (true, false) => &[],
    }
}

/// The host would fill a Secret of this type with a token of its own ServiceAccount.
fn rewrite<'a>(pass: &mut Pass<'a>, secret: &mut Edit<'_, 'a>) -> Result<()> {
    secret.view().flag("immutable")?;
    pass.rule("secrets.type", secret, |_, secret| {
        secret.rewrite_text("type", |kind| (kind == "kubernetes.io/service-account-token").then(|| "Opaque".into()))
    })
}
