//! `poddiag report`: what failed in a period, for how long, and whose it was.
//!
//! `sources` takes the `PastEpisode`s `from_prometheus` or `from_diagnoses`. `streak` joins those of one workload,
//! `tally` counts them, and `page` puts the figures into words, which `html` or a `Layout` then lays out.

mod charts;
mod episode;
mod flags;
mod from_diagnoses;
mod from_prometheus;
mod html;
mod page;
mod queries;
mod schedule;
mod sources;
mod streak;
mod tally;
#[cfg(test)]
mod tests;
mod timeline;

pub use flags::ReportFlags;
