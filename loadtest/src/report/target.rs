//! A figure beside what it should be.

use super::number;

pub struct Target {
    pub measure: &'static str,
    pub goal: String,
    pub measured: String,
    pub met: bool,
}

impl Target {
    /// Nothing, if there is no figure.
    pub fn at_least(measure: &'static str, limit: f64, figure: Option<f64>) -> Option<Self> {
        figure.map(|figure| Self {
            measure,
            goal: format!("at least {limit}"),
            measured: number(figure),
            met: figure >= limit,
        })
    }

    pub fn at_most(measure: &'static str, limit: f64, figure: Option<f64>) -> Option<Self> {
        figure.map(|figure| Self {
            measure,
            goal: format!("at most {limit}"),
            measured: number(figure),
            met: figure <= limit,
        })
    }

    pub fn cells(self) -> Vec<String> {
        vec![self.measure.into(), self.goal, self.measured, if self.met { "yes" } else { "NO" }.into()]
    }
}
