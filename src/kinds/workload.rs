//! Workloads. Their controllers run in the virtual cluster and only their pods are synced, so these are previews.

use crate::{
    kinds::{Flow, Kind},
    object::Path,
    rules::SelectorForm,
    translate::selectors::selector,
};

const WORKLOAD: Kind = Kind {
    api_version: "apps/v1",
    flow: Flow::Preview,
    selectors: &[selector("spec.selector", SelectorForm::Selector)],
    pod_templates: &[Path::of("spec.template")],
    ..Kind::PLAIN
};

pub static DEPLOYMENT: Kind = Kind { name: "Deployment", ..WORKLOAD };
pub static STATEFUL_SET: Kind = Kind { name: "StatefulSet", ..WORKLOAD };
pub static REPLICA_SET: Kind = Kind { name: "ReplicaSet", ..WORKLOAD };
pub static DAEMON_SET: Kind = Kind { name: "DaemonSet", ..WORKLOAD };
pub static JOB: Kind = Kind { api_version: "batch/v1", name: "Job", ..WORKLOAD };
pub static CRON_JOB: Kind = Kind {
    api_version: "batch/v1",
    name: "CronJob",
    selectors: &[selector("spec.jobTemplate.spec.selector", SelectorForm::Selector)],
    pod_templates: &[Path::of("spec.jobTemplate.spec.template")],
    ..WORKLOAD
};
