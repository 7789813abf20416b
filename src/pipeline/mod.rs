//! The one diagnoser behind `run`, `explain` and `wait`. It does no I/O and is told the time.
//!
//! Objects come in through `updates` or `snapshot`. What else it needs it asks for in a `Request`, which the command
//! answers from a cluster or from files. `runs` takes ended runs to a verdict, and `states` what is stuck. `investigations`
//! looks for the mistakes behind their findings, and hands those to the `Recorder`. With a Prometheus, `look_backs` adds what a
//! container really used, and `child_kills` finds the OOM kills that no status shows.

mod backlog;
mod child_kills;
mod investigations;
mod logs;
mod look_backs;
mod patience;
mod quiet_failures;
mod request;
mod runs;
mod server_logs;
mod snapshot;
mod states;
#[cfg(test)]
mod tests;
mod updates;
mod waiting;

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use backlog::Backlog;
use child_kills::ChildKills;
use investigations::Investigations;
use logs::{LiveLogs, SharedLogs};
use look_backs::LookBacks;
pub use look_backs::PrometheusSource;
use quiet_failures::QuietFailures;
pub use request::{Asker, LogKey, LogUse, Purpose, Request, Responder, Response, RunKey, Urgency};
use server_logs::ServerLogs;
use waiting::WaitingRuns;

use crate::{
    cluster::Cluster,
    diagnose::{
        notice::{Patience, SuspectId, Suspects},
        world::Objects,
    },
    model::{Name, Pod, Seconds, Time},
    record::Recorder,
};

/// How long a proven cause still waits for its log, and a standby for the leader to count a failure.
const LINGER: Seconds = 80;
const SWEEP_EVERY: Seconds = 30;
/// Bounded steps keep the watches flowing during a large start-up.
const SUSPECTS_PER_TICK: usize = 2000;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub input: Input,
    pub patience: Patience,
    pub reads_logs: bool,
    /// Whether the checks may have objects fetched. If not, they see only the cache.
    pub investigates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// More may come, so it pays to wait for evidence, and memory needs bounds.
    Watch,
    /// All that will ever be known is there at the start.
    Snapshot,
}

/// Something that is no finding, but that a command may want to log or count.
pub enum Remark {
    /// A run's end was stamped by a clock that is this far ahead.
    SkewedClock { pod: Arc<Pod>, ahead: Seconds },
    /// A pod's runs were given up on for lack of room.
    NoRoom,
    /// A run was left out: its Events have expired, and without them any cause would be a guess.
    TooOld { pod: Arc<Pod>, container: Name },
    /// Why a workload's revisions could not be read.
    NoRevisions(String),
    /// Whether Prometheus had an answer, or why not.
    Prometheus(Result<(), String>),
}

pub struct Pipeline {
    pub cluster: Cluster,
    pub recorder: Recorder,
    /// Absent without a Prometheus.
    pub history: Option<PrometheusSource>,
    /// The whole objects that all investigations share. A watch has none, since they would go stale.
    pub objects: Option<Objects>,
    /// In a snapshot, what the checks asked for and could not be given.
    pub unread: BTreeSet<String>,
    settings: Settings,
    suspects: Suspects,
    waiting: WaitingRuns,
    investigations: Investigations,
    look_backs: LookBacks,
    child_kills: ChildKills,
    quiet_failures: QuietFailures,
    live_logs: LiveLogs,
    shared_logs: SharedLogs,
    server_logs: ServerLogs,
    /// Pods whose ended runs are still to be compared with the ledgers.
    backlog: Backlog,
    /// On a standby, pods that the platform stopped and that have just been deleted, in case no leader saw them go.
    departed: VecDeque<(Time, Arc<Pod>)>,
    requests: Vec<Request>,
    remarks: Vec<Remark>,
    /// Whether to conclude anything: not before the first lists are in, and not on a standby.
    is_active: bool,
    swept: Time,
    ticked: Time,
}

impl Pipeline {
    pub fn new(settings: Settings, cluster: Cluster, recorder: Recorder) -> Self {
        Self {
            cluster,
            recorder,
            history: None,
            objects: (settings.input == Input::Snapshot).then(Objects::default),
            unread: BTreeSet::new(),
            settings,
            suspects: Suspects::default(),
            waiting: WaitingRuns::default(),
            investigations: Investigations::default(),
            look_backs: LookBacks::default(),
            child_kills: ChildKills::default(),
            quiet_failures: QuietFailures::default(),
            live_logs: LiveLogs::new(settings.input),
            shared_logs: SharedLogs::new(settings.input),
            server_logs: ServerLogs::default(),
            backlog: Backlog::default(),
            departed: VecDeque::new(),
            requests: Vec::new(),
            remarks: Vec::new(),
            is_active: settings.input == Input::Snapshot,
            swept: 0,
            ticked: 0,
        }
    }

    /// On becoming active it goes over every pod again, since a former leader may have left work undone.
    pub fn set_active(&mut self, is_active: bool, now: Time) {
        let takes_over = is_active && !self.is_active;
        self.is_active = is_active;
        if takes_over {
            self.rescan(now);
            for (_, pod) in std::mem::take(&mut self.departed) {
                self.examine_pod_state(&pod, now);
                self.suspects.remove(SuspectId::Pod(pod.id));
            }
        }
    }

    /// Compares every pod and owner with the ledgers again.
    pub fn rescan(&mut self, now: Time) {
        for pod in self.cluster.pods() {
            if pod.runs().next().is_some() {
                self.backlog.add(pod);
            }
            self.suspects.recheck(pod, now);
        }
        for owner in self.cluster.owners().filter(|owner| owner.is_troubled()) {
            self.suspects.add(SuspectId::Owner(owner.key()));
        }
        self.waiting.reconsider_all();
        self.recorder.take_over(now);
    }

    /// Does whatever the passing of time calls for.
    pub fn tick(&mut self, now: Time) {
        if now - self.swept >= SWEEP_EVERY {
            self.swept = now;
            self.cluster.sweep(now);
            self.sweep_investigations();
        }
        self.work_off_backlog(now);
        for subject in self.suspects.due(now, SUSPECTS_PER_TICK) {
            self.look_at(subject, now);
        }
        // Waits are in whole seconds.
        if self.ticked != now {
            self.ticked = now;
            self.cluster.end_mutes(now);
            self.tick_look_backs(now);
            self.search_for_child_kills_if_due(now);
            for pod in self.waiting.pods() {
                self.advance_runs_of(pod, now);
            }
        }
        self.live_logs.expire(now);
        self.shared_logs.expire(now);
        self.server_logs.expire(now);
        self.departed.retain(|(deleted, _)| now - deleted <= LINGER);
    }

    /// Whether more objects may come.
    fn is_watching(&self) -> bool {
        self.settings.input == Input::Watch
    }

    pub fn take_remarks(&mut self) -> Vec<Remark> {
        std::mem::take(&mut self.remarks)
    }

    /// How many failures are still being examined.
    pub fn unfinished(&self) -> usize {
        self.waiting.len() + self.investigations.open() + if self.is_active { self.backlog.len() } else { 0 }
    }

    pub fn suspects(&self) -> usize {
        self.suspects.len()
    }
}
