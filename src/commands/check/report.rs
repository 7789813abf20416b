//! What `poddiag check` has found, and the forms in which it is printed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{
    api::{Certainty, MistakeRecord},
    commands::{
        Output,
        output::{Layout, Markdown, Standalone, Terminal, join},
        say,
        snapshot::Notes,
    },
    diagnose::subject::names,
    error::Error,
    model::{Digest, Reference},
    source::ObjectSource,
    text,
};

const OFFLINE: &str = "No cluster was asked, so these were not checked: references to objects outside the files, nodes, \
                       quotas, admission, immutable fields and API versions.";

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum CheckFormat {
    Text,
    Json,
    Markdown,
    Github,
    Gitlab,
}

#[derive(Default)]
pub struct Report {
    mistakes: Vec<Standalone>,
    accepted: usize,
    objects: usize,
    /// What was rendered, in words.
    sources: String,
    is_live: bool,
    pub notes: Notes,
    /// The kinds that a check asked for and did not get.
    pub unread: BTreeSet<String>,
    /// The objects whose dry run was not complete, by the reason.
    untried: BTreeMap<String, Vec<String>>,
}

impl Report {
    pub fn new(sources: &[ObjectSource], is_live: bool) -> Self {
        let in_words = |source: &ObjectSource| match source {
            ObjectSource::Chart(chart) => format!("{source}, as release {}", chart.release_name()),
            _ => source.to_string(),
        };
        Self { sources: text::sanitize(&names::list(sources.iter().map(in_words))), is_live, ..Self::default() }
    }

    pub fn count(&mut self, object: &Reference, doubt: Option<String>) {
        self.objects += 1;
        doubt.into_iter().for_each(|why| self.untried.entry(why).or_default().push(object.to_string()));
    }

    /// A line that several workloads or stages share is told once.
    pub fn add(&mut self, found: Vec<Standalone>) {
        self.mistakes.extend(found);
        let place = |it: &MistakeRecord| {
            (it.source.as_ref().map(|it| (it.file.clone(), it.line)), fingerprint(it), it.message.clone())
        };
        self.mistakes.sort_by_cached_key(|it| (it.mistake.certainty != Certainty::Proven, place(&it.mistake)));
        self.mistakes.dedup_by_key(|it| place(&it.mistake));
    }

    pub fn accept(&mut self, is_accepted: impl Fn(&MistakeRecord) -> bool) {
        self.accepted = self.mistakes.extract_if(.., |it| is_accepted(&it.mistake)).count();
    }

    pub fn proven(&self) -> usize {
        self.records().filter(|it| it.certainty == Certainty::Proven).count()
    }

    pub fn records(&self) -> impl Iterator<Item = &MistakeRecord> {
        self.mistakes.iter().map(|it| &it.mistake)
    }

    pub fn unknown(&self) -> Vec<String> {
        let untried =
            self.untried.iter().map(|(why, objects)| format!("No full dry run of {}: {why}.", names::list(objects)));
        let unread = (!self.unread.is_empty())
            .then(|| format!("Not read, so a mistake there can be missed: {}.", names::list(&self.unread)));
        let all = (!self.is_live)
            .then(|| OFFLINE.to_owned())
            .into_iter()
            .chain(self.notes.0.clone())
            .chain(untried)
            .chain(unread);
        all.map(|it| text::one_line(&text::sanitize(&it), 1000)).collect()
    }

    pub fn tally(&self) -> String {
        let likely = self.mistakes.len() - self.proven();
        let mut parts = vec![if self.proven() == 0 {
            "No proven mistake".into()
        } else {
            text::count(self.proven() as u64, "proven mistake")
        }];
        parts.extend((likely > 0).then(|| format!("{likely} likely")));
        parts.extend((self.accepted > 0).then(|| format!("{} accepted", self.accepted)));
        format!("{}. Checked {} from {}.", parts.join(", "), text::count(self.objects as u64, "object"), self.sources)
    }

    pub fn render(&self, format: CheckFormat) -> Result<String, Error> {
        if matches!(format, CheckFormat::Github | CheckFormat::Gitlab) {
            self.unknown().iter().chain([&self.tally()]).for_each(|line| say(line));
        }
        match format {
            CheckFormat::Text => Ok(self.in_words(&Terminal::default())),
            CheckFormat::Markdown => Ok(self.in_words(&Markdown::default())),
            CheckFormat::Json => {
                Output::Json.of(&json!({"mistakes": Vec::from_iter(self.records()), "unknown": self.unknown()}))
            }
            CheckFormat::Github => Ok(self.records().map(annotation).collect()),
            CheckFormat::Gitlab => Output::Json.of(&Vec::from_iter(self.records().map(code_quality_issue))),
        }
    }

    fn in_words<L: Layout>(&self, layout: &L) -> String {
        let left_out = self.mistakes.len().saturating_sub(L::MOST_IN_FULL);
        let hint =
            if left_out > 0 { format!(" To see the other {left_out}, run it with -o text.") } else { String::new() };
        let mistakes = self.mistakes.iter().take(L::MOST_IN_FULL).map(|it| it.render(layout));
        let unknown = self.unknown().into_iter().map(|line| layout.footnote(&line));
        join(mistakes.chain([layout.paragraph(&(self.tally() + &hint))]).chain(unknown))
    }
}

/// It stays the same when lines move.
fn fingerprint(MistakeRecord { check, object, field, source, .. }: &MistakeRecord) -> String {
    let file = source.as_ref().map_or("", |it| &it.file);
    Digest::of(&[check, &object.namespace, &object.kind, &object.name, field, file]).to_string()
}

fn description(mistake: &MistakeRecord) -> String {
    format!("{}: {} {}", mistake.object.reference(), mistake.message, mistake.remedy)
}

/// A workflow command. Any line of the output that began with `::` would be one, so each mistake is one line.
fn annotation(mistake: &MistakeRecord) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = if mistake.certainty == Certainty::Proven { "error" } else { "warning" };
    let place = mistake
        .source
        .as_ref()
        .filter(|it| it.file != "-")
        .map(|it| format!("file={},line={},", property(&it.file), it.line));
    format!("::{level} {}title={}::{}\n", place.unwrap_or_default(), mistake.check, data(&description(mistake)))
}

/// GitLab drops an entry without a path and a line.
fn code_quality_issue(mistake: &MistakeRecord) -> Value {
    let (path, line) = mistake.source.as_ref().map_or((".", 1), |it| (&it.file, it.line));
    json!({
        "description": description(mistake), "check_name": mistake.check, "fingerprint": fingerprint(mistake),
        "severity": if mistake.certainty == Certainty::Proven { "blocker" } else { "minor" },
        "location": {"path": path, "lines": {"begin": line}},
    })
}
