//! The zone and region labels of bound volumes.

use super::{
    Constraints, Filter, Scene,
    bound_volumes::{BoundVolumes, Tie},
};
use crate::{error::Result, scheduling::volumes::Plan};

pub(super) const FILTER: Filter = Filter { name: "VolumeZone", prepare };

const ZONES: Tie = Tie {
    reason: "node(s) had no available volume zone",
    price: |volume| volume.zone_price(),
    admits: |volume, node| volume.foreign_zone(node).is_none(),
    advice: |volume, node| {
        let (key, value) = volume.foreign_zone(node).unwrap_or_default();
        format!("which is in {key}={value}")
    },
};

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    let Some(plan) = Plan::of(scene)? else { return Ok(Vec::new()) };
    Ok(vec![Box::new(BoundVolumes::new(ZONES, &plan, scene.caller))])
}
