//! Why memory ran out: a leak, a spike, or a limit below the steady need.

use super::{
    Matchers,
    curve::{self, Climb},
    replicas::SteadyRun,
};
use crate::{
    api::{self, MemoryPattern},
    model::{Sample, Seconds, Time},
    text,
};

const MEBIBYTE: u64 = 1 << 20;
const SHORTEST_RUN: Seconds = 30;
/// Growth that is over this soon may be a program that loads its data.
const MAY_BE_LOADING: Seconds = 600;
/// From this share of the limit on, there is no room for ordinary ups and downs.
const TIGHT: f64 = 0.8;
/// Where it reached no limit of its own, less growth than this is not what filled the node or the pod.
const LEAST_LEAK_WITHOUT_A_LIMIT: f64 = (256 * MEBIBYTE) as f64;

/// The curve of one run, or of one worker's life in a container that lives on.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryUse {
    pub pattern: Pattern,
    /// The limit that it is known to have reached.
    pub limit: Option<u64>,
    pub samples: Vec<Sample>,
    pub source: SeriesSource,
}

/// Where series come from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeriesSource {
    /// How the command line reaches the server.
    pub address: String,
    /// What every query must also match.
    pub matchers: Matchers,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Leak {
        per_second: f64,
        from: u64,
        to: u64,
        during: Seconds,
        /// Whether it was over so soon that it could have been the program's start.
        may_be_loading: bool,
    },
    Spike {
        level: u64,
        /// How long before the kill it was last seen at that level.
        within: Seconds,
    },
    TooSmall {
        level: u64,
        peak: u64,
        /// The pod that showed the need, if this run did not.
        seen_in: Option<String>,
    },
    Unknown(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    TooShort,
    NoSamples,
    /// It grew, but had not yet become ready.
    StillStarting,
    /// It grew, as a heap does that may grow past the limit.
    HeapSetting,
    /// It grew slowly in the last part of its life, which is all that was seen.
    OnlyTheEndSeen,
    NoShape,
}

/// One run that ran out of memory.
pub struct Life<'a> {
    pub began: Time,
    /// Whether it really began before that, which is only as far as was looked back.
    pub is_older: bool,
    pub ended: Time,
    pub samples: &'a [Sample],
    pub limit: Option<u64>,
    /// Why steady growth would be no leak.
    pub excuse: Option<Doubt>,
}

