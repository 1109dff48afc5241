//! Whether this replica should get calls, told alike to `/readyz` and to gRPC health.

use std::sync::atomic::{AtomicBool, Ordering};

use tonic_health::{ServingStatus, server::HealthReporter};

use crate::api::proto::SERVICE_NAME;

#[derive(Debug, Default)]
pub struct Readiness {
    ready: AtomicBool,
    pub health: HealthReporter,
}

impl Readiness {
    pub async fn set(&self, ready: bool) {
        let status = if ready { ServingStatus::Serving } else { ServingStatus::NotServing };
        for service in ["", SERVICE_NAME] {
            self.health.set_service_status(service, status).await;
        }
        self.ready.store(ready, Ordering::Relaxed);
    }

    pub fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed)
    }
}
