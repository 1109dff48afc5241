//! Many tenants at once, with the calls that their syncers would make.

use anyhow::Result;

use super::{Tenant, Workload, budget, pods};
use crate::servers::{Lab, Server};

pub const FLEET: &str = "fleet mix";

/// Each pod is created, started, and twice found unchanged. Of ten tenants, six have the typical pod, three the small
/// one and one the large one, and one counts a budget.
pub async fn mix(lab: &Lab, server: &Server) -> Result<Workload> {
    let (small, typical, large) = (pods::parse(pods::SMALL)?, pods::parse(pods::TYPICAL)?, pods::parse(pods::LARGE)?);
    let mut exchanges = vec![];
    for index in 0..lab.options.tenants {
        let tenant = Tenant::new(lab, server, &format!("fleet-{index}"));
        let pod = match index % 10 {
            0..6 => &typical,
            6..9 => &small,
            _ => &large,
        };
        let unchanged = pods::unchanged(&tenant, pod).await?;
        exchanges.extend([pods::create(&tenant, pod).await?, pods::started(&tenant, pod).await?]);
        exchanges.extend([unchanged.clone(), unchanged]);
        if index % 10 == 0 {
            exchanges.push(budget::count(&tenant).await?);
        }
    }
    fastrand::Rng::with_seed(0).shuffle(&mut exchanges);
    Workload::mix(FLEET, exchanges)
}
