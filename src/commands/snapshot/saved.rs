//! Answers the pipeline's requests from the logs that were saved beside the objects.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
};

use super::{Notes, archive::FileContent};
use crate::{
    cluster::Cluster,
    diagnose::{
        classify::Log,
        gather::{self, LogEnd, LogRequest},
    },
    import::log::{self, LogPlace, WhichRun},
    model::{ContainerStatus, Name, ObjectKey, Pod, Role, UnknownFields},
    pipeline::{LogKey, LogUse, Request, Response, RunKey},
};

#[derive(Default)]
pub struct Saved {
    logs: HashMap<LogPlace, FileContent>,
}

/// For each name of a container, the workloads whose log a file of that name could be.
struct Claimants<'a> {
    cluster: &'a Cluster,
    /// Each with the name of its container that has failed.
    failing: HashMap<&'a str, HashSet<(ObjectKey, &'a Name)>>,
    all: OnceCell<HashMap<&'a str, HashSet<ObjectKey>>>,
}

impl Saved {
    pub fn is_empty(&self) -> bool {
        self.logs.is_empty()
    }

    pub fn add(&mut self, place: LogPlace, content: FileContent) {
        self.logs.insert(place, content);
    }

    /// Keeps the logs that `kubectl cluster-info dump` puts between the objects, and returns the other parts.
    pub fn take_dumped_logs<'a>(&mut self, text: &'a str) -> Vec<&'a str> {
        let mut parts = text.split("==== START logs for container ");
        let mut rest = vec![parts.next().unwrap_or_default()];
        for part in parts {
            let (heading, body) = part.split_once('\n').unwrap_or((part, ""));
            let (log, after) = body.split_once("==== END logs for container ").unwrap_or((body, ""));
            rest.extend(after.split_once('\n').map(|(_, after)| after).filter(|after| !after.trim().is_empty()));
            if let [container, "of", "pod", pod, ..] = heading.split_whitespace().collect::<Vec<_>>()[..]
                && let Some((namespace, pod)) = pod.split_once('/')
                && !log.starts_with("Request log error")
            {
                let [namespace, pod, container] = [namespace, pod, container].map(String::from);
                self.add(
                    LogPlace { namespace, pod, container, run: WhichRun::Current },
                    FileContent::of(&LogEnd::of(log)),
                );
            }
        }
        rest
    }

    pub fn answer(&self, requests: Vec<Request>, cluster: &Cluster, notes: &mut Notes) -> Vec<Response> {
        let claimants = Claimants::of(&requests, cluster);
        let answer = |request| match request {
            Request::Log(key, request) => {
                let log = cluster.pod(key.pod).and_then(|pod| self.log(pod, (&key, &request), &claimants, notes));
                Response::Log(key, log.unwrap_or(Log::Gone))
            }
            Request::Revisions(key, query) => Response::Revisions(key, query, Ok(Vec::new())),
            Request::Objects(..) | Request::Series(..) => request.refused("the files hold no more"),
        };
        requests.into_iter().map(answer).collect()
    }

    fn log(&self, pod: &Pod, asked: (&LogKey, &LogRequest), claimants: &Claimants, notes: &mut Notes) -> Option<Log> {
        let ((key, request), container) = (asked, &asked.0.container);
        let status = pod.status(container)?;
        let is_its_own = key.used_for != LogUse::Callers;
        let mut names = vec![(&**pod.namespace(), &*pod.name, &**container), ("", &pod.name, container)];
        // Without -c, kubectl gives the log of the first container.
        let first = pod.template.containers.iter().find(|it| it.role == Role::Main);
        let is_meant = |_: &_| first.is_some_and(|first| first.name == *container);
        names.extend([(&**pod.namespace(), &*pod.name, ""), ("", &pod.name, "")].into_iter().filter(is_meant));
        for name in [&**container, ""] {
            let is_unique =
                || if is_its_own { claimants.has_one_failing(name) } else { claimants.has_one_at_all(name) };
            let places = [(&**pod.namespace(), "", name), ("", "", name)];
            let is_there = places.iter().any(|place| self.at(*place, WhichRun::Failed).is_some());
            if is_there && is_unique() {
                names.extend(places);
            } else if is_there && is_its_own {
                notes.add(match name {
                    "" => "did not use the log, which could belong to several containers: put its `kubectl logs` command before it".into(),
                    _ => format!("did not use {name}.log, which could belong to several workloads: save it as <pod>/{name}.log"),
                });
            }
        }

        for (place, run) in names
            .into_iter()
            .flat_map(|place| [WhichRun::Failed, WhichRun::Previous, WhichRun::Current].map(|run| (place, run)))
        {
            let (Some(content), fits) = (self.at(place, run), fits(run, pod, status, key)) else { continue };
            // The log of a bundle may be newer than its pod, and then only its times tell which run it is of.
            let may_have_moved = run != WhichRun::Failed && key.run.is_some();
            let read = (fits || may_have_moved).then(|| content.end_of_the_log().map_err(|why| notes.add(why)).ok());
            let log = match read.flatten() {
                Some(text) if may_have_moved && log::has_timestamps(&text) => request.own_lines(&text),
                // A bundle has an empty file where there was no previous run to read.
                Some(text) if text.is_empty() && run == WhichRun::Previous => continue,
                Some(text) if fits => Log::Read { text: log::plain(&text), after_stop: 0 },
                _ => continue,
            };
            if let Log::Read { text, after_stop } = log {
                let text = text.trim_end().to_owned();
                return Some(Log::Read { after_stop: after_stop.min(text.len()), text });
            }
        }
        is_its_own.then(|| Log::Unavailable("the input holds none of this run".into()))
    }

    fn at(&self, (namespace, pod, container): (&str, &str, &str), run: WhichRun) -> Option<&FileContent> {
        self.logs.get(&LogPlace { namespace: namespace.into(), pod: pod.into(), container: container.into(), run })
    }
}