impl Life<'_> {
    pub fn pattern(&self, other: Option<SteadyRun>) -> Pattern {
        let own = self.own_pattern();
        match other.filter(|other| self.is_explained_by(other, &own)) {
            Some(SteadyRun { pod, level, peak }) => Pattern::TooSmall { level, peak, seen_in: Some(pod) },
            None => own,
        }
    }

    /// Whether another run says more about the need than this run's own curve.
    fn is_explained_by(&self, other: &SteadyRun, own: &Pattern) -> bool {
        let Some(limit) = self.limit else { return false };
        let needs_more = other.level as f64 >= 0.9 * limit as f64 && other.peak as f64 >= curve::peak(self.samples);
        // One that stayed within this limit may have been cut off by it, or be the last samples of another leak.
        let has_had_room = other.peak > limit;
        needs_more
            && match own {
                Pattern::Unknown(Doubt::TooShort | Doubt::NoSamples) => true,
                // A run that lived long within the limit speaks for itself. An older revision may have needed more.
                Pattern::Leak { .. } | Pattern::Spike { .. } => has_had_room && self.lived() < MAY_BE_LOADING,
                _ => has_had_room,
            }
    }

    fn lived(&self) -> Seconds {
        self.ended - self.began
    }

    fn own_pattern(&self) -> Pattern {
        let settled = curve::settled(self.samples, self.began, self.ended);
        if self.samples.is_empty() && self.lived() >= 4 * SHORTEST_RUN {
            return Pattern::Unknown(Doubt::NoSamples);
        }
        if settled.len() < 2 || self.lived() < SHORTEST_RUN {
            return Pattern::Unknown(Doubt::TooShort);
        }
        let found = self.leak(settled).or_else(|| self.pattern_of_its_level(settled));
        found.unwrap_or(Pattern::Unknown(Doubt::NoShape))
    }

    fn leak(&self, samples: &[Sample]) -> Option<Pattern> {
        // Two samples are enough if the kill lies in line with them.
        let kill =
            self.limit.filter(|_| samples.len() == 2).map(|limit| Sample { at: self.ended, value: limit as f64 });
        let Climb { per_second, first, last } = curve::climb(&[samples, kill.as_slice()].concat())?;
        let scale = self.limit.map_or(curve::peak(samples), |limit| limit as f64);
        let recent_peak = curve::peak(&samples[samples.len() * 2 / 3..]);
        let at_the_kill = recent_peak + per_second * (self.ended - samples.last()?.at) as f64;
        let least_growth = if self.limit.is_some() { 0.1 * scale } else { LEAST_LEAK_WITHOUT_A_LIMIT.max(scale / 2.0) };
        if per_second * ((last.at - first.at) as f64) < least_growth || at_the_kill < TIGHT * scale {
            return None;
        }
        let (last, may_be_loading) = (samples.last()?, self.lived() < MAY_BE_LOADING);
        let (from, to, during) = (first.value as u64, recent_peak as u64, last.at - first.at);
        Some(self.excuse.map_or(Pattern::Leak { per_second, from, to, during, may_be_loading }, Pattern::Unknown))
    }

    /// For a run that stayed at one level for most of its life.
    fn pattern_of_its_level(&self, samples: &[Sample]) -> Option<Pattern> {
        let (limit, level) = (self.limit? as f64, curve::middle(samples)?.value);
        // Of two samples, the median is neither.
        let level = if samples.len() == 2 { samples[0].value } else { level };
        if level >= TIGHT * limit && self.may_be_the_end_of_a_leak(samples, limit) {
            return Some(Pattern::Unknown(Doubt::OnlyTheEndSeen));
        }
        if level >= TIGHT * limit {
            return Some(Pattern::TooSmall { level: level as u64, peak: curve::peak(samples) as u64, seen_in: None });
        }
        let calm = samples.iter().rposition(|sample| sample.value <= level + (limit - level) / 4.0)?;
        let within = self.ended - samples[calm].at;
        let is_sudden = within <= (3 * curve::spacing(samples)?).max((self.lived() / 4).min(900));
        if is_sudden && calm > 0 {
            return Some(Pattern::Spike { level: level as u64, within });
        }
        // A leak may set in late.
        self.leak(&samples[calm..]).filter(|_| calm > 0)
    }

    /// The last hours of a slow leak look almost level.
    fn may_be_the_end_of_a_leak(&self, samples: &[Sample], limit: f64) -> bool {
        let misses_the_start = self.is_older || self.samples[0].at - self.began > self.lived() / 3;
        let grows = |climb: Climb| climb.per_second * (climb.last.at - climb.first.at) as f64 >= 0.002 * limit;
        misses_the_start && curve::climb(samples).is_some_and(grows)
    }
}

impl MemoryUse {
    /// Whether the need was seen in a run with more room. A peak within the limit may have been cut off by it.
    pub fn shows_the_whole_need(&self) -> bool {
        matches!(self.pattern, Pattern::TooSmall { peak, seen_in: Some(_), .. } if Some(peak) > self.limit)
    }

    /// The limit that would leave room above the need, where that is known.
    pub fn fitting_limit(&self) -> Option<u64> {
        let Pattern::TooSmall { peak, .. } = &self.pattern else { return None };
        let room = if self.shows_the_whole_need() { 1.3 } else { 1.5 };
        let bytes = (*peak.max(&self.limit?) as f64 * room).min(1e15) as u64;
        Some(bytes.next_multiple_of(if bytes < 1024 * MEBIBYTE { 16 * MEBIBYTE } else { 128 * MEBIBYTE }))
    }

    pub fn description(&self) -> api::Memory {
        let (pattern, steady, per_second) = match self.pattern {
            Pattern::Leak { per_second, .. } => (MemoryPattern::Leak, None, Some(per_second)),
            Pattern::Spike { level, .. } => (MemoryPattern::Spike, Some(level), None),
            Pattern::TooSmall { level, .. } => (MemoryPattern::TooSmall, Some(level), None),
            Pattern::Unknown(_) => (MemoryPattern::Unknown, None, None),
        };
        let curve = if self.samples.len() < 2 { Vec::new() } else { curve::resampled(&self.samples, api::CURVE_ITEMS) };
        api::Memory {
            pattern,
            limit_bytes: self.limit.map(|bytes| bytes as i64),
            peak_bytes: (!self.samples.is_empty()).then(|| curve::peak(&self.samples) as i64),
            steady_bytes: steady.map(|bytes| bytes as i64),
            growth_bytes_per_hour: per_second.map(|rate| (rate * 3600.0) as i64),
            from: self.samples.first().and_then(|sample| api::stamp(sample.at)),
            to: self.samples.last().and_then(|sample| api::stamp(sample.at)),
            curve_mebibytes: curve.into_iter().map(|bytes| (bytes / MEBIBYTE as f64).ceil() as i64).collect(),
            source: self.source.address.clone(),
            source_labels: text::clip(&self.source.matchers.to_string(), api::DETAIL_BYTES),
        }
    }
}
