//! The operator's own health, and the answer to a scrape.

#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use prometheus_client::{
    encoding::text,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::{Metric, Registry},
};

use crate::{
    announce::metrics::DiagnosisMetrics,
    cluster::{Source, Update},
    control_plane::{Health, HealthReport},
    model::Time,
};

/// A new scraper has not seen a counter this young. An older one it may have seen from another address.
const YOUNG: Duration = Duration::from_secs(120);
const FORGET_SCRAPER: Duration = Duration::from_secs(900);

type Labelled<const N: usize, M> = Family<[(&'static str, String); N], M>;

pub struct Metrics {
    registry: Registry,
    pub diagnoses: DiagnosisMetrics,
    pub watch_errors: Labelled<2, Counter>,
    pub write_errors: Labelled<2, Counter>,
    dropped: Labelled<1, Counter>,
    queue_depth: Labelled<1, Gauge>,
    pub undecodable: Labelled<1, Counter>,
    pub skewed_runs: Counter,
    pub outside_edits: Counter,
    watch_age: Labelled<1, Gauge>,
    control_plane: Labelled<1, Gauge>,
    /// Since when each watch has been broken, if it is.
    watches: Mutex<HashMap<Source, Option<Time>>>,
    last_scrapes: Mutex<HashMap<IpAddr, Instant>>,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("poddiag");
        let into = &mut registry;
        let diagnoses = DiagnosisMetrics::default();
        let help = "From the arrival of an ended run to the write that counts it";
        into.register("time_to_diagnosis_seconds", help, diagnoses.time_to_diagnosis.clone());
        let metrics = Self {
            diagnoses,
            watch_age: add(into, "watch_age_seconds", "How long a kind's watch has been broken, or 0"),
            control_plane: add(into, "control_plane_healthy", "1 or 0 for each component whose health is known"),
            watches: Mutex::default(),
            last_scrapes: Mutex::default(),
            watch_errors: add(into, "watch_errors", "Failed lists and watches"),
            write_errors: add(into, "write_errors", "Failed writes to the API server"),
            dropped: add(into, "dropped", "Work that was given up on"),
            queue_depth: add(into, "queue_depth", "Work that waits"),
            undecodable: add(into, "undecodable_objects", "Objects that could not be read and were left alone"),
            skewed_runs: add(into, "clock_skewed_runs", "Runs whose end was stamped by a node clock that is off"),
            outside_edits: add(into, "outside_edits", "Changes to a diagnosis that this operator did not make"),
            registry,
        };
        // increase() sees the first drop only if a 0 came before it.
        for what in ["failures", "logs", "events", "webhooks"] {
            metrics.count_dropped(what, 0);
        }
        metrics
    }
}

impl Metrics {
    pub fn count_dropped(&self, what: &str, count: u64) {
        self.dropped.get_or_create(&[("what", what.into())]).inc_by(count);
    }

    pub fn set_queue_depth(&self, queue: &str, depth: usize) {
        self.queue_depth.get_or_create(&[("queue", queue.into())]).set(depth as i64);
    }

    pub fn on_update(&self, update: &Update, now: Time) {
        match update {
            Update::Failed { source, .. } => {
                lock(&self.watches).entry(source.clone()).or_default().get_or_insert(now);
            }
            Update::Listed(source, _) | Update::Recovered(source) => {
                lock(&self.watches).insert(source.clone(), None);
            }
            _ => {}
        }
    }

    /// Every series. `scraper` is the address of a Prometheus, and `None` for anyone who keeps no history.
    pub fn scrape(&self, control_plane: &HealthReport, scraper: Option<IpAddr>, now: Time) -> String {
        self.set_control_plane(control_plane);
        self.set_watch_ages(now);
        let last_scrape = scraper.and_then(|address| self.note_scrape(address));
        let mut diagnoses = Registry::default();
        diagnoses.register_collector(self.diagnoses.collector(last_scrape));
        classic_text(&diagnoses) + &classic_text(&self.registry)
    }

    fn set_control_plane(&self, report: &HealthReport) {
        self.control_plane.clear();
        for (component, health) in report.healths().filter(|(_, health)| *health != Health::Unknown) {
            let is_healthy = health == Health::Healthy;
            self.control_plane.get_or_create(&[("component", component.into())]).set(is_healthy.into());
        }
    }

    /// A kind that is watched in several namespaces shows the watch that has been broken longest.
    fn set_watch_ages(&self, now: Time) {
        self.watch_age.clear();
        for (source, broken_since) in lock(&self.watches).iter() {
            let age = broken_since.map_or(0, |since| now - since);
            let oldest = self.watch_age.get_or_create(&[("kind", source.kind.to_string())]);
            oldest.set(oldest.get().max(age));
        }
    }

    /// Returns when this scraper last came.
    fn note_scrape(&self, scraper: IpAddr) -> Option<Instant> {
        let mut scrapes = lock(&self.last_scrapes);
        let now = Instant::now();
        scrapes.retain(|_, at| now - *at < FORGET_SCRAPER);
        let previous = scrapes.insert(scraper, now);
        previous.or(now.checked_sub(YOUNG))
    }
}

fn add<M: Metric + Default + Clone>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// The library writes OpenMetrics, whose counters are declared without `_total`. promtool and older scrapers need it.
fn classic_text(registry: &Registry) -> String {
    let mut page = String::new();
    // Writing to a String cannot fail.
    let _ = text::encode_registry(&mut page, registry);
    let counters = page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.strip_suffix(" counter"));
    let headings: Vec<_> = counters.flat_map(|name| [format!("# HELP {name} "), format!("# TYPE {name} ")]).collect();
    for heading in headings {
        if let Some(start) = page.find(&heading) {
            page.insert_str(start + heading.len() - 1, "_total");
        }
    }
    page
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
