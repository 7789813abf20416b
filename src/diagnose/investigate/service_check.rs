//! Whether a Service's selector and target ports fit any pods.

use serde_json::{Value, json};

use super::{
    Mistake, Objects, Resource, Selection, belonging,
    fix::Proposal,
    json::{self, Json},
    names, probes,
};
use crate::{
    cluster::{Cluster, Kind},
    diagnose::logs,
    model::{ObjectKey, Owner, Pod, Seconds, Service, Time},
};

const NAMES_A_WORKLOAD: [&str; 4] = ["app", "app.kubernetes.io/name", "k8s-app", "name"];
/// A pod without a readiness probe is ready before its program listens.
const USUAL_START: Seconds = 10;

pub struct ServiceCheck<'a> {
    pub service: &'a Service,
    pub cluster: &'a Cluster,
    pub objects: &'a Objects<'a>,
}

/// How much to say of a Service that no failure points at.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    /// Only what looks like a slip. Unused Services and undeclared ports are common.
    InPassing,
    AskedByName,
}

/// The one term of a selector that a workload's pods miss, and the label that they have instead.
#[derive(Clone, Copy)]
struct NearFit<'a> {
    workload: &'a Owner,
    term: (&'a str, &'a str),
    label: (&'a str, &'a str),
}

impl NearFit<'_> {
    /// A selector that names another stage, version or role may be waiting for such pods on purpose.
    fn is_sure(&self) -> bool {
        let Self { workload, term: (old_key, old_value), label: (key, value) } = *self;
        if old_key != key {
            return names::is_surely_a_slip(old_key, key);
        }
        let is_the_workloads_name = NAMES_A_WORKLOAD.contains(&key) && workload.this.name == value;
        let is_a_variant = old_value.contains(value) || value.contains(old_value) || names::has_a_stage(old_value);
        !belonging::sets_apart(key)
            && (names::is_surely_a_slip(old_value, value) || is_the_workloads_name && !is_a_variant)
    }
}

impl<'a> ServiceCheck<'a> {
    pub fn faults(&self, scrutiny: Scrutiny) -> Vec<Mistake> {
        if self.service.is_external || self.service.selector.is_empty() {
            return Vec::new();
        }
        if !self.selects_a_pod() {
            let looks_like_a_slip = self.selected_workload().is_none() && !self.near_fits(None).is_empty();
            let is_worth_saying = scrutiny == Scrutiny::AskedByName || looks_like_a_slip;
            return is_worth_saying.then(|| self.selects_nothing(None)).flatten().into_iter().collect();
        }
        if scrutiny == Scrutiny::InPassing && self.forwards_to_declared_ports() {
            return Vec::new();
        }
        let Some(object) = self.object().filter(|object| object["spec"]["clusterIP"] != "None") else {
            return Vec::new();
        };
        let entries = object["spec"]["ports"].items().iter();
        let suspect = entries.filter(|entry| scrutiny == Scrutiny::AskedByName || self.looks_misdirected(entry));
        suspect.filter_map(|entry| Some(hedged(self.wrong_target_port(entry)?, entry))).collect()
    }

