//! Turns what people paste into objects and logs, so that the rules need not know where those came from.
//!
//! `paste` cuts a text into its parts. `describe`, `rows` and `log` each read one sort of part, and `sketch` makes a pod
//! of whatever is known only by its row, its Events or its log. What a text leaves out is listed in the object's
//! `unknownFields`. `layout` tells what each file of a bundle holds.

mod clock;
mod command;
mod describe;
mod events;
pub mod layout;
pub mod log;
mod outline;
mod paste;
mod rows;
mod sketch;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

pub use paste::holds_only_objects;
use serde_json::Value;

use self::{
    command::PastedCommand,
    describe::Described,
    events::EventRow,
    log::{LogPlace, PastedLog},
    paste::PastedPart,
    rows::PodRow,
};
use crate::model::{Reference, Time, UNKNOWN_NAME, UNKNOWN_NAMESPACE};

/// All texts are read before any becomes an object, since one may have the Events or the log of another's pod.
#[derive(Default)]
pub struct Texts {
    described: Vec<Described>,
    events: Vec<EventRow>,
    pods: Vec<PodRow>,
    logs: Vec<PastedLog>,
    /// How many objects have Events and no name.
    unnamed: usize,
}

#[derive(Default)]
pub struct Imported {
    pub objects: Vec<Value>,
    pub logs: Vec<(LogPlace, String)>,
    /// `None` where there are only ages, or not even those.
    pub now: Option<Time>,
}

/// What other inputs hold as whole objects.
#[derive(Default)]
pub struct Known {
    /// Each with its namespace.
    pub objects: HashSet<(String, Reference)>,
    pub now: Option<Time>,
}

impl Texts {
    /// Gives back the parts that are JSON or YAML, and whether there was any other that means something.
    pub fn add(&mut self, text: &str) -> Result<(Vec<String>, bool), String> {
        let (count_before, mut documents) = (self.count(), Vec::new());
        for (command, part) in paste::parts(text) {
            match part {
                PastedPart::Described(lines) => self.described.extend(describe::read(&lines, &command)?),
                PastedPart::Events(rows) => self.add_events(rows, &command),
                PastedPart::Pods(rows) => self.pods.extend(rows.into_iter().map(|row| row.asked_by(&command))),
                PastedPart::Objects(text) => documents.push(text),
                PastedPart::Other(text) => match EventRow::of_a_message(&text).filter(|_| command.verb != "logs") {
                    Some(event) => self.add_events(vec![event], &command),
                    None if command.may_print_a_log() => self.logs.extend(log::pasted(&text, &command)),
                    None => {}
                },
            }
        }
        Ok((documents, self.count() > count_before))
    }

    fn count(&self) -> usize {
        self.described.len() + self.events.len() + self.pods.len() + self.logs.len()
    }

    /// Rows that name no object are all about one, which is not that of any earlier rows.
    fn add_events(&mut self, rows: Vec<EventRow>, command: &PastedCommand) {
        let mut command = command.clone();
        if let Some((namespace, pod)) = rows.iter().filter(|row| row.about.is_none()).find_map(EventRow::pod_named) {
            (command.namespace, command.verb, command.words) =
                (namespace.into(), "describe".into(), vec!["pod".into(), pod.into()]);
        }
        let stand_in =
            if self.unnamed == 0 { UNKNOWN_NAME.into() } else { format!("{UNKNOWN_NAME}-{}", self.unnamed + 1) };
        let rows: Vec<_> = rows.into_iter().map(|row| row.asked_by(&command, &stand_in)).collect();
        self.unnamed += usize::from(rows.iter().any(|row| row.about.as_ref().is_some_and(|it| *it.name == *stand_in)));
        self.events.extend(rows);
    }

    /// `unknown_time` stands in for the present if nothing tells it.
    pub fn finish(mut self, known: &Known, unknown_time: Time) -> Imported {
        self.fill_in_namespaces(known);
        let of_a_text = self.described.iter().filter_map(clock::newest_moment).max();
        let now = of_a_text.max(known.now);
        let (mut objects, mut known_objects) = (Vec::new(), known.objects.clone());
        // A whole object says more than its description.
        self.described.retain(|it| !known.objects.contains(&it.identity()));
        known_objects.extend(self.described.iter().map(Described::identity));

        let loose_events = describe::give_out(self.events, &mut self.described);
        describe::tell_deployments_why(&mut self.described);
        objects.extend(self.described.into_iter().flat_map(|it| it.into_objects(now.unwrap_or(unknown_time))));
        let of_events = loose_events.iter().filter_map(|it| it.about.as_ref());
        let named = known_objects.iter().map(|(_, it)| it).chain(of_events).filter(|it| it.kind == "Pod");
        let pods = named.map(|it| &*it.name).chain(self.pods.iter().map(|row| &*row.name)).collect();
        let logs = log::chosen(self.logs, &pods);
        let leftovers = sketch::Leftovers { rows: &self.pods, events: loose_events, logs: &logs };
        objects.extend(leftovers.into_objects(&known_objects, now.unwrap_or(unknown_time)));
        Imported { objects, logs: logs.into_iter().map(|it| (it.place, it.text)).collect(), now }
    }

    /// A table names no namespace. If all else is in one, so are its rows.
    fn fill_in_namespaces(&mut self, known: &Known) {
        let of_objects = known.objects.iter().map(|(namespace, _)| namespace.clone());
        let of_rows = self.events.iter().map(|it| &it.namespace).chain(self.pods.iter().map(|it| &it.namespace));
        let named = of_objects.chain(self.described.iter().map(|it| it.identity().0)).chain(of_rows.cloned());
        let mut named: BTreeSet<_> = named.chain(self.events.iter().filter_map(EventRow::namespace_named)).collect();
        named.remove("");
        let only = named.first().filter(|_| named.len() == 1).map_or(UNKNOWN_NAMESPACE, String::as_str);
        let of_events = self.events.iter_mut().map(|it| &mut it.namespace);
        let lacking = of_events.chain(self.pods.iter_mut().map(|it| &mut it.namespace)).filter(|it| it.is_empty());
        lacking.for_each(|namespace| *namespace = only.into());
    }
}

fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("the pattern is valid")
}
