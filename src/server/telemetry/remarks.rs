//! Counts what a successful response has to remark: findings, and a batch's failed items.

use metrics::counter;

use crate::server::proto::{self, batch_result::Outcome};

pub trait Remarks {
    fn count_remarks(&self) {}
}

fn count_findings(findings: &[proto::Finding]) {
    for finding in findings {
        counter!("vtranslate_findings_total", "code" => finding.code.clone()).increment(1);
    }
}

impl Remarks for proto::TranslateNameResponse {}

impl Remarks for proto::GetTenantResponse {}

impl Remarks for proto::TranslateObjectResponse {
    fn count_remarks(&self) {
        count_findings(&self.findings);
    }
}

impl Remarks for proto::ComputePdbBudgetResponse {
    fn count_remarks(&self) {
        count_findings(&self.findings);
    }
}

impl Remarks for proto::CheckSchedulingResponse {
    fn count_remarks(&self) {
        count_findings(&self.findings);
    }
}

impl Remarks for proto::BatchTranslateObjectsResponse {
    fn count_remarks(&self) {
        for outcome in self.results.iter().filter_map(|result| result.outcome.as_ref()) {
            match outcome {
                Outcome::Response(response) => response.count_remarks(),
                Outcome::Error(error) => {
                    counter!("vtranslate_batch_item_refusals_total", "reason" => error.reason.clone()).increment(1);
                }
            }
        }
    }
}
