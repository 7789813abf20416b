//! `poddiag changes`: what was changed in a namespace, newest first, and by whom.

mod found;

use std::collections::HashSet;

use found::KINDS;
pub use found::ObjectChange;
use kube::Client;
use serde_json::{Value, json};

use super::{
    Connection, Output,
    explain::Scope,
    output::{Format, Layout, Markdown, Table, Terminal, join},
    parse_duration, print, say,
    snapshot::{self, WithStored},
    target::{Selection, Target},
};
use crate::{
    cluster::{Cluster, Kind, decode},
    error::Error,
    k8s,
    model::{self, ObjectKey, Seconds, Time},
    text,
};

pub const LIMITS: &str = "Kubernetes keeps only each program's last write to an object, and not who ran the program. So earlier edits, \
                      old values, removed fields, deleted objects and Secrets are not shown.";

#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:
  poddiag changes -n shop
  poddiag changes deployment/checkout -n shop --since 24h")]
pub struct ChangesFlags {
    /// Only this object and what it depends on, such as deployment/web [default: the whole namespace]
    #[arg(value_name = "TYPE/NAME")]
    target: Option<Target>,
    /// How far to look back
    #[arg(long, default_value = "1h", value_parser = parse_duration, value_name = "DURATION")]
    since: Seconds,
    /// json and yaml print the changes as items, with unknown beside them
    #[arg(short, long, default_value = "text", ignore_case = true)]
    output: Format,
}

impl ChangesFlags {
    pub async fn execute(self, connection: &Connection) -> Result<(), Error> {
        let (client, default) = connection.client().await?;
        let namespace = (!connection.all_namespaces).then_some(connection.one_namespace()?.unwrap_or(default));
        let home = &connection.operator_namespace;
        let (changes, unread) = find(&client, namespace.clone(), self.target.as_ref(), self.since, home).await?;
        let now = model::now();
        unread.iter().for_each(|note| say(note));
        let place = namespace.as_ref().map_or("any namespace".into(), |it| format!("namespace {}", text::sanitize(it)));
        let list = || json!({"items": changes, "unknown": unread.iter().map(String::as_str).chain([LIMITS]).collect::<Vec<_>>()});
        print(&match self.output {
            Format::Text => self.render(&changes, &place, namespace.is_none(), now, &Terminal::default()),
            Format::Markdown => self.render(&changes, &place, namespace.is_none(), now, &Markdown::default()),
            Format::Json => Output::Json.of(&list())?,
            Format::Yaml => Output::Yaml.of(&list())?,
        })
    }

    fn render(
        &self,
        changes: &[ObjectChange],
        place: &str,
        with_namespaces: bool,
        now: Time,
        layout: &impl Layout,
    ) -> String {
        let rows = changes.iter().flat_map(|change| {
            let namespace = if with_namespaces { format!("{}: ", change.object.namespace) } else { String::new() };
            let first = [
                format!("{} ago", text::duration((now - change.time.as_second()).max(0))),
                format!("{namespace}{}", change.object.reference()),
                change.by.clone().unwrap_or("unknown".into()),
                change.summary.clone(),
            ];
            let details = change
                .differences
                .iter()
                .map(|line| [String::new(), String::new(), String::new(), format!("- {line}")]);
            [first].into_iter().chain(details).map(Vec::from)
        });
        let nothing = format!("No change was found in {place} in the last {}.", text::duration(self.since));
        let found = if changes.is_empty() {
            layout.paragraph(&nothing)
        } else {
            layout.table(&Table::new(["When", "Object", "By", "Change"], rows))
        };
        join([found, layout.footnote(LIMITS)])
    }
}

/// The changes, newest first, and a note for each kind that could not be read. No namespace stands for all.
pub async fn find(
    client: &Client,
    namespace: Option<String>,
    target: Option<&Target>,
    since: Seconds,
    home: &str,
) -> Result<(Vec<ObjectChange>, Vec<String>), Error> {
    let (objects, unread) = list_all(client, namespace.as_deref().unwrap_or_default()).await?;
    if let Some(name) = namespace.as_deref().filter(|_| objects.is_empty())
        && k8s::read_object(client, "", &Kind::Namespace.named(name)).await.is_err_and(|error| error.is_not_found())
    {
        return Err(Error::NotFound(format!("namespace {name}")));
    }
    let policies = policies(client, namespace.as_deref().unwrap_or_default(), home).await;
    let mut changes = found::among(&objects, &policies, model::now() - since);
    if let Some(target) = target {
        let related = related_to(target, client, namespace, home).await?;
        // Whom a policy or a role applies to is not worked out, so those stay.
        let may_apply = |kind: &str| matches!(kind, "NetworkPolicy" | "Role" | "RoleBinding" | "ResourceQuota");
        changes.retain(|it| related.contains(&it.object.key()) || may_apply(&it.object.kind));
    }
    Ok((changes, unread))
}

/// A cache with only the policies that may be read, for their masks.
async fn policies(client: &Client, namespace: &str, home: &str) -> Cluster {
    let lists =
        futures::future::join_all([namespace, home].map(|it| k8s::list_for_history(client, Kind::Policy, it))).await;
    let mut cluster = Cluster::new(home);
    for policy in lists.into_iter().flatten().flatten().filter_map(|it| decode(Kind::Policy, &it.to_string()).ok()?) {
        cluster.apply(policy, model::now());
    }
    cluster
}

/// The objects, and a note for each kind that could not be read.
async fn list_all(client: &Client, namespace: &str) -> Result<(Vec<(Kind, Value)>, Vec<String>), Error> {
    let lists = futures::future::join_all(KINDS.map(|kind| k8s::list_for_history(client, kind, namespace))).await;
    let (mut objects, mut errors) = (Vec::new(), Vec::new());
    let mut has_read_any = false;
    for (kind, list) in KINDS.into_iter().zip(lists) {
        match list {
            Ok(list) => {
                has_read_any = true;
                objects.extend(list.into_iter().map(|object| (kind, object)));
            }
            Err(error) if error.is_not_found() => {}
            Err(error) => errors.push(Error::api(&format!("list {}", kind.resource().plural), error)),
        }
    }
    if !has_read_any && !errors.is_empty() {
        return Err(errors.swap_remove(0));
    }
    Ok((objects, errors.iter().map(|error| text::sanitize(&error.to_string())).collect()))
}

/// The target, its workloads with the ConfigMaps and accounts that they use, and the Services and routes before them.
async fn related_to(
    target: &Target,
    client: &Client,
    namespace: Option<String>,
    home: &str,
) -> Result<HashSet<ObjectKey>, Error> {
    let mut snapshot = snapshot::read_cluster(client, namespace.as_deref(), home, WithStored::LeftOut).await?;
    let selection = Selection { namespace, target: Some(target.clone()), selector: None };
    let scope = Scope::of(&selection, &mut snapshot).await?;
    let cluster = snapshot.cluster();
    let mut related = scope.related(cluster);
    if related.is_empty() {
        return Err(Error::NotFound(format!("{target}{}", selection.place())));
    }
    let owners: Vec<_> = related.iter().filter_map(|&key| cluster.owner(key)).collect();
    for owner in owners {
        let used = owner.references.iter().filter_map(|(reference, _)| reference.split_once('/'));
        related.extend(used.map(|(kind, name)| ObjectKey::of(&owner.namespace, kind, name)));
    }
    for route in cluster.routes.values() {
        if route.backends.iter().any(|it| related.contains(&Kind::Service.named(&it.service).key(&it.namespace))) {
            related.insert(route.key());
        }
    }
    Ok(related)
}
