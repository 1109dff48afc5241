//! Pod. Its rewrites are in `translate/pod/`, because templates share them.

mod conditions;
mod containers;
mod deletion;
mod gates;
mod late_sources;
mod merge;
mod readiness;
mod resize;
mod token_secret;
mod tolerations;
mod way_back;

use super::Kind;
use crate::{budget, translate::pod::rewrite_pod};

pub static POD: Kind = Kind {
    api_version: "v1",
    name: "Pod",
    rewrite: rewrite_pod,
    merge: merge::MERGE,
    patched_subresources: &["ephemeralcontainers", "resize", "status"],
    deletion: deletion::DELETION,
    way_back: way_back::take_status_and_node,
    order: |exchange| {
        late_sources::await_them(exchange);
        budget::raise_first(exchange)?;
        token_secret::keep(exchange)
    },
    unread: &["metadata.managedFields"],
    ..Kind::PLAIN
};
