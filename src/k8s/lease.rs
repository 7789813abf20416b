//! Leader election on a Lease.
//!
//! kube has none, and kube-lease-manager neither tells a leader that it is cut off nor keeps clocks apart. Here a leader
//! may write only until a deadline that each renewal moves, and a standby times the Lease on its own clock.

#[cfg(test)]
mod tests;

use std::time::Duration;

use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{Api, Client, api::PostParams, core::ObjectMeta};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use super::within;
use crate::error::{ApiError, Error};

/// How long a Lease must stand still before a standby takes it.
const LEASE_DURATION: Duration = Duration::from_secs(15);
/// How long after a renewal the leader may still start a write.
const WRITE_WINDOW: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(4);

/// What the election tells the main loop.
#[derive(Clone, Default)]
pub struct Leadership {
    until: Option<Instant>,
    /// Why the last attempt failed, if it did.
    pub failure: Option<ApiError>,
}

impl Leadership {
    pub fn is_held(&self) -> bool {
        self.until.is_some_and(|until| Instant::now() < until)
    }
}

pub struct Candidate {
    api: Api<Lease>,
    name: String,
    identity: String,
    last_seen: Option<SeenLease>,
}

struct SeenLease {
    lease: Lease,
    /// By our own clock.
    unchanged_since: Instant,
}

enum LeaseRole {
    Leader,
    Standby,
}

impl Candidate {
    /// Fails if the Lease could never be taken, so that a missing right does not leave a silent standby.
    pub async fn new(client: Client, namespace: &str, name: &str) -> Result<Self, Error> {
        let api = Api::namespaced(client, namespace);
        let candidate = Self { api, name: name.into(), identity: new_identity(), last_seen: None };
        match within(LEASE_DURATION, candidate.dry_run()).await {
            Err(error) if matches!(error.code, Some(401 | 403 | 404)) => {
                let action = format!(
                    "use the Lease {namespace}/{name} (grant get, create and update on it, or choose another with --lease-namespace)"
                );
                Err(Error::api(&action, error))
            }
            _ => Ok(candidate),
        }
    }

    async fn dry_run(&self) -> kube::Result<Lease> {
        let params = PostParams { dry_run: true, ..Default::default() };
        match self.api.get_opt(&self.name).await? {
            Some(lease) => self.api.replace(&self.name, &params, &lease).await,
            None => self.api.create(&params, &self.blank()).await,
        }
    }

    /// Takes part in the election until the receiver is dropped, then hands over.
    pub async fn run(mut self, leadership: watch::Sender<Leadership>, is_ready: impl Fn() -> bool) {
        // A replica that is still listing would keep the Lease from a warm one.
        while !is_ready() && !leadership.is_closed() {
            sleep(Duration::from_millis(50)).await;
        }
        while !leadership.is_closed() {
            let pause = self.attempt(&leadership).await;
            tokio::select! {
                () = sleep(pause) => {}
                () = leadership.closed() => {}
            }
        }
        self.release().await;
    }

    /// Tries once to lead and tells how it went. Returns the pause before the next attempt.
    async fn attempt(&mut self, leadership: &watch::Sender<Leadership>) -> Duration {
        // A standby may start its count as soon as the write lands, however late the answer reaches us.
        let asked = Instant::now();
        match within(TIMEOUT, self.take_or_renew()).await {
            Ok(LeaseRole::Leader) => {
                leadership.send_replace(Leadership { until: Some(asked + WRITE_WINDOW), failure: None });
                RENEW_EVERY
            }
            Ok(LeaseRole::Standby) => {
                leadership.send_replace(Leadership::default());
                LOOK_EVERY
            }
            Err(error) if error.is_conflict() => LOOK_EVERY,
            Err(failure) => {
                leadership.send_modify(|leadership| leadership.failure = Some(failure));
                RENEW_EVERY
            }
        }
    }

    async fn take_or_renew(&mut self) -> kube::Result<LeaseRole> {
        let current = self.api.get_opt(&self.name).await?;
        // A Lease that somebody deleted still counts as it was last seen, since its holder may be writing.
        if let Some(lease) = &current {
            self.observe(lease);
        }
        if self.is_held_by_another() {
            return Ok(LeaseRole::Standby);
        }
        let spec = Some(self.next_spec());
        let params = PostParams::default();
        let written = match current {
            Some(lease) => self.api.replace(&self.name, &params, &Lease { spec, ..lease }).await?,
            None => self.api.create(&params, &Lease { spec, ..self.blank() }).await?,
        };
        self.last_seen = Some(SeenLease { lease: written, unchanged_since: Instant::now() });
        Ok(LeaseRole::Leader)
    }

    fn observe(&mut self, lease: &Lease) {
        let unchanged_since = match &self.last_seen {
            Some(seen) if seen.lease.spec == lease.spec => seen.unchanged_since,
            _ => Instant::now(),
        };
        self.last_seen = Some(SeenLease { lease: lease.clone(), unchanged_since });
    }

    fn is_ours(&self) -> bool {
        self.last_seen.as_ref().and_then(SeenLease::holder) == Some(&self.identity)
    }

    fn is_held_by_another(&self) -> bool {
        let Some(seen) = &self.last_seen else { return false };
        let has_expired = seen.unchanged_since.elapsed() >= LEASE_DURATION;
        seen.holder().is_some() && !self.is_ours() && !has_expired
    }

    /// What to write in order to take or renew the Lease.
    fn next_spec(&self) -> LeaseSpec {
        let old = self.last_seen.as_ref().and_then(|seen| seen.lease.spec.clone()).unwrap_or_default();
        let now = Some(MicroTime(jiff::Timestamp::now()));
        let transitions = match old.lease_transitions {
            None => 0,
            Some(count) if self.is_ours() => count,
            Some(count) => count.saturating_add(1),
        };
        LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(LEASE_DURATION.as_secs() as i32),
            acquire_time: if self.is_ours() { old.acquire_time } else { now.clone() },
            renew_time: now,
            lease_transitions: Some(transitions),
            ..Default::default()
        }
    }

    /// Spares a standby the wait for the Lease to expire.
    async fn release(self) {
        if !self.is_ours() {
            return;
        }
        let Some(SeenLease { mut lease, .. }) = self.last_seen else { return };
        lease.spec.get_or_insert_default().holder_identity = None;
        let released = within(TIMEOUT, self.api.replace(&self.name, &PostParams::default(), &lease)).await;
        if released.is_err() {
            tracing::warn!("could not release the Lease; a standby will take it when it expires");
        }
    }

    fn blank(&self) -> Lease {
        Lease { metadata: ObjectMeta { name: Some(self.name.clone()), ..Default::default() }, spec: None }
    }
}

impl SeenLease {
    fn holder(&self) -> Option<&str> {
        self.lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
    }
}

/// The pod's name, and something that tells this process from an earlier one in the same pod.
fn new_identity() -> String {
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "poddiag".into());
    format!("{host}_{:x}", jiff::Timestamp::now().as_nanosecond() ^ i128::from(std::process::id()))
}
