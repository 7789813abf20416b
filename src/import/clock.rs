//! kubectl prints times for a pod's runs and only ages for its Events. This puts both on one clock.

use serde_json::Value;

use super::describe::Described;
use crate::{
    api,
    model::{Seconds, Time},
};

/// Without a moment that is given both ways, the present is taken to be at most two back-offs after the last time.
const WITHOUT_AN_ANCHOR: Seconds = 600;
pub const AGE: &str = r"(?:(?:\d+[ydhms]){1,2}|<unknown>|<invalid>)";

/// The moment at which an object was described.
#[derive(Clone, Copy)]
pub struct DescribedAt {
    pub time: Time,
    pub doubt: Seconds,
}

/// "3m20s". kubectl calls one that lies ahead invalid, and that counts as none.
pub fn age(text: &str) -> Seconds {
    let of_one = |part: &str| {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("y", 365 * 86_400)];
        Some(number.parse::<u16>().ok().map(i64::from)? * units.iter().find(|(name, _)| *name == unit)?.1)
    };
    text.split_inclusive(char::is_alphabetic).filter_map(of_one).sum::<Seconds>().min(30 * 365 * 86_400)
}

/// kubectl cuts a larger age to a larger unit.
pub fn doubt(age: Seconds) -> Seconds {
    match age {
        ..600 => 1,
        600..28_800 => 60,
        28_800..691_200 => 3600,
        _ => 86_400,
    }
}

/// "Tue, 11 Nov 2025 16:31:48 +0800". A run that never started has the year 1 or 1970.
pub fn time(text: &str) -> Option<Time> {
    Some(jiff::fmt::rfc2822::parse(text).ok()?.timestamp().as_second()).filter(|&time| time > 86_400)
}

pub fn stamp(time: impl Into<Option<Time>>) -> Value {
    time.into().and_then(api::stamp).map_or(Value::Null, |stamp| stamp.to_string().into())
}

pub fn time_in(value: &Value) -> Option<Time> {
    Some(value.as_str()?.parse::<jiff::Timestamp>().ok()?.as_second())
}

pub fn newest_moment(described: &Described) -> Option<Time> {
    by_its_events(described).map(|it| it.time).max(described.newest_time)
}

pub fn moment_of(described: &Described, now: Time) -> DescribedAt {
    by_its_events(described).unwrap_or(DescribedAt { time: now, doubt: WITHOUT_AN_ANCHOR })
}

/// An Event has the age, and the pod the time, of its scheduling and of the start of its newest run.
fn by_its_events(Described { object, events, newest_time, .. }: &Described) -> Option<DescribedAt> {
    let statuses = object["status"]["containerStatuses"].as_array();
    let only = statuses.filter(|all| all.len() == 1 && object["spec"]["initContainers"].is_null()).map(|all| &all[0]);
    let start_of_run = |count: u32| {
        // The kubelet drops Events in a long loop, and then the last one is of an earlier run.
        let status =
            only.filter(|it| it["restartCount"].as_u64().map(|restarts| restarts + 1) == Some(count.into()))?;
        let runs = [&status["state"]["running"], &status["state"]["terminated"], &status["lastState"]["terminated"]];
        runs.iter().find_map(|run| time_in(&run["startedAt"]))
    };
    let anchors = events.iter().filter_map(|event| {
        let time = match &*event.reason {
            "Scheduled" => time_in(&object["status"]["startTime"]),
            "Started" => start_of_run(event.count),
            _ => None,
        };
        Some((time? + event.age, event.age))
    });
    let (time, age) = anchors.min_by_key(|(_, age)| *age)?;
    Some(DescribedAt { time: (time + doubt(age) / 2).max(newest_time.unwrap_or_default()), doubt: doubt(age) })
}
