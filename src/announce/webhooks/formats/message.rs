//! News in words for people. A message stands alone: whoever reads it has nothing else open.

use reqwest::Url;

use super::Envelope;
use crate::{
    announce::{Transition, webhooks::news::News},
    api::PodFailureDiagnosis,
    outbound::web_address,
    record::Stored,
    sections::{self, Form, Section, Sections},
    text,
};

/// How many victims, errors or differences a message names.
const FEW: usize = 5;
const ITEM_BYTES: usize = 200;
const DIGEST_LINES: usize = 15;

/// All its text may come from a container, and each format must keep it from being read as markup.
pub struct Message {
    pub title: String,
    pub sections: Vec<MessageSection>,
    /// Each with its title.
    pub links: Vec<(&'static str, Url)>,
}

pub struct MessageSection {
    pub label: &'static str,
    /// One or more lines.
    pub text: String,
}

impl Message {
    pub fn of(news: &News, &Envelope { cluster_name, ui, .. }: &Envelope) -> Self {
        let lead = &news.lead.unpack();
        let status = &lead.status;
        let mut message = Self { title: title(news, lead), sections: Vec::new(), links: Vec::new() };
        message.link("Open in poddiag", ui.map(|ui| ui.of(lead)));
        message.add("Cluster", cluster_name);
        message.add("Team", &status.team);
        if news.transition == Transition::Resolved {
            message.add("What", [ending(lead)]);
        } else {
            message.add("What", [&status.summary]);
            message.add("Errors", in_short(Sections::of_the_errors(status)));
            message.add("Caused by", news.root.map(|it| root(&it.unpack())));
            message.add("Impact", status.impact.iter().take(FEW));
            message.add(if status.victims > 0 { "Victims" } else { "Also failing" }, others(news));
            message.add("Changed", status.change.iter().flat_map(|it| in_short(Sections::of_the_rollout(it))));
            message.add("Fix", fix(lead));
            message.add("Also wrong", status.also_wrong().map(|mistake| mistake.in_one_line()));
            message.link("Runbook", lead.runbook_link(ui));
        }
        message.add("More", [lead.explain_command()]);
        message
    }

    pub fn digest(all: &[News], &Envelope { cluster_name, ui, .. }: &Envelope) -> Self {
        let ended = all.iter().filter(|news| news.transition == Transition::Resolved).count();
        let title = format!("[Digest] {} more incidents: {} failing, {ended} ended", all.len(), all.len() - ended);
        let line = |news: &News| {
            let lead = news.lead.unpack();
            format!("{}{}", self::title(news, &lead), of_team(&lead))
        };
        let mut message = Self { title, sections: Vec::new(), links: Vec::new() };
        message.link("Open in poddiag", ui.map(ToString::to_string));
        message.add("Cluster", cluster_name);
        message.add("Incidents", all.iter().take(DIGEST_LINES).map(line).chain(the_rest(all.len(), DIGEST_LINES)));
        let namespace = all.first().map(|news| news.lead.namespace());
        let shared = namespace.filter(|first| all.iter().all(|news| news.lead.namespace() == *first));
        message.add("More", [shared.map_or("poddiag explain -A".into(), |name| format!("poddiag explain -n {name}"))]);
        message
    }

    fn link(&mut self, title: &'static str, address: Option<String>) {
        self.links.extend(address.as_deref().and_then(web_address).map(|url| (title, url)));
    }

    /// A section with no lines is left out.
    fn add(&mut self, label: &'static str, lines: impl IntoIterator<Item = impl ToString>) {
        let text = lines.into_iter().map(|line| line.to_string()).collect::<Vec<_>>().join("\n");
        if !text.trim().is_empty() {
            self.sections.push(MessageSection { label, text });
        }
    }
}

impl std::fmt::Display for MessageSection {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.label, self.text)
    }
}