    fn object(&self) -> Option<&'a Value> {
        self.objects.get(Resource::Service, &self.service.name)
    }

    fn selected_pods(&self) -> impl Iterator<Item = &'a Pod> {
        let service = self.service;
        let live = self.cluster.pods().filter(|pod| *pod.namespace() == service.namespace && !pod.is_finished());
        live.filter(|pod| service.selects(&pod.labels)).map(|pod| &**pod)
    }

    pub(super) fn selects_a_pod(&self) -> bool {
        self.selected_pods().next().is_some()
    }

    /// The workloads of its namespace that could be behind a Service.
    fn servers(&self) -> impl Iterator<Item = &'a Owner> {
        let neighbours = self.cluster.owners().filter(|owner| owner.namespace == self.service.namespace);
        neighbours.filter(|owner| matches!(&*owner.this.kind, "Deployment" | "StatefulSet" | "DaemonSet"))
    }

    fn selected_workload(&self) -> Option<&'a Owner> {
        self.servers().find(|workload| self.service.selects(&workload.pod_labels))
    }

    /// `client` is a workload that calls the Service, and so is not the one behind it.
    pub(super) fn selects_nothing(&self, client: Option<ObjectKey>) -> Option<Mistake> {
        let (name, namespace) = (&self.service.name, &self.service.namespace);
        if let Some(workload) = self.selected_workload() {
            return self.scaled_to_zero(workload);
        }
        let terms: Vec<_> = self.service.selector.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let nothing = format!("Service {name} selects {}, which no pod has.", terms.join(","));
        match &self.near_fits(client)[..] {
            [] if self.cluster.has_listed(Kind::Pod, namespace) => Some(Mistake::new(
                nothing,
                format!("Deploy the workload behind Service {name}, or set its selector to that workload's labels."),
            )),
            [] => None,
            [only] => Some(self.change_selector(*only, nothing)),
            several => Some(Mistake::new(
                format!("{nothing} Those of {} come close.", names::list(several.iter().map(|fit| &fit.workload.this))),
                format!("Change the selector of Service {name} to the labels of the one that is meant."),
            )),
        }
    }

    /// Somebody may have stopped it on purpose, so there is no fix.
    fn scaled_to_zero(&self, workload: &Owner) -> Option<Mistake> {
        let this = &workload.this;
        let target = format!("-n {} {}/{}", workload.namespace, this.kind.to_lowercase(), this.name);
        (workload.rollout.wanted == 0 && this.kind != "DaemonSet").then(|| {
            Mistake::new(
                format!("Service {} leads to {this}, which is scaled to 0.", self.service.name),
                format!("If it is meant to run:\nkubectl scale {target} --replicas=1"),
            )
        })
    }

    fn near_fits(&self, client: Option<ObjectKey>) -> Vec<NearFit<'a>> {
        let candidates = self.servers().filter(|workload| Some(workload.key()) != client);
        let mut fits: Vec<_> = candidates.filter_map(|workload| near_fit(self.service, workload)).collect();
        fits.sort_by_key(|fit| &fit.workload.this);
        fits
    }

    fn change_selector(&self, fit: NearFit, nothing: String) -> Mistake {
        let NearFit { workload, term: (old_key, old_value), label: (key, value) } = fit;
        let remedy =
            format!("In the selector of Service {}, change {old_key}={old_value} to {key}={value}.", self.service.name);
        let proposal = Proposal::exact(&remedy)
            .under("selector:")
            .removes(format!("  {old_key}: {old_value}"))
            .adds(format!("  {key}: {value}"));
        let change = |selector: &mut Value| {
            let selector = selector.as_object_mut()?;
            selector.remove(old_key)?;
            selector.insert(key.into(), json!(value));
            Some(())
        };
        let fix =
            self.object().and_then(|object| proposal.replacing(Resource::Service, object, "/spec/selector", change));
        let mistake = Mistake::new(format!("{nothing} The pods of {} have {key}={value}.", workload.this), remedy);
        let of_the_service = self.object().map(belonging::labels_of).unwrap_or_default();
        if fit.is_sure() && belonging::belong_together(&of_the_service, &Vec::from_iter(workload.pod_labels.iter())) {
            return mistake.with_fix(fix);
        }
        mistake.only_if("those pods are meant, and are not another stage's, release's or role's")
    }

    /// Since when one of its pods has surely been taking connections.
    pub(super) fn listening_since(&self) -> Option<Time> {
        let since = |pod: &Pod| {
            let is_probed = pod.template.containers.iter().any(|container| container.readiness.is_some());
            Some(pod.ready_changed? + if is_probed { 0 } else { USUAL_START })
        };
        self.selected_pods().filter(|pod| pod.ready).filter_map(since).min()
    }

    /// What the cache can tell, so that a sound Service costs no request.
    fn forwards_to_declared_ports(&self) -> bool {
        let Some(pod) = self.selected_pods().find(|pod| pod.ready) else { return true };
        let declared: Vec<_> = pod.template.containers.iter().flat_map(|container| &container.ports).collect();
        let targets = self.cluster.services.target_ports(self.service);
        targets.len() >= self.service.port_count
            && (declared.is_empty() || targets.iter().all(|it| declared.contains(&it)))
    }

    /// The containers of one of its pods that is ready.
    fn containers(&self) -> Option<Vec<&'a Value>> {
        let selector = Selection::Labelled(self.service.selector.to_map().into_iter().collect());
        let is_ready = |pod: &&Value| {
            pod["status"]["conditions"].items().iter().any(|it| it["type"] == "Ready" && it["status"] == "True")
        };
        let pod = self.objects.list(Resource::Pod, selector)?.iter().find(is_ready)?;
        Some(json::containers(&pod["spec"]).collect())
    }

    /// A name that no container declares leads nowhere. A number may be served undeclared, so it is suspect only
    /// beside a declared port that no Service leads to.
    fn looks_misdirected(&self, entry: &Value) -> bool {
        let Some(containers) = self.containers() else { return false };
        let Some(pod) = self.selected_pods().next() else { return false };
        let services = self.cluster.services.in_namespace(&self.service.namespace);
        let of_its_pods = services.filter(|service| service.selects(&pod.labels));
        let reached: Vec<_> = of_its_pods.flat_map(|service| self.cluster.services.target_ports(service)).collect();
        target_of(entry).is_string() || served(&containers).iter().any(|port| !reached.contains(port))
    }

    pub(super) fn wrong_target_port(&self, entry: &Value) -> Option<Mistake> {
        let (name, object, containers) = (&self.service.name, self.object()?, self.containers()?);
        let resolve = |entry: &Value| containers.iter().find_map(|it| json::port_number(target_of(entry), it));
        let (target, served) = (target_of(entry), served(&containers));
        let cannot_be_told = !target.is_string() && main_ports(&containers).is_empty();
        if cannot_be_told || resolve(entry).is_some_and(|port| served.contains(&port)) {
            return None;
        }
        let shown = target.as_str().map_or_else(|| target.to_string(), str::to_owned);
        let has = match target {
            Value::String(_) => "have no port of that name".into(),
            _ => format!("declare only {}", names::list(&served)),
        };
        let finding =
            format!("Service {name} forwards port {} to targetPort {shown}, but its pods {has}.", entry["port"]);

        // A port that another entry leads to is for something else, and so is one for metrics or debugging.
        let taken: Vec<_> = object["spec"]["ports"].items().iter().filter_map(resolve).collect();
        let free: Vec<_> = main_ports(&containers).into_iter().filter(|port| !taken.contains(port)).collect();
        let mut declared = containers.iter().flat_map(|container| container["ports"].items());
        let right = match (declared.find(|port| names::is_surely_a_slip(port.name(), target.text())), &free[..]) {
            (Some(port), _) => port["containerPort"].clone(),
            (None, [only]) => json!(only),
            _ => {
                let remedy = format!("Set that targetPort of Service {name} to the port on which its pods listen.");
                return Some(Mistake::new(finding, remedy));
            }
        };
        let remedy = format!("Set that targetPort of Service {name} to {right}.");
        let proposal =
            Proposal::exact(&remedy).under(format!("- port: {}", entry["port"])).changes("targetPort", shown, &right);
        let fix = proposal.replacing(Resource::Service, object, "/spec/ports", |ports| {
            let own = ports.as_array_mut()?.iter_mut().find(|it| *it == entry)?;
            own.as_object_mut()?.insert("targetPort".into(), right);
            Some(())
        });
        Some(Mistake::new(finding, remedy).with_fix(fix))
    }
}

