//! A receiver: where it is, and what it wants to hear.

use std::path::PathBuf;

use kube::core::{Selector, SelectorExt};
use reqwest::Url;
use ring::hmac;

use crate::{
    announce::Transition,
    api::Severity,
    diagnose::context::Ownership,
    outbound::{read_credential, web_address},
    record::Stored,
};

pub struct Receiver {
    pub name: String,
    /// What the diagnoses store in place of its name.
    pub id: String,
    pub format: PayloadFormat,
    pub grouping: Grouping,
    /// `None` where there is no rate.
    pub messages_per_minute: Option<usize>,
    pub address: ReceiverUrl,
    pub signing_key_file: Option<PathBuf>,
    pub routing_key_file: Option<PathBuf>,
    pub filter: Filter,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::Display)]
#[strum(ascii_case_insensitive)]
pub enum PayloadFormat {
    CloudEvents,
    Slack,
    Teams,
    PagerDuty,
}

/// What one notice is about.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Grouping {
    Diagnosis,
    Incident,
}

/// A URL is often the credential itself, so this has no `Debug`.
pub enum ReceiverUrl {
    Inline(String),
    File(PathBuf),
}

/// An empty list lets everything through.
pub struct Filter {
    pub namespaces: Vec<String>,
    pub causes: Vec<String>,
    pub teams: Vec<String>,
    pub selector: Option<Selector>,
    pub namespace_selector: Option<Selector>,
    pub min_severity: Severity,
    pub on: Vec<Transition>,
}

impl Receiver {
    pub fn url(&self) -> Result<Url, String> {
        let (text, origin) = match &self.address {
            ReceiverUrl::Inline(url) => (url.clone(), "url".to_owned()),
            ReceiverUrl::File(file) => (read_credential("urlFile", file)?, format!("urlFile {}", file.display())),
        };
        web_address(text.trim()).ok_or_else(|| format!("{origin} must hold one http or https URL"))
    }

    pub fn routing_key(&self) -> Result<Option<String>, String> {
        self.routing_key_file.as_deref().map(|file| read_credential("routingKeyFile", file)).transpose()
    }

    pub fn signing_key(&self) -> Result<Option<hmac::Key>, String> {
        let key = self.signing_key_file.as_deref().map(|file| read_credential("signingKeyFile", file)).transpose()?;
        Ok(key.map(|key| hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes())))
    }
}

impl Filter {
    pub fn is_on(&self, transition: Transition) -> bool {
        self.on.is_empty() || self.on.contains(&transition)
    }

    pub fn matches<'a>(&self, diagnosis: &Stored, ownership: impl Fn() -> Ownership<'a>) -> bool {
        let cause = diagnosis.cause.to_string();
        let allows = |list: &[String], value| list.is_empty() || list.iter().any(|one| one.eq_ignore_ascii_case(value));
        diagnosis.severity >= self.min_severity
            && allows(&self.namespaces, diagnosis.namespace())
            && allows(&self.causes, &cause)
            && allows(&self.teams, diagnosis.team.as_deref().unwrap_or_default())
            && self.selector.as_ref().is_none_or(|it| it.matches(&ownership().workload_labels()))
            && self.namespace_selector.as_ref().is_none_or(|it| it.matches(&ownership().namespace_labels().to_map()))
    }
}