/// Whether a log that was saved as that of this run is the one that is asked for.
fn fits(saved: WhichRun, pod: &Pod, status: &ContainerStatus, key: &LogKey) -> bool {
    let newest = status.runs().rfind(|run| !run.is_invented()).map(|run| RunKey::of(run));
    match (saved, key.run) {
        _ if pod.lacks(UnknownFields::RUNS) && status.waiting().is_some() => true,
        (WhichRun::Failed, None) => key.used_for != LogUse::Callers || status.restarts == 0,
        (WhichRun::Failed, run) => run == newest,
        (WhichRun::Previous, run) => run.is_some() && run == status.last.as_deref().map(RunKey::of),
        // The current log is no longer the failed run's once the container is up again.
        (WhichRun::Current, run) => run.is_none() || run == newest && status.running_since().is_none(),
    }
}

impl<'a> Claimants<'a> {
    fn of(requests: &[Request], cluster: &'a Cluster) -> Self {
        let mut failing: HashMap<_, HashSet<_>> = HashMap::new();
        for request in requests {
            if let Request::Log(key, _) = request
                && key.used_for != LogUse::Callers
                && let Some(pod) = cluster.pod(key.pod)
                && let Some(container) = pod.container(&key.container)
            {
                let claimant = (gather::workload_of_pod(cluster, pod).key(), &container.name);
                for name in [&*container.name, ""] {
                    failing.entry(name).or_default().insert(claimant);
                }
            }
        }
        Self { cluster, failing, all: OnceCell::new() }
    }

    /// An empty name stands for any.
    fn has_one_failing(&self, name: &str) -> bool {
        self.failing.get(name).is_some_and(|all| all.len() == 1)
    }

    fn has_one_at_all(&self, name: &str) -> bool {
        let all = self.all.get_or_init(|| {
            let mut all: HashMap<_, HashSet<_>> = HashMap::new();
            for pod in self.cluster.pods() {
                let workload = gather::workload_of_pod(self.cluster, pod).key();
                for name in pod.template.containers.iter().map(|it| &*it.name).chain([""]) {
                    all.entry(name).or_default().insert(workload);
                }
            }
            all
        });
        all.get(name).is_some_and(|workloads| workloads.len() == 1)
    }
}
