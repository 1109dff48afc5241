//! `spec.nodeSelector` and required node affinity.

use super::{Filter, fixed};
use crate::scheduling::wire::shortened;

pub(super) const FILTER: Filter = Filter {
    name: "NodeAffinity",
    prepare: |scene| {
        fixed::refuse(scene, "node(s) didn't match Pod's node affinity/selector", |node| {
            if let Some((key, value)) = scene.pod.missing_label(node) {
                return Some(format!(
                    "on the host, the pod's nodeSelector asks for {}={}",
                    shortened(key),
                    shortened(value)
                ));
            }
            let is_admitted = scene.pod.node_affinity.admits(node);
            (!is_admitted).then(|| "they meet no term of the pod's required node affinity".to_owned())
        })
    },
};
