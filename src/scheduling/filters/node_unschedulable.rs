//! Cordoned nodes.

use super::{Filter, fixed};
use crate::scheduling::taints::Taint;

pub(super) const FILTER: Filter = Filter {
    name: "NodeUnschedulable",
    prepare: |scene| {
        let cordon =
            Taint { key: "node.kubernetes.io/unschedulable".into(), value: "".into(), effect: "NoSchedule".into() };
        let is_tolerated = scene.pod.tolerates(&cordon);
        fixed::refuse(scene, "node(s) were unschedulable", |node| {
            (node.unschedulable && !is_tolerated).then(|| "they are cordoned".to_owned())
        })
    },
};
