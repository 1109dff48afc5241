//! PriorityClass.

use crate::{
    error::Result,
    kinds::{Demand, Kind},
    object::Edit,
    tenant::Naming,
    translate::Pass,
};

/// Higher values are for the host's system classes.
pub const HIGHEST_USER_PRIORITY: i64 = 1_000_000_000;

pub static PRIORITY_CLASS: Kind = Kind {
    api_version: "scheduling.k8s.io/v1",
    name: "PriorityClass",
    naming: Naming::Cluster,
    demand: |sync| Demand::of(sync.priority_classes),
    rewrite,
    mutable: &["description"],
    immutable: |_, _| &["value", "preemptionPolicy"],
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, class: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("priorityClasses", class, |_, class| {
        class.remove("globalDefault")?;
        class.set("value", class.view().integer("value")?.map(|value| value.min(HIGHEST_USER_PRIORITY)))
    })
}
