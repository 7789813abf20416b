//! An argument or variable that the last rollout set, and that the fatal error speaks of.
//!
//! It may be a protection that somebody turned on. So it is never dropped or switched back, and only a value that
//! the error calls malformed may go back.

use serde_json::Value;

use super::{Mistake, Scene, fix::Proposal, json::Json, revisions::Rollout, switches};
use crate::{cause::Cause, diagnose::logs};

/// A shorter value turns up in any error by chance.
const SHORTEST_VALUE: usize = 4;
/// How programs say that a value is not of the form that they expect.
const MALFORMED: [&str; 12] = [
    "invalid syntax",
    "invalid value",
    "invalid literal",
    "invalid duration",
    "invalid number",
    "unknown unit",
    "not a valid",
    "not a number",
    "malformed",
    "formatexception",
    "cannot parse",
    "failed to parse",
];

/// One item of a container's `command`, `args` or `env`.
struct Changed<'a> {
    /// The flag's or the variable's.
    name: &'a str,
    field: &'static str,
    /// Where in the field its value is.
    index: usize,
    value: &'a str,
    /// The item and its value in the revision before.
    before: Option<(&'a Value, &'a str)>,
}

pub(super) fn rejected(scene: &Scene) -> Option<Mistake> {
    if !matches!(scene.cause, Cause::ConfigError | Cause::ApplicationError | Cause::ApplicationPanic) {
        return None;
    }
    let understood = logs::fatal_error(scene.log).map(|error| error.lines.join("\n"));
    let error = understood.or_else(|| logs::last_error_line(scene.log))?;
    let rollout = scene.since_it_ran_well()?;
    let (before, now) = rollout.container(scene.name())?;
    let named: Vec<_> = flags_in(&error, before, now).into_iter().chain(variables_in(&error, before, now)).collect();
    let [changed] = &named[..] else { return None };

    let (name, finding) = (changed.name, format!("{rollout} set {}.", changed.name));
    let Some((old_item, _)) = changed.before.filter(|(_, old)| changed.may_go_back_to(old, &error)) else {
        let remedy = format!("Correct {name}, or supply what it needs. Ask whoever set it before you undo it.");
        return Some(Mistake::new(finding, remedy));
    };
    Some(put_back(scene, &rollout, changed, old_item, finding))
}

fn put_back(scene: &Scene, rollout: &Rollout, changed: &Changed, old_item: &Value, finding: String) -> Mistake {
    let (name, number) = (changed.name, rollout.from.number);
    let proposal = Proposal::exact(format!("Put the value of {name} back as in revision {number}."))
        .under(format!("{}:", changed.field))
        .removes(format!("- {name}, as it is now"))
        .adds(format!("- {name}, as in revision {number}"));
    let fix = scene.fix_container(proposal, |container| {
        *container.get_mut(changed.field)?.get_mut(changed.index)? = old_item.clone();
        Some(())
    });
    Mistake::new(finding, format!("Correct the value of {name}, or put it back as in revision {number}.")).with_fix(fix)
}

impl Changed<'_> {
    fn may_go_back_to(&self, old: &str, error: &str) -> bool {
        let lower = error.to_lowercase();
        let is_malformed = MALFORMED.iter().any(|words| lower.contains(words)) && has_the_word(error, self.value);
        is_malformed && switches::is_a_plain_value(self.name, old)
    }
}

/// Each new or changed flag that the error names. Only one that is written `--flag=value` can go back.
fn flags_in<'a>(error: &str, before: &'a Value, now: &'a Value) -> Vec<Changed<'a>> {
    let mut named = Vec::new();
    for field in ["command", "args"] {
        for (index, item) in now[field].items().iter().enumerate() {
            let Some((name, value)) = flag_of(item).filter(|_| !before[field].items().contains(item)) else { continue };
            let with_its_value = |old: &'a Value| Some((old, flag_of(old).filter(|(other, _)| *other == name)?.1));
            let before = before[field].items().iter().find_map(with_its_value);
            if has_the_word(error, name.trim_start_matches('-')) {
                named.push(Changed { name, field, index, value, before });
            }
        }
    }
    named
}

/// `--port` and `80` of `--port=80`.
fn flag_of(item: &Value) -> Option<(&str, &str)> {
    let (flag, value) = item.text().split_once(['=', ' ']).unwrap_or((item.text(), ""));
    (flag.starts_with('-') && flag.len() > 2).then_some((flag, value))
}

/// Each new or changed variable whose name or value is in the error.
fn variables_in<'a>(error: &str, before: &'a Value, now: &'a Value) -> Vec<Changed<'a>> {
    let mut named = Vec::new();
    for (index, entry) in now["env"].items().iter().enumerate() {
        let (name, value) = (entry.name(), entry["value"].text());
        let is_in_it = has_the_word(error, name) || value.len() >= SHORTEST_VALUE && has_the_word(error, value);
        if is_in_it && !before["env"].items().contains(entry) {
            let before = before["env"].named(name).map(|old| (old, old["value"].text()));
            named.push(Changed { name, field: "env", index, value, before });
        }
    }
    named
}

fn has_the_word(text: &str, word: &str) -> bool {
    let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_whole = |at: usize| !text[..at].ends_with(goes_on) && !text[at + word.len()..].starts_with(goes_on);
    !word.is_empty() && text.match_indices(word).any(|(at, _)| is_whole(at))
}
