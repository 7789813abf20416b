//! A right that was refused.

use serde_json::{Value, json};

use super::{AccessReview, Fix, Mistake, Query, Resource, Scene, Selection, fix::Proposal, json::Json, names, sharing};
use crate::diagnose::logs::Right;

/// Reading a resource with one of these in its name gives away credentials, or runs commands in other pods.
const NEVER_GRANTED: [&str; 3] = ["secret", "serviceaccounts", "nodes"];
/// Writing to most resources is a way to more rights. These are what a leader election and its reports need.
const WRITABLE: [(&str, &str); 3] = [("coordination.k8s.io", "leases"), ("", "events"), ("events.k8s.io", "events")];

pub(super) fn refused_right(scene: &Scene, user: &str, right: &Right) -> Option<Mistake> {
    let namespace = scene.failed.namespace();
    let account = scene.pod_spec()?["serviceAccountName"].as_str().unwrap_or("default");
    if user != format!("system:serviceaccount:{namespace}:{account}") {
        return Some(Mistake::new(
            format!("That is not the pod's own account, which is {account}."),
            format!("Find where {} gets that other account's credentials, before any right is granted.", scene.name()),
        ));
    }
    let Right { verb, resource, .. } = right;
    // The message was cut before it said where the right was wanted.
    let group = right.group.as_deref()?;
    if right.namespace.as_deref() != Some(namespace) {
        let (scope, kinds) = match &right.namespace {
            Some(other) => (format!("in namespace {other}"), format!("a Role and RoleBinding in {other}")),
            None => ("in the whole cluster".into(), "a ClusterRole and ClusterRoleBinding".into()),
        };
        let remedy = format!("If ServiceAccount {account} should {verb} {resource} there, grant that with {kinds}.");
        return Some(Mistake::new(format!("It asks {scope}."), remedy));
    }
    if let Some(mistake) = bound_to_another(scene, account, right, group) {
        return Some(mistake);
    }
    if let Some(shared) = sharing::of_object(scene, Resource::ServiceAccount, account) {
        return Some(Mistake::new(
            format!("That is the pod's own account. It {shared}, which would get the right too."),
            format!("Bind a Role that lets it {verb} {resource} to a ServiceAccount of its own, which no other uses."),
        ));
    }
    let remedy = format!("Bind a Role to ServiceAccount {account} that lets it {verb} {resource}.");
    let fix = grant(scene, Proposal::widening_access(&remedy), account, right, group);
    Some(Mistake::new("That is the pod's own account.", remedy).with_fix(fix))
}

/// The right is there already, but for another account. Which account was meant is not for a log to choose.
fn bound_to_another(scene: &Scene, own: &str, right: &Right, group: &str) -> Option<Mistake> {
    let namespace = scene.failed.namespace();
    let mut holders = Vec::new();
    for binding in bindings_that_grant(scene, right, group)? {
        for subject in binding["subjects"].items().iter().filter(|subject| subject["kind"] == "ServiceAccount") {
            let (other, home) = (subject.name(), subject["namespace"].as_str().unwrap_or(namespace));
            let is_misplaced = other == own && home != namespace;
            if is_misplaced || home == namespace && names::is_a_slip(other, own) {
                let binding = binding.name();
                return Some(Mistake::new(
                    format!("RoleBinding {binding} gives that right to ServiceAccount {other} of namespace {home}."),
                    format!("If it is meant for this pod, change that subject to {own} of namespace {namespace}."),
                ));
            }
            holders.extend((home == namespace && other != own).then_some(other));
        }
    }
    let other = holders.iter().find(|other| scene.has_its_prefix(other)).or(holders.first())?;
    (own == "default").then(|| {
        Mistake::new(
            format!("The pod runs as default, while ServiceAccount {other} has that right."),
            format!("If the pod is meant to run as {other}, set serviceAccountName: {other}."),
        )
    })
}

fn bindings_that_grant<'a>(scene: &Scene<'a>, right: &Right, group: &str) -> Option<Vec<&'a Value>> {
    let lists = |rule: &Value, field: &str, item: &str| rule[field].items().iter().any(|it| it == item || it == "*");
    let grants = |rule: &Value| {
        lists(rule, "apiGroups", group)
            && lists(rule, "resources", &right.resource)
            && lists(rule, "verbs", &right.verb)
            && rule["resourceNames"].items().is_empty()
    };
    let roles = scene.objects.list(Resource::Role, Selection::All)?.iter();
    let granting: Vec<_> = roles.filter(|role| role["rules"].items().iter().any(grants)).map(Json::name).collect();
    let bindings = scene.objects.list(Resource::RoleBinding, Selection::All)?.iter();
    Some(bindings.filter(|it| it["roleRef"]["kind"] == "Role" && granting.contains(&it["roleRef"].name())).collect())
}

/// A Role for the one verb and resource, if that is harmless and the API server confirms that it is missing.
fn grant(scene: &Scene, proposal: Proposal, account: &str, right: &Right, group: &str) -> Option<Fix> {
    let Right { verb, resource, .. } = right;
    let is_a_word = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || ".-".contains(c));
    let only_reads = matches!(&**verb, "get" | "list" | "watch");
    let is_a_harmless_write = matches!(&**verb, "create" | "update" | "patch") && WRITABLE.contains(&(group, resource));
    let is_harmless = (only_reads || is_a_harmless_write)
        && is_a_word(resource)
        && is_a_word(group)
        && !NEVER_GRANTED.iter().any(|word| resource.contains(word))
        && group != "rbac.authorization.k8s.io";
    if !is_harmless {
        return None;
    }
    let namespace = &scene.failed.workload.namespace;
    let review = AccessReview {
        namespace: namespace.clone(),
        account: account.into(),
        verb: verb.clone(),
        group: group.into(),
        resource: resource.clone(),
    };
    if scene.objects.ask(Query::Access(review))? != [json!(false)] {
        return None;
    }
    let name = format!("{account}-{verb}-{resource}");
    let metadata = json!({"name": name, "namespace": &**namespace});
    let object = |kind: &str| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": metadata});
    let (mut role, mut binding) = (object("Role"), object("RoleBinding"));
    role["rules"] = json!([{"apiGroups": [group], "resources": [resource], "verbs": [verb]}]);
    binding["roleRef"] = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name});
    binding["subjects"] = json!([{"kind": "ServiceAccount", "name": account, "namespace": &**namespace}]);
    proposal
        .adds(format!("Role {name}:"))
        .adds(format!("  rules: [{{apiGroups: [\"{group}\"], resources: [{resource}], verbs: [{verb}]}}]"))
        .adds(format!("RoleBinding {name}:"))
        .adds(format!("  subjects: [{{kind: ServiceAccount, name: {account}}}]"))
        .creating(vec![(Resource::Role, role), (Resource::RoleBinding, binding)])
}
