//! What the Events say went wrong with pods that are gone. Trouble that a pod got over does not count.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Event;

use crate::{
    commands::wait::traces::{first_time_of, time_of},
    model::{Reference, Seconds, Time},
};

const MESSAGES_SHOWN: usize = 3;
/// A warning this close to its pod's end was still true then.
const TO_THE_END: Seconds = 60;
/// Soon after this many, the kubelet sends only one Event in five minutes.
const THROTTLED: i32 = 20;

pub struct Trouble {
    /// The pod, or what could not create one.
    pub subject: String,
    pub messages: Vec<String>,
    /// When it was last reported.
    pub at: Time,
    pub is_a_crash: bool,
}

impl Trouble {
    /// The latest trouble of the pods that these objects have made since then.
    pub fn of(makers: &[Reference], since: Time, events: &[Event]) -> Option<Self> {
        let is_of_a_maker = |event: &&Event| time_of(event) >= since && makers.iter().any(|it| is_about(event, it));
        let of_makers: Vec<_> = events.iter().filter(is_of_a_maker).collect();
        let is_made = |pod: &str| {
            let creations = of_makers.iter().filter(|event| reason(event) == "SuccessfulCreate");
            creations.flat_map(|event| message(event).split(' ')).any(|word| word == pod)
        };
        // A StatefulSet's pods share a name, so their UIDs tell them apart.
        let mut pods = BTreeMap::<_, Vec<_>>::new();
        for event in events.iter().filter(|event| event.involved_object.kind.as_deref() == Some("Pod")) {
            pods.entry((name(event), &event.involved_object.uid)).or_default().push(event);
        }
        pods.retain(|(name, _), events| is_made(name) && events.iter().all(|event| first_time_of(event) >= since));
        let of_pods = pods.values().filter_map(|events| Self::told_by(lasting_warnings(events)));
        of_pods.max_by_key(|trouble| trouble.at).or_else(|| Self::told_by(lasting_refusals(&of_makers)))
    }

    fn told_by(mut warnings: Vec<&Event>) -> Option<Self> {
        // The first says why, and those after it only that the kubelet tries again.
        warnings.sort_by_key(|event| (first_time_of(event), std::cmp::Reverse(message(event).len())));
        let first = warnings.first()?;
        Some(Self {
            subject: format!("{}/{}", first.involved_object.kind.as_deref()?, name(first)),
            messages: warnings.iter().take(MESSAGES_SHOWN).map(|event| message(event).into()).collect(),
            at: warnings.iter().map(|event| time_of(event)).max()?,
            is_a_crash: warnings.iter().any(|event| reason(event) == "BackOff"),
        })
    }
}

/// The warnings among one pod's Events that still held when it was deleted.
fn lasting_warnings<'a>(events: &[&'a Event]) -> Vec<&'a Event> {
    // A pod whose containers are all down is deleted without this Event.
    let stop = events.iter().find(|event| message(event).starts_with("Stopping container"));
    let stopped = stop.map(|event| first_time_of(event));
    let lasted = |warning: &&Event| {
        let (first, last, count) = (first_time_of(warning), time_of(warning), warning.count.unwrap_or(1));
        let held_to_the_end = stopped.map(|stopped| first < stopped && stopped - last <= TO_THE_END);
        match reason(warning) {
            // A probe also fails while a sound pod starts and stops, but not steadily in between.
            "Unhealthy" => {
                let is_steady = count >= 3 && (last - first) / Seconds::from(count) <= TO_THE_END;
                is_steady && (held_to_the_end == Some(true) || count >= THROTTLED)
            }
            "BackOff" => held_to_the_end != Some(false),
            _ => {
                let has_started = events.iter().any(|event| reason(event) == "Started" && time_of(event) > last);
                !has_started && stopped.is_none_or(|stopped| first < stopped)
            }
        }
    };
    events.iter().copied().filter(|event| is_a_warning(event)).filter(lasted).collect()
}

/// The refusals to create a pod, unless there was one to delete afterwards.
fn lasting_refusals<'a>(events: &[&'a Event]) -> Vec<&'a Event> {
    let deletions = events.iter().filter(|event| reason(event) == "SuccessfulDelete");
    let last_deletion = deletions.map(|event| time_of(event)).max().unwrap_or(0);
    let refusals = events.iter().copied().filter(|it| reason(it) == "FailedCreate" && time_of(it) >= last_deletion);
    refusals.max_by_key(|event| time_of(event)).into_iter().collect()
}

