//! Secret.

use super::config_map::is_sealed;
use crate::{
    error::Result,
    object::Edit,
    translate::{Kind, Lifecycle, Pass},
};

pub static SECRET: Kind = Kind {
    api_version: "v1",
    name: "Secret",
    lifecycle: Lifecycle::Data,
    rewrite,
    mutable: &["data", "immutable"],
    immutable: |current, _| if is_sealed(current) { &["type", "data", "stringData", "immutable"] } else { &["type"] },
    ..Kind::PLAIN
};

/// The host would fill a Secret of this type with a token of its own ServiceAccount.
fn rewrite<'a>(pass: &mut Pass<'a>, secret: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("secrets.type", secret, |_, secret| {
        secret.rewrite_text("type", |kind| (kind == "kubernetes.io/service-account-token").then(|| "Opaque".into()))
    })
}
