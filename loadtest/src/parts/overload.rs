//! What happens at twice the peak?

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::find_peak;
use crate::{
    drive::{Load, drive},
    report::{Findings, Table, Target, number},
    sample::Sample,
    servers::Lab,
    workloads::{Tenant, pods},
};

/// A queue without a bound would make the long spell's calls wait this many times as long as the short one's.
const LONGER: u32 = 5;

#[derive(Debug, Serialize, Deserialize)]
pub struct Overload {
    peak: f64,
    short: Sample,
    long: Sample,
    afterwards: Sample,
}

pub async fn measure(lab: &Lab) -> Result<Overload> {
    let server = lab.translator().await?;
    let workload = pods::typical_create(&Tenant::usual(lab, &server)).await?;
    let peak = find_peak(lab, &server, &workload).await?;
    let at = |share: f64, samples| {
        drive(&server, &workload, Load::Open { per_second: share * peak }, lab.options.sample * samples)
    };
    let (mut short, mut long) = (vec![], vec![]);
    for _ in 0..lab.options.rounds {
        short.push(at(2.0, 1).await?);
        long.push(at(2.0, LONGER).await?);
    }
    let afterwards = at(0.25, 1).await?;
    let median = |samples| Sample::median(samples, |sample| sample.answered.p99);
    Ok(Overload { peak, short: median(short)?, long: median(long)?, afterwards })
}

impl Findings for Overload {
    fn targets(&self) -> Vec<Target> {
        let Sample { answered, refused, unsent, .. } = self.long;
        let goodput = self.long.per_second() / self.peak;
        let is_bounded = unsent == 0 && answered.p99 < 2.0 * self.short.answered.p99;
        let [share, answer, short, refusal] = [goodput, answered.p99, self.short.answered.p99, refused.p99].map(number);
        vec![Target {
            measure: "At twice the peak",
            goal: "goodput above 0.5; p99 not doubled in a five times longer spell; refusals ten times as quick".into(),
            measured: format!(
                "goodput {share}; p99 {answer} ms ({short} in the short spell); {refusal} ms for a refusal"
            ),
            met: goodput > 0.5 && is_bounded && refused.p99 <= answered.p99 / 10.0,
        }]
    }

    fn table(&self) -> Table {
        Table::of_samples(
            "Overload",
            format!(
                "Creates from one tenant in an open loop, with no retries, in the round with the median p99. The peak is {} calls/s.",
                number(self.peak)
            ),
            &[
                ("twice the peak", self.short),
                ("twice the peak, five times as long", self.long),
                ("a quarter of the peak, straight after", self.afterwards),
            ],
        )
    }
}
