//! What the memory curve of a run says, and what to do about it.

use super::Failed;
use crate::{
    api,
    diagnose::usage::{Doubt, MemoryUse, Pattern},
    text::{self, quantity},
};

const MEBIBYTE: f64 = (1 << 20) as f64;

/// A sentence that follows the one about the kill.
pub fn finding(memory: &MemoryUse, failed: &Failed) -> String {
    match &memory.pattern {
        &Pattern::Leak { per_second, from, to, during, .. } => format!(
            "That is a leak: its memory grew by {}, from {} to {} in {}, and never levelled off.",
            rate(per_second),
            quantity(from),
            quantity(to),
            text::duration(during)
        ),
        &Pattern::Spike { level, within } if failed.run.is_some() => format!(
            "That was a spike: it held at about {}, and then reached the limit within {}.",
            quantity(level),
            text::duration(within.max(1))
        ),
        &Pattern::Spike { level, .. } => format!("That was a spike: it otherwise holds at about {}.", quantity(level)),
        Pattern::TooSmall { level, seen_in: Some(pod), .. } => {
            format!("The limit is too small: pod {pod} held steady at about {}.", quantity(*level))
        }
        Pattern::TooSmall { level, .. } => {
            format!("The limit is too small: it held at about {}, which leaves no room.", quantity(*level))
        }
        Pattern::Unknown(doubt) => match doubt {
            Doubt::TooShort => "It was too short a run for its memory curve to tell why.",
            Doubt::NoSamples => "Prometheus has no samples of its memory.",
            Doubt::StillStarting => "Its memory was still growing, and it had not yet become ready.",
            Doubt::HeapSetting => "Its memory grew steadily, as its heap setting allows.",
            Doubt::OnlyTheEndSeen => {
                "Its memory was still growing, as in a slow leak, but only the last part was seen."
            }
            Doubt::NoShape => "Its memory curve has no clear pattern.",
        }
        .into(),
    }
}

/// `None` where the curve does not tell what to do.
pub fn remedy(memory: &MemoryUse, failed: &Failed) -> Option<String> {
    Some(match memory.pattern {
        Pattern::Leak { may_be_loading, .. } => {
            let caveat = match failed.run {
                None => " Until then, have its workers recycled before they reach the limit.",
                Some(_) if may_be_loading => {
                    " If it is still loading data at that age, measure where that ends instead."
                }
                Some(_) => "",
            };
            format!(
                "Find the leak by comparing two heap profiles of one run. More memory would only put off the kill.{caveat}"
            )
        }
        Pattern::Spike { .. } => {
            let killed = failed.run.and_then(|run| api::stamp(run.finished?));
            let when = killed.map(|at| format!(" just before {}", at.strftime("%H:%M:%SZ"))).unwrap_or_default();
            format!(
                "Find the request or task that it took on{when}, and have it page, stream or refuse that much. How high \
                 the spike would have gone cannot be seen, so any new limit is a guess. Its log may name the work:\n{}",
                failed.logs()
            )
        }
        Pattern::Unknown(Doubt::OnlyTheEndSeen) => {
            "Watch its memory over a whole run. If that never levels off, find the leak with heap profiles. If it does, \
             raise the limit."
                .into()
        }
        Pattern::TooSmall { .. } | Pattern::Unknown(_) => return None,
    })
}

/// In the shortest unit of time that gives a few mebibytes.
fn rate(per_second: f64) -> String {
    let units = [(60.0, "a minute"), (3600.0, "an hour")];
    let (seconds, unit) =
        units.into_iter().find(|(seconds, _)| per_second * seconds >= 3.0 * MEBIBYTE).unwrap_or((86_400.0, "a day"));
    format!("{:.0}Mi {unit}", per_second * seconds / MEBIBYTE)
}