fn title(news: &News, lead: &PodFailureDiagnosis) -> String {
    let severity = news.severity;
    let state = match news.transition {
        Transition::Opened => severity.to_string(),
        Transition::Reopened => format!("{severity} again"),
        Transition::Escalated if news.has_spread => format!("{severity}, has spread"),
        Transition::Escalated => format!("Now {severity}"),
        Transition::Resolved => state_at_the_end(lead, news.is_down).into(),
    };
    let container = lead.spec.container.as_ref().map(|name| format!(", container {name}")).unwrap_or_default();
    let others = match news.others.len() as u64 {
        0 => String::new(),
        count => format!(", and {}", text::count(count, "other workload")),
    };
    format!("[{state}] {} in {}{container}{others}", lead.spec.cause, lead.workload_in_namespace())
}

fn state_at_the_end(lead: &PodFailureDiagnosis, is_down: bool) -> &str {
    let has_only_gone_quiet = is_down && lead.resolution().is_some_and(|it| it.reason == "Recovered");
    match sections::how_it_ended(lead) {
        Some("Resolved") if has_only_gone_quiet => "Over, but still down",
        ending => ending.unwrap_or("No longer tracked"),
    }
}

fn ending(lead: &PodFailureDiagnosis) -> &str {
    let deleted = "Its diagnosis was deleted, by a person, with its namespace or at a cap. It may still be failing.";
    lead.resolution().map_or(deleted, |condition| &condition.message)
}

fn root(root: &PodFailureDiagnosis) -> String {
    let workload = root.workload_in_namespace();
    format!("{} in {workload}{}. Once that is fixed, this should pass by itself.", root.spec.cause, of_team(root))
}

fn of_team(diagnosis: &PodFailureDiagnosis) -> String {
    diagnosis.status.team.as_ref().map(|team| format!(" (team {team})")).unwrap_or_default()
}

fn others(news: &News) -> Vec<String> {
    if news.others.is_empty() {
        return Vec::new();
    }
    let line = |other: &&Stored| {
        let other = other.unpack();
        format!("- {}{}, {}", other.workload_in_namespace(), of_team(&other), other.status.severity)
    };
    let heading = text::count(news.others.len() as u64, "workload");
    [heading]
        .into_iter()
        .chain(news.others.iter().take(FEW).map(line))
        .chain(the_rest(news.others.len(), FEW))
        .collect()
}

fn fix(lead: &PodFailureDiagnosis) -> Vec<String> {
    in_short(Sections::of_the_remedy(&lead.status.remedy, lead.status.fix.as_deref(), lead.fix_command()))
}

/// Several sections of the answer as the lines of one, whose own label replaces the first. A list keeps a few items.
fn in_short(Sections(sections): Sections) -> Vec<String> {
    let mut all = Vec::new();
    for Section { label, lines, form } in sections {
        let (items, mut lines): (Vec<_>, Vec<_>) =
            lines.into_iter().partition(|line| form == Form::Prose && line.starts_with("- "));
        if let Some(first) = lines.first_mut().filter(|_| !all.is_empty() && !label.is_empty()) {
            *first = format!("{label}: {first}");
        }
        all.extend(lines);
        all.extend(items.iter().take(FEW).map(|item| text::clip(item, ITEM_BYTES)).chain(the_rest(items.len(), FEW)));
    }
    all
}

fn the_rest(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("and {} more", count - shown))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn a_fix_that_would_be_reverted_points_to_its_source_and_has_no_command() {
        let said = |managed_by: Value| {
            let object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "namespace": "shop"});
            let fix =
                json!({"summary": "", "kind": "Estimate", "object": object, "diff": "+ a", "managedBy": managed_by});
            let mut lead = crate::api::PodFailureDiagnosis::default();
            lead.status.remedy = "Raise the limit.".into();
            lead.status.fix = serde_json::from_value(fix).unwrap();
            super::fix(&lead).join("\n")
        };
        let synced = said(json!({"name": "Argo CD Application shop", "reverts": true}));
        assert!(
            synced.contains("in the source of Argo CD Application shop") && !synced.contains("--apply"),
            "{synced}"
        );
        assert!(synced.contains("Change: Deployment/web (an estimate)\n+ a"), "{synced}");
        let released = said(json!({"name": "Helm release shop", "reverts": false}));
        assert!(released.contains("values of Helm release shop") && released.contains("--apply"), "{released}");
    }
}
