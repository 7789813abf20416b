//! The loop that looks at the control plane and has its health written.

use std::{
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use kube::Client;
use tokio::time::sleep;

use super::{HealthReport, journal::Journal, judge, observe, write};

const POLL: Duration = Duration::from_secs(10);
const SECOND_LOOK: Duration = Duration::from_secs(2);

/// Polls for ever, leaving each report in `latest`. It writes only while it is the leader.
pub async fn monitor(client: Client, latest: &Mutex<HealthReport>, is_leader: &AtomicBool) {
    let mut monitor = Monitor { client, journal: Journal::default(), last_seen: None, has_warned: false };
    loop {
        let mut report = monitor.look().await;
        monitor.journal.note(&mut report, crate::model::now());
        *latest.lock().unwrap_or_else(PoisonError::into_inner) = report.clone();

        if !is_leader.load(Relaxed) {
            monitor.journal.backlog.clear();
        } else if !report.is_outage() {
            monitor.write().await;
        }
        if let Some((_, status)) = report.components().find(|(_, status)| status.reason == judge::FORBIDDEN) {
            monitor.warn_once(&status.message);
        }
        sleep(POLL).await;
    }
}

struct Monitor {
    client: Client,
    journal: Journal,
    last_seen: Option<HealthReport>,
    has_warned: bool,
}

impl Monitor {
    async fn look(&mut self) -> HealthReport {
        let mut report = observe(&self.client).await;
        let has_changed = self.last_seen.as_ref().is_some_and(|last| !report.healths().eq(last.healths()));
        if has_changed {
            // One lost request is no outage.
            sleep(SECOND_LOOK).await;
            report = observe(&self.client).await;
        }
        self.last_seen = Some(report.clone());
        report
    }

    async fn write(&mut self) {
        match write::write_backlog(&self.client, &mut self.journal).await {
            Ok(()) => {}
            Err(failure) if write::is_lasting(&failure) => {
                self.journal.backlog.clear();
                self.warn_once(&failure.message);
            }
            Err(failure) => tracing::debug!(error = failure.message, "cannot write the control plane's health yet"),
        }
    }

    fn warn_once(&mut self, why: &str) {
        if !self.has_warned {
            self.has_warned = true;
            tracing::warn!(
                "cannot keep the control plane's health ({why}): install the ControlPlaneDiagnosis CRD and grant \
                 the rights that the Helm chart does, or pass --no-control-plane"
            );
        }
    }
}
