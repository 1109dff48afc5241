//! `NoSchedule` and `NoExecute` taints.

use super::{Filter, fixed};
use crate::scheduling::taints::Taint;

pub(super) const FILTER: Filter = Filter {
    name: "TaintToleration",
    prepare: |scene| {
        fixed::refuse(scene, "node(s) had untolerated taint(s)", |node| {
            let Taint { key, value, effect } = scene.pod.untolerated(node)?;
            let equals = if value.is_empty() { "" } else { "=" };
            Some(format!("on the host, the pod has no toleration for {key}{equals}{value}:{effect}"))
        })
    },
};
