//! Pod. Its rewrites are in `translate/pod/`, because templates share them.

use crate::translate::{Kind, Lifecycle, Status, pod::rewrite_pod};

pub static POD: Kind = Kind {
    api_version: "v1",
    name: "Pod",
    lifecycle: Lifecycle::Pod,
    rewrite: rewrite_pod,
    // The host's LimitRange or a sidecar can change the class there, and the field is immutable.
    // Each cluster makes its own claims from templates, under names that the other does not have.
    status: Status::Mirrored { except: &["qosClass", "resourceClaimStatuses"], references: &[] },
    ..Kind::PLAIN
};
