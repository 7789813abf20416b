//! The health of the control plane: `probe` asks, `judge` decides, `journal` keeps the changes and `write` stores them.
//! `monitor` does all that in a loop.

mod journal;
mod judge;
mod monitor;
mod probe;
#[cfg(test)]
mod tests;
mod write;

use kube::Client;
pub use monitor::monitor;

pub use crate::api::Health;
use crate::api::{ComponentHealth, ComponentName, ControlPlaneDiagnosis};

const COMPONENTS: [&str; 4] = ["apiserver", "etcd", "scheduler", "controller-manager"];

/// The health of each component. It holds no times, so a steady cluster gives equal reports.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HealthReport {
    apiserver: ComponentHealth,
    etcd: ComponentHealth,
    scheduler: ComponentHealth,
    controller_manager: ComponentHealth,
}

/// Looks at the control plane, within a few seconds whatever is down.
pub async fn observe(client: &Client) -> HealthReport {
    judge::report(&probe::ask(client).await)
}

impl HealthReport {
    #[cfg(test)]
    pub fn all_healthy() -> Self {
        let well = || ComponentHealth { health: Health::Healthy, ..Default::default() };
        Self { apiserver: well(), etcd: well(), scheduler: well(), controller_manager: well() }
    }

    /// One sentence, if the scheduler is known to be down.
    pub fn scheduler_fault(&self) -> Option<String> {
        (self.scheduler.health == Health::Unhealthy).then(|| self.scheduler.message.clone())
    }

    pub fn healths(&self) -> impl Iterator<Item = (&'static str, Health)> {
        self.components().map(|(name, status)| (name, status.health))
    }

    pub fn components(&self) -> impl Iterator<Item = (&'static str, &ComponentHealth)> {
        COMPONENTS.into_iter().zip([&self.apiserver, &self.etcd, &self.scheduler, &self.controller_manager])
    }

    pub fn diagnoses(&self) -> Vec<ControlPlaneDiagnosis> {
        self.components().map(|(name, status)| diagnosis(name, status.clone())).collect()
    }

    /// Whether the API server turned our credentials down, so that nothing could be checked.
    pub fn is_unauthorized(&self) -> bool {
        self.apiserver.reason == judge::UNAUTHORIZED
    }

    /// Whether nobody can renew a Lease.
    fn is_outage(&self) -> bool {
        self.apiserver.health == Health::Unhealthy || self.etcd.health == Health::Unhealthy
    }
}

fn diagnosis(name: &str, status: ComponentHealth) -> ControlPlaneDiagnosis {
    let named = ControlPlaneDiagnosis::new(name, ComponentName { component: name.into() });
    ControlPlaneDiagnosis { status: Some(status), ..named }
}
