//! Investigate: checks a verdict's facts against the cluster's objects, to find the mistake behind the error.
//!
//! Nothing here does I/O. An investigator reads objects through `Objects`, which notes each query that has no answer
//! yet. The pipeline fetches those and runs the investigator again, until it asks for nothing new.
//!
//! A log is untrusted. It only chooses the question, and every fix must be borne out by the cluster's own objects.

mod access;
mod belonging;
mod changed_setting;
mod claims;
mod commands;
mod edits;
mod expansion;
mod fix;
mod host;
mod json;
mod loopback;
mod memory;
mod mesh;
mod mounts;
mod names;
mod network_policies;
mod nodes;
mod objects;
mod passwords;
mod paths;
mod ports;
mod probes;
mod question;
mod quotas;
mod references;
mod revisions;
mod rollout;
mod scene;
mod service;
mod service_check;
mod service_links;
mod settings;
mod sharing;
mod starts;
mod switches;
mod unseen;
mod variables;

pub use fix::{Edit, Fix};
pub use objects::{AccessReview, Answers, Objects, Query, Resource, Selection, slim};
pub use question::Question;
pub use scene::Scene;
pub use service_check::{Scrutiny, ServiceCheck};

/// What is wrong, in which object.
#[derive(Clone, Debug, Default)]
pub struct Mistake {
    /// Sentences that follow the verdict's summary.
    pub finding: String,
    /// Takes the place of the verdict's remedy.
    pub remedy: Option<String>,
    pub fix: Option<Fix>,
    /// Whether another change came later than the last rollout, so that the rollout is not to blame.
    pub clears_the_rollout: bool,
}

impl Mistake {
    fn new(finding: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { finding: finding.into(), remedy: Some(remedy.into()), ..Self::default() }
    }

    /// Adds to the summary, and leaves the remedy as it is.
    fn note(finding: impl Into<String>) -> Self {
        Self { finding: finding.into(), ..Self::default() }
    }

    fn with_fix(self, fix: Option<Fix>) -> Self {
        Self { fix, ..self }
    }

    /// Turns the remedy into a choice for the reader. What rests on a guess is never offered as a fix.
    fn only_if(self, condition: &str) -> Self {
        let hedge = |remedy: String| format!("{}, but only if {condition}.", remedy.trim_end_matches('.'));
        Self { remedy: self.remedy.map(hedge), fix: None, ..self }
    }

    /// A near name that may stand for something else is only a guess.
    fn unless_another(self, is_sure: bool, near: &str) -> Self {
        if is_sure { self } else { self.only_if(&format!("{near} is meant: a near name can be something else")) }
    }
}

pub fn investigate(question: &Question, scene: &Scene) -> Option<Mistake> {
    let found = look_up(question, scene).or_else(|| changed_setting::rejected(scene));
    edits::add_to(scene, found.or_else(|| unseen::others_of_its_kind(question, scene)))
}

fn look_up(question: &Question, scene: &Scene) -> Option<Mistake> {
    match question {
        Question::Unexpanded { references, otherwise } => {
            expansion::shown(scene, references).or_else(|| look_up(otherwise, scene))
        }
        Question::Variable(name) => variables::unset(scene, name),
        Question::Field(name) => variables::unset_setting(scene, name),
        Question::ServiceLink(address) => service_links::collision(scene, *address),
        Question::Reference(missing) => references::missing(scene, missing),
        Question::Account(name) => references::missing_account(scene, name),
        Question::Claim(name) => claims::missing_claim(scene, name),
        Question::StorageClass => claims::missing_class(scene),
        Question::Quota(reason) => quotas::refused(scene, reason),
        Question::SetUp => rollout::limit_too_small_to_start(scene),
        Question::Start => starts::refused(scene).or_else(|| rollout::limit_too_small_to_start(scene)),
        Question::Path(path, trouble) => paths::investigate(scene, path, *trouble),
        Question::CommandMissing(command) => commands::missing(scene, command),
        Question::CommandNotExecutable(command) => commands::not_executable(scene, command),
        Question::Interpreter(script) => commands::windows_line_ends(scene, script),
        Question::Server(endpoint, silence) => host::unreachable(scene, endpoint.as_ref(), *silence),
        Question::PortTaken(port) => ports::taken(scene, *port),
        Question::Probe(kind, answer) => probes::investigate(scene, *kind, answer),
        Question::Right { user, right } => access::refused_right(scene, user, right),
        Question::Password => passwords::refused(scene),
        Question::Nodes => nodes::none_fits(scene),
        Question::Memory => memory::ran_out(scene),
        Question::Image => rollout::image(scene),
        Question::Settings => None,
    }
}
