//! News as a CloudEvent in structured JSON.

use kube::Resource;
use serde_json::{Value, json};

use super::Envelope;
use crate::{
    announce::{
        Transition,
        webhooks::{news::News, receiver::Grouping},
    },
    api::{self, PodFailureDiagnosis},
    record::Stored,
};

/// With these and no log, an event stays within the 64 KiB that brokers must carry.
const OTHERS: usize = 20;

pub fn event(news: &News, envelope: &Envelope) -> Value {
    let News { transition, severity, .. } = news;
    let lead = news.lead.unpack().abridged();
    let workloads = news.others.len() + 1;
    let (kind, id, data) = match envelope.receiver.grouping {
        Grouping::Diagnosis => {
            let uid = lead.metadata.uid.as_deref().unwrap_or_default();
            ("diagnosis", format!("{uid}.{}.{transition}.{severity}", lead.status.episode), json!(lead))
        }
        Grouping::Incident => {
            let others: Vec<_> = news.others.iter().take(OTHERS).map(|other| reference(other)).collect();
            let data = json!({"incident": news.incident.to_string(), "workloads": workloads, "diagnosis": lead, "others": others});
            ("incident", format!("{}.{transition}.{severity}.{workloads}", news.incident), data)
        }
    };
    let mut event = json!({
        "specversion": "1.0",
        "id": id,
        "source": PodFailureDiagnosis::url_path(&(), Some(lead.namespace())),
        "type": format!("dev.poddiag.{kind}.{transition}"),
        "subject": lead.name(),
        "time": api::stamp(envelope.now),
        // Brokers filter on attributes, not on data.
        "namespace": lead.namespace(),
        "cause": lead.spec.cause,
        "severity": severity,
        "datacontenttype": "application/json",
        "data": data,
    });
    let reason = lead.resolution().filter(|_| *transition == Transition::Resolved).map(|it| it.reason.as_str());
    for (attribute, value) in
        [("cluster", envelope.cluster_name), ("team", lead.status.team.as_deref()), ("reason", reason)]
    {
        if let Some(value) = value {
            event[attribute] = value.into();
        }
    }
    event
}

fn reference(diagnosis: &Stored) -> Value {
    json!({"namespace": **diagnosis.namespace(), "name": diagnosis.name, "workload": diagnosis.workload.to_string(), "severity": diagnosis.severity})
}
