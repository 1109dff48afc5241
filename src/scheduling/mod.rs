//! Where a pod could run, as kube-scheduler would decide it.

mod snapshot;
mod taints;
mod wire;

pub use snapshot::trim;
pub use taints::tolerates;
