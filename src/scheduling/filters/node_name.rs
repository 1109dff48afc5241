//! `spec.nodeName`.

use super::{Filter, fixed};
use crate::scheduling::wire::shortened;

pub(super) const FILTER: Filter = Filter {
    name: "NodeName",
    prepare: |scene| {
        fixed::refuse(scene, "node(s) didn't match the requested node name", |node| {
            (!scene.pod.may_be_bound_to(node))
                .then(|| format!("the pod's nodeName is {}", shortened(&scene.pod.node_name)))
        })
    },
};
