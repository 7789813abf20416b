//! Works the changes out from revisions and managedFields.

use std::{cmp::Reverse, collections::HashMap};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::{
    api::{self, ObjectName},
    cluster::{
        Cluster,
        Kind::{self, *},
    },
    diagnose::{
        context::{LastEdit, Revision, difference_between},
        subject::names,
    },
    model::{Labels, Seconds, Time},
    text,
};

#[rustfmt::skip]
pub const KINDS: [Kind; 19] = [
    Deployment, StatefulSet, DaemonSet, CronJob, ReplicaSet, ControllerRevision, Service, ConfigMap, ServiceAccount,
    NetworkPolicy, Role, RoleBinding, Ingress, HttpRoute, GrpcRoute, Gateway, HorizontalPodAutoscaler,
    PodDisruptionBudget, ResourceQuota,
];
/// A controller makes a revision this soon after the edit that calls for it.
const REVISION_WITHIN: Seconds = 10;
const LINE_BYTES: usize = 300;

/// All of it is sanitized.
#[derive(Serialize)]
pub struct ObjectChange {
    pub time: Timestamp,
    pub object: ObjectName,
    /// The program that made it.
    pub by: Option<String>,
    pub summary: String,
    /// For a rollout, how its template differs from the one before.
    pub differences: Vec<String>,
}

/// Those from this time on, newest first.
pub fn among(objects: &[(Kind, Value)], policies: &Cluster, since: Time) -> Vec<ObjectChange> {
    let (revisions, others): (Vec<_>, Vec<_>) =
        objects.iter().partition(|(kind, _)| matches!(kind, ReplicaSet | ControllerRevision));
    let mut by_owner: HashMap<String, Vec<Revision>> = HashMap::new();
    for revision in revisions.into_iter().filter_map(|(_, object)| Revision::of(object)) {
        by_owner.entry(revision.owner_uid.clone()).or_default().push(revision);
    }
    let mut changes = Vec::new();
    for (kind, object) in others {
        let revisions = by_owner.remove(object["metadata"]["uid"].as_str().unwrap_or_default()).unwrap_or_default();
        changes.extend(of_object(*kind, object, revisions, policies).filter(|change| change.time.as_second() >= since));
    }
    changes.sort_by_key(|change| Reverse(change.time));
    changes
}

fn of_object(
    kind: Kind,
    object: &Value,
    mut revisions: Vec<Revision>,
    policies: &Cluster,
) -> impl Iterator<Item = ObjectChange> + use<> {
    let [namespace, name] = ["namespace", "name"].map(|key| object["metadata"][key].as_str().unwrap_or_default());
    let safe = |line: &str| text::one_line(&text::sanitize(line), LINE_BYTES);
    let change = |time, by, summary: String, differences: Vec<String>| {
        let (object, differences) =
            (ObjectName::of(&kind.named(name), namespace), differences.iter().map(|it| safe(it)).collect());
        Some(ObjectChange { time: api::stamp(time)?, object, by, summary: safe(&summary), differences })
    };
    let mut edits = LastEdit::of_each_writer(object);

    revisions.sort_by_key(|revision| revision.created);
    let mut changes = Vec::new();
    for (index, revision) in revisions.iter().enumerate().rev() {
        let its_edit = edits.iter().rposition(|edit| (0..=REVISION_WITHIN).contains(&(revision.created - edit.time)));
        let before = index.checked_sub(1).map(|index| &revisions[index].template);
        let differences = before.map(|before| difference_between(before, &revision.template)).unwrap_or_default();
        let labels =
            Labels::new(serde_json::from_value(revision.template["metadata"]["labels"].clone()).unwrap_or_default());
        let policy = policies.policy_for(namespace, &labels, &Labels::default());
        let differences: Vec<_> = differences.iter().map(|line| policy.redacted(line)).collect();
        let how = if before.is_some() && differences.is_empty() { ", which only restarts its pods" } else { "" };
        let summary = format!("rolled out revision {}{how}", revision.number);
        changes.push(change(revision.created, its_edit.map(|at| edits.remove(at).writer), summary, differences));
    }
    for LastEdit { time, writer, is_its_creation, mut fields } in edits {
        fields.retain(|field| !field.starts_with("metadata.annotations"));
        let summary = match &fields[..] {
            _ if is_its_creation => "created".into(),
            [] => "edited an annotation".into(),
            [only] => format!("edited {only}"),
            _ => format!("edited one or more of {}", names::list(fields)),
        };
        changes.push(change(time, Some(writer), summary, Vec::new()));
    }
    changes.into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::examples::*;

    #[test]
    fn rollouts_and_edits_come_newest_first_with_their_writers() {
        let written =
            |manager: &str, time, fields: Value| json!({"manager": manager, "time": at(time), "fieldsV1": fields});
        let by = |object, writes: Value| with(object, json!({"metadata": {"managedFields": writes}}));
        let revision = |number: &str, time, image: &str| {
            let metadata =
                json!({"creationTimestamp": at(time), "annotations": {"deployment.kubernetes.io/revision": number}});
            let template = json!({"spec": {"containers": [{"name": "app", "image": image}]}});
            let set =
                object("apps/v1", "ReplicaSet", number, json!({"metadata": metadata, "spec": {"template": template}}));
            (ReplicaSet, with(set, owned_by("apps/v1", "Deployment", "web")))
        };
        let of_the_status =
            with(written("a-controller", 300, json!({"f:status": {}})), json!({"subresource": "status"}));
        let of_the_service = json!([
            written("helm", 0, json!({})),
            written("kubectl-patch", 200, json!({"f:spec": {"f:selector": {}}})),
            of_the_status
        ]);
        let objects = [
            (Deployment, by(deployment("web", &json!({})), json!([written("helm", 100, json!({}))]))),
            revision("1", 0, "shop:1"),
            revision("2", 101, "shop:C-12"),
            (Service, by(object("v1", "Service", "web", json!({})), of_the_service)),
        ];
        let mut policies = Cluster::new("poddiag");
        let masking =
            object("poddiag.dev/v1alpha1", "DiagnosisPolicy", "masks", json!({"spec": {"redact": ["C-[0-9]+"]}}));
        policies.apply(crate::testing::decode(&masking).unwrap(), 0);
        let since = at(50).parse::<Timestamp>().unwrap().as_second();
        let lines: Vec<_> = super::among(&objects, &policies, since)
            .iter()
            .map(|it| format!("{} {:?} {} {:?}", it.object.kind, it.by, it.summary, it.differences))
            .collect();
        assert_eq!(
            lines,
            [
                r#"Service Some("kubectl-patch") edited spec.selector []"#,
                r#"Deployment Some("helm") rolled out revision 2 ["app: image changed from shop:1 to shop:[redacted]"]"#
            ]
        );
    }
}
