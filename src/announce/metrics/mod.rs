//! The Prometheus metrics that follow the diagnoses.

mod encode;
mod series;

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::histogram::Histogram};

use self::series::ExportedSeries;
use super::{Sink, View};
use crate::{model::Time, record::Written};

/// Clones share their values, so the main loop updates one while the HTTP server reads another.
#[derive(Clone, Debug)]
pub struct DiagnosisMetrics {
    series: Arc<Mutex<ExportedSeries>>,
    pub time_to_diagnosis: Histogram,
}

impl Default for DiagnosisMetrics {
    fn default() -> Self {
        let time_to_diagnosis = Histogram::new([0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0]);
        Self { series: Arc::default(), time_to_diagnosis }
    }
}

impl Sink for DiagnosisMetrics {
    fn on_written(&mut self, written: &Written, view: &View, _: Time) {
        if let Some(diagnosis) = view.recorder.diagnosis(written.after.key()) {
            self.series().count(diagnosis, written.counted.len());
        }
        for noticed in written.counted.iter().filter_map(|finding| finding.noticed) {
            self.time_to_diagnosis.observe(noticed.elapsed().as_secs_f64());
        }
    }

    fn tick(&mut self, view: &View, now: Time) {
        self.series().refresh(view, now);
    }
}

impl DiagnosisMetrics {
    pub fn series(&self) -> MutexGuard<'_, ExportedSeries> {
        self.series.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The series for a scraper that last came at this time.
    pub fn collector(&self, last_scrape: Option<Instant>) -> Box<dyn Collector> {
        Box::new(Scrape { metrics: self.clone(), last_scrape })
    }
}

#[derive(Debug)]
struct Scrape {
    metrics: DiagnosisMetrics,
    last_scrape: Option<Instant>,
}

impl Collector for Scrape {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        self.metrics.series().encode(encoder, self.last_scrape)
    }
}
