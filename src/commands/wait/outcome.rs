//! How a wait ended, in words.

use super::{
    gate::{Awaited, AwaitedState},
    undone::UndoneUpgrade,
    wanted::Wanted,
};
use crate::{
    commands::output::{Answer, Coverage, Layout, Table, join},
    model::Seconds,
    sections::Sections,
    text,
};

pub struct WaitOutcome {
    pub wanted: Vec<Wanted>,
    /// Those that have failed come first, and those that are done last. Empty if the cluster did not answer.
    pub members: Vec<Awaited>,
    pub gave_up_after: Option<Seconds>,
    /// The diagnoses of a failure, and the pods that were still not ready.
    pub answer: Answer,
    pub undone: Vec<UndoneUpgrade>,
}

impl WaitOutcome {
    pub fn exit_code(&self) -> u8 {
        match self.gave_up_after {
            Some(_) => 3,
            None => (self.members.iter().any(Awaited::has_failed) || !self.answer.mistakes.is_empty()).into(),
        }
    }

    /// All but the diagnoses.
    pub fn summary(&self, layout: &impl Layout) -> String {
        let advice = self.members.iter().flat_map(advice).map(|advice| layout.advice(&text::sanitize(&advice)));
        let undone = self
            .undone
            .iter()
            .map(|it| layout.block("Undone", &text::sanitize(&it.subject), &Sections::of_words(&it.what, &it.remedy)));
        let mistakes = self.answer.mistakes.iter().map(|mistake| mistake.render(layout));
        let top = [layout.headline(&text::sanitize(&self.headline())), layout.table(&self.table())];
        join(top.into_iter().chain([layout.unready(&self.answer.unready)]).chain(advice).chain(undone).chain(mistakes))
    }

    pub fn render(&self, layout: &impl Layout) -> String {
        let Answer { diagnoses, now, scope, .. } = &self.answer;
        // These alone cannot show that all is well: the diagnosis of a hook that was deleted is over too.
        let coverage = Coverage::Partial;
        let rest =
            Answer { diagnoses: diagnoses.clone(), now: *now, scope: scope.clone(), coverage, ..Answer::default() };
        let diagnoses = (!diagnoses.is_empty()).then(|| rest.render(layout));
        join([self.summary(layout)].into_iter().chain(diagnoses).chain([layout.notes(&self.answer.notes)]))
    }

    fn headline(&self) -> String {
        let first = self.members.first();
        if let Some(seconds) = self.gave_up_after {
            let (subject, after) = (subject(&self.wanted), text::duration(seconds));
            return match first {
                None => format!("Gave up on {subject} after {after}: the cluster did not answer."),
                Some(only) if self.is_about_one() => format!("Gave up on {subject} after {after}: {}.", state(only, 0)),
                Some(_) => format!("Gave up on {subject} after {after}."),
            };
        }
        match (first, &self.wanted[..]) {
            (Some(member), _) if member.has_failed() => failure(member),
            (_, wanted) if !self.answer.mistakes.is_empty() => {
                format!("The pods of {} are ready, but the way to them is broken.", subject(wanted))
            }
            (Some(Awaited { name, state: AwaitedState::Completed, .. }), _) if self.is_about_one() => {
                format!("{name} has completed.")
            }
            (_, wanted) if !self.undone.is_empty() => {
                format!("An upgrade of {} failed and was undone. What ran before it is ready again.", subject(wanted))
            }
            (_, wanted) if self.members.iter().any(|member| member.held_back.is_some()) => {
                format!("The pods of {} are ready, but not all have the newest spec.", subject(wanted))
            }
            (_, [only @ (Wanted::Workload { .. } | Wanted::Release { .. })]) => format!("{only} is rolled out."),
            _ => format!("Done: {}.", subject(&self.wanted)),
        }
    }

    fn is_about_one(&self) -> bool {
        matches!(self.wanted[..], [Wanted::Workload { .. }])
    }

    fn table(&self) -> Table {
        let row = |member: &Awaited| {
            let hook = if member.hook_of.is_some() { " (hook)" } else { "" };
            let cells =
                [format!("{}{hook}", member.name), member.namespace.to_string(), state(member, self.answer.now)];
            cells.map(|cell| text::sanitize(&cell)).to_vec()
        };
        Table::new(["Workload", "Namespace", "State"], self.members.iter().filter(|_| !self.is_about_one()).map(row))
    }
}

pub fn subject(wanted: &[Wanted]) -> String {
    match wanted {
        [only] => only.to_string(),
        [first, second] => format!("{first} and {second}"),
        several => text::count(several.len() as u64, "target"),
    }
}

fn failure(member: &Awaited) -> String {
    let (why, is_certain) = match &member.state {
        AwaitedState::Stalled { stall, .. } => {
            return format!("The rollout of {} is stuck: {}.", member.name, stall.why);
        }
        AwaitedState::Deleted(run) => (run.why.as_ref(), run.is_certain),
        AwaitedState::Failed { why, .. } => (why.as_ref(), true),
        _ => (None, true),
    };
    let by = if is_certain { "" } else { "by its name " };
    let hook = member.hook_of.as_ref().map(|release| format!(", {by}a hook of release/{release},")).unwrap_or_default();
    format!("{}{hook} has failed{}.", member.name, why.map(|why| format!(" ({why})")).unwrap_or_default())
}

fn state(member: &Awaited, now: Seconds) -> String {
    match &member.state {
        AwaitedState::Waiting(progress) => progress.clone(),
        AwaitedState::RolledOut if member.held_back.is_some() => "ready, but not updated".into(),
        AwaitedState::Stalled { .. } => "stuck".into(),
        AwaitedState::RolledOut => "rolled out".into(),
        AwaitedState::Completed => "completed".into(),
        AwaitedState::Failed { .. } => "failed".into(),
        AwaitedState::Deleted(run) if run.why.is_none() && run.diagnoses.is_empty() => {
            "deleted before it completed".into()
        }
        AwaitedState::Deleted(run) => format!("failed {} ago, and was deleted", text::duration(now - run.at)),
    }
}

fn advice(member: &Awaited) -> Option<String> {
    match &member.state {
        AwaitedState::Deleted(run) if run.diagnoses.is_empty() => Some(format!(
            "The log of {} was deleted with it. To see the cause, take hook-failed out of its \
             helm.sh/hook-delete-policy and upgrade again, or install poddiag's operator, which keeps the cause.",
            member.name
        )),
        AwaitedState::Stalled { stall, .. } => Some(stall.advice.clone()),
        _ => member.held_back.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        api::{PodFailureDiagnosis, State},
        commands::output::{Markdown, Terminal},
    };

    #[test]
    fn a_diagnosis_that_is_over_does_not_say_that_all_is_well() {
        let mut over = PodFailureDiagnosis::default();
        over.status.state = State::Resolved;
        let answer = Answer { diagnoses: vec![over], notes: vec!["may not list Events".into()], ..Answer::default() };
        let outcome = WaitOutcome { wanted: vec![], members: vec![], gave_up_after: Some(60), answer, undone: vec![] };
        let words = outcome.render(&Markdown::default());
        assert!(!words.contains("Nothing fails now") && words.contains("May not list Events."), "{words}");
    }

    #[test]
    fn a_command_in_its_advice_goes_to_the_cluster_that_was_named() {
        let terminal = Terminal { cluster_flags: " --context prod".into() };
        assert_eq!(
            terminal.advice("To go on: kubectl delete pod a"),
            "To go on: kubectl --context prod delete pod a\n"
        );
    }
}
