//! Where the objects of an answer come from, as far as the cluster knows.

use std::fmt;

use kube::{Client, api::ListParams};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    output::Answer,
    snapshot::{Snapshot, Supplier},
};
use crate::{
    api::ObjectName,
    diagnose::{
        context::{Deployer, mark_of},
        subject::names,
    },
    k8s::{Served, TIMEOUT, within},
    text,
};

/// The most important come first, and each may cost two requests.
const MOST_OBJECTS: usize = 20;
const OF_FLUX_SOURCES: &str = "source.toolkit.fluxcd.io";

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    objects: Vec<ObjectName>,
    managed_by: String,
    #[serde(flatten)]
    place: RepositoryPlace,
}

#[derive(Default, Serialize)]
struct RepositoryPlace {
    #[serde(skip_serializing_if = "Option::is_none")]
    repository: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chart: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<String>,
}

/// One for each tool that deploys something which fails or has a mistake.
pub async fn of(answer: &Answer, snapshot: &Snapshot) -> Vec<Provenance> {
    let failing = answer.diagnoses.iter().filter(|it| it.is_active());
    let of_diagnoses = failing
        .flat_map(|it| [it.workload_name()].into_iter().chain(it.status.mistakes.iter().map(|it| it.object.clone())));
    let (mut all, mut served): (Vec<Provenance>, _) = (Vec::new(), None);
    for object in of_diagnoses.chain(answer.mistakes.iter().map(|it| it.mistake.object.clone())).take(MOST_OBJECTS) {
        let live = snapshot.world(&object.namespace.as_str().into()).json_at_hand(&object.reference(), "metadata");
        let Some((deployer, live)) = live.and_then(|live| Some((Deployer::of(&live)?, live))) else { continue };
        let managed_by = safe(&deployer.to_string());
        if let Some(known) =
            all.iter_mut().find(|it| it.managed_by == managed_by && it.objects[0].namespace == object.namespace)
        {
            known.objects.extend((!known.objects.contains(&object)).then_some(object));
            continue;
        }
        let mut place = None;
        if let (Supplier::Cluster(client), false) = (&snapshot.supplier, matches!(deployer, Deployer::Release(_))) {
            if served.is_none() {
                served = Some(Served::read(client).await.unwrap_or_default());
            }
            place = ProvenanceReader { client, served: served.as_ref().expect("it has just been read") }
                .place_of(&deployer, &live)
                .await;
        }
        let place = place.unwrap_or(RepositoryPlace {
            chart: mark_of(&live, "helm.sh/chart").map(safe),
            ..RepositoryPlace::default()
        });
        all.push(Provenance { objects: vec![object], managed_by, place });
    }
    all
}

/// A repository's address may hold a token.
fn safe(text: &str) -> String {
    let without_a_login =
        match text.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1))) {
            Some((scheme, rest)) => format!("{scheme}://{rest}"),
            None => text.into(),
        };
    text::one_line(&text::sanitize(&without_a_login), 300)
}

struct ProvenanceReader<'a> {
    client: &'a Client,
    served: &'a Served,
}

impl ProvenanceReader<'_> {
    async fn place_of(&self, deployer: &Deployer, live: &Value) -> Option<RepositoryPlace> {
        let text = |value: &Value| value.as_str().filter(|it| !it.is_empty()).map(safe);
        let (own, reference) = match deployer {
            Deployer::Application(name) => {
                let (namespace, name) = name.split_once('_').unwrap_or(("", name));
                let application = match self.get("argoproj.io", "Application", namespace, name).await {
                    None if namespace.is_empty() => self.get("argoproj.io", "Application", "argocd", name).await?,
                    found => found?,
                };
                let mut sources = application["spec"]["sources"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .chain([&application["spec"]["source"]]);
                let source = sources.find(|it| it["path"].is_string() || it["chart"].is_string())?;
                let [repository, path, chart, revision] =
                    ["repoURL", "path", "chart", "targetRevision"].map(|key| text(&source[key]));
                return Some(RepositoryPlace { repository, path, chart, revision });
            }
            Deployer::Kustomization(name) => {
                (self.of_flux("kustomize", "Kustomization", name, live).await?, "/spec/sourceRef")
            }
            Deployer::HelmRelease(name) => {
                (self.of_flux("helm", "HelmRelease", name, live).await?, "/spec/chart/spec/sourceRef")
            }
            Deployer::Release(_) => return None,
        };
        let reference = own.pointer(reference).unwrap_or(&own["spec"]["chartRef"]);
        let namespace = reference["namespace"].as_str().or(own["metadata"]["namespace"].as_str())?;
        let source = self
            .get(OF_FLUX_SOURCES, reference["kind"].as_str()?, namespace, reference["name"].as_str()?)
            .await
            .unwrap_or_default();
        Some(RepositoryPlace {
            repository: text(&source["spec"]["url"]),
            path: text(&own["spec"]["path"]),
            chart: text(&own["spec"]["chart"]["spec"]["chart"]),
            revision: ["commit", "name", "semver", "tag", "branch"]
                .iter()
                .find_map(|key| text(&source["spec"]["ref"][key])),
        })
    }

    async fn of_flux(&self, controller: &str, kind: &str, name: &str, live: &Value) -> Option<Value> {
        let group = format!("{controller}.toolkit.fluxcd.io");
        self.get(&group, kind, mark_of(live, &format!("{group}/namespace"))?, name).await
    }

    /// Without a namespace, the only one of that name in the cluster.
    async fn get(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<Value> {
        let is_a_name = |it: &str| it.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
        let api = self
            .served
            .kind_in(group, kind)
            .filter(|_| is_a_name(namespace) && is_a_name(name))?
            .api(self.client, namespace);
        let list =
            within(TIMEOUT, api.list(&ListParams::default().fields(&format!("metadata.name={name}")))).await.ok()?;
        if let [only] = &list.items[..] { Some(json!(only)) } else { None }
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let RepositoryPlace { repository, path, chart, revision } = &self.place;
        let parts = [("repository", repository), ("path", path), ("chart", chart), ("revision", revision)];
        let known: Vec<_> =
            parts.iter().filter_map(|(what, value)| Some(format!("{what} {}", value.as_ref()?))).collect();
        let details = if known.is_empty() { String::new() } else { format!(" ({})", known.join(", ")) };
        let objects = names::list(self.objects.iter().map(ObjectName::reference));
        write!(formatter, "The source of {objects} is that of {}{details}.", self.managed_by)
    }
}