pub fn is_about(event: &Event, object: &Reference) -> bool {
    event.involved_object.kind.as_deref() == Some(&*object.kind) && object.name == name(event)
}

/// The operator's own Events repeat its diagnoses.
fn is_a_warning(event: &Event) -> bool {
    event.type_.as_deref() == Some("Warning") && event.reporting_component.as_deref() != Some("poddiag")
}

fn name(event: &Event) -> &str {
    event.involved_object.name.as_deref().unwrap_or_default()
}

fn reason(event: &Event) -> &str {
    event.reason.as_deref().unwrap_or_default()
}

fn message(event: &Event) -> &str {
    event.message.as_deref().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::stamp;

    /// A reason, and the first time, last time and count of its Event.
    type Told = (&'static str, Time, Time, i32);

    fn event(kind: &str, name: &str, (reason, first, last, count): Told) -> Event {
        let (kind_of_event, message) = match reason {
            "SuccessfulCreate" => ("Normal", "create Pod db-0 in StatefulSet db successful"),
            "Killing" => ("Normal", "Stopping container app"),
            "Started" => ("Normal", reason),
            _ => ("Warning", reason),
        };
        let event = json!({
            "metadata": {}, "involvedObject": {"kind": kind, "name": name}, "type": kind_of_event, "reason": reason,
            "message": message, "firstTimestamp": stamp(first), "lastTimestamp": stamp(last), "count": count,
        });
        serde_json::from_value(event).unwrap()
    }

    /// The revision began at 100.
    fn trouble(of_the_pod: &[Told]) -> Vec<String> {
        let mut events: Vec<_> = of_the_pod.iter().map(|told| event("Pod", "db-0", *told)).collect();
        events.push(event("StatefulSet", "db", ("SuccessfulCreate", 10, 100, 2)));
        let trouble = Trouble::of(&[Reference::new("apps/v1", "StatefulSet", "db")], 100, &events);
        trouble.map(|trouble| trouble.messages).unwrap_or_default()
    }

    const STARTED: Told = ("Started", 110, 110, 1);
    const STOPPED: Told = ("Killing", 700, 700, 1);

    #[test]
    fn trouble_that_lasted_until_the_pod_was_deleted_counts() {
        assert_eq!(trouble(&[STARTED, ("BackOff", 112, 400, 25)]), ["BackOff"]);
        assert_eq!(trouble(&[("FailedMount", 101, 300, 9)]), ["FailedMount"]);
        assert_eq!(trouble(&[STARTED, ("Unhealthy", 111, 690, 12), STOPPED]), ["Unhealthy"]);
        assert_eq!(trouble(&[STARTED, ("Unhealthy", 111, 420, 40), STOPPED]), ["Unhealthy"]);
    }

    #[test]
    fn a_refusal_counts_unless_a_pod_was_made_after_all() {
        let subject = |told: &[Told]| {
            let events: Vec<_> = told.iter().map(|told| event("StatefulSet", "db", *told)).collect();
            Trouble::of(&[Reference::new("apps/v1", "StatefulSet", "db")], 100, &events).map(|it| it.subject)
        };
        let refusal = ("FailedCreate", 105, 200, 8);
        assert_eq!(subject(&[("SuccessfulDelete", 100, 100, 1), refusal]).unwrap(), "StatefulSet/db");
        assert_eq!(subject(&[refusal, ("SuccessfulDelete", 700, 700, 1)]), None);
    }

    #[test]
    fn trouble_that_passed_or_is_an_older_pods_does_not() {
        for told in [
            &[("FailedScheduling", 101, 105, 2), STARTED, STOPPED][..],
            &[STARTED, ("BackOff", 112, 130, 3), STOPPED],
            &[STARTED, ("Unhealthy", 111, 120, 4), STOPPED],
            &[STARTED, ("Unhealthy", 111, 702, 4), STOPPED],
            &[STARTED, ("FailedPreStopHook", 700, 700, 1), STOPPED],
            &[("BackOff", 20, 101, 9)],
        ] {
            assert_eq!(trouble(told), [""; 0], "{told:?}");
        }
    }
}