/// Where no client has been refused, nothing shows that the port is closed.
fn hedged(mistake: Mistake, entry: &Value) -> Mistake {
    match target_of(entry).as_u64() {
        Some(port) => {
            let remedy =
                mistake.remedy.map(|remedy| format!("{remedy} All is well if they listen on {port} undeclared."));
            Mistake { remedy, ..mistake }
        }
        None => mistake,
    }
}

/// A workload nearly fits if one term is misspelt, or if one is off and the workload has the Service's own name.
fn near_fit<'a>(service: &'a Service, workload: &'a Owner) -> Option<NearFit<'a>> {
    let labels = &workload.pod_labels;
    let missed: Vec<_> = service.selector.iter().filter(|(key, value)| labels.get(key) != Some(value)).collect();
    let [(key, value)] = missed[..] else { return None };
    let is_meant = |own: &str, asked: &str| workload.this.name == service.name || names::is_a_slip(own, asked);
    let by_value = labels.iter().find(|(own_key, own_value)| *own_key == key && is_meant(own_value, value));
    let by_key = || labels.iter().find(|(own_key, own_value)| *own_value == value && is_meant(own_key, key));
    Some(NearFit { workload, term: (key, value), label: by_value.or_else(by_key)? })
}

fn target_of(entry: &Value) -> &Value {
    entry.get("targetPort").unwrap_or(&entry["port"])
}

/// The ports that the containers of a ready pod declare, or pass their readiness probes on.
fn served(containers: &[&Value]) -> Vec<u16> {
    let mut ports = Vec::new();
    for container in containers {
        ports.extend(json::declared_ports(container));
        ports.extend(probes::port_of(&container["readinessProbe"], container));
    }
    ports.sort_unstable();
    ports.dedup();
    ports
}

/// Those that are served, without any for metrics or debugging. Many servers declare only such a one.
fn main_ports(containers: &[&Value]) -> Vec<u16> {
    let declared: Vec<_> = containers.iter().flat_map(|container| container["ports"].items()).collect();
    let is_at_the_side =
        |port: &u16| declared.iter().any(|it| it["containerPort"] == *port && logs::is_of_a_side_server(it.name()));
    served(containers).into_iter().filter(|port| !is_at_the_side(port)).collect()
}
