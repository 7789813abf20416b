//! The name that the runs of one task share, although each is an object of its own.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Labels, Pod, Reference, RestartPolicy, Time};

/// What Kubernetes draws its five random characters from.
const KUBERNETES_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
const JENKINS_ALPHABET: &str = "bcdfghjklmnpqrstvwxz0123456789";
const WEEK: i64 = 7 * 86_400;

/// A UUID, or a date with or without a time.
static UNIQUE_ENDING: LazyLock<Regex> = LazyLock::new(|| {
    let uuid = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    let date = "20[0-9]{2}-?[01][0-9]-?[0-3][0-9]([-t][0-9]{2}([-.]?[0-9]{2}){0,2}z?)?";
    Regex::new(&format!("-({uuid}|{date})$")).expect("the pattern is valid")
});

/// Whether a Job that ran about then is named as a CronJob names them: by the scheduled minute since 1970.
pub fn is_named_by_its_schedule(job: &str, ran: Time) -> bool {
    let minute = job.rsplit_once('-').and_then(|(_, end)| end.parse::<u32>().ok());
    minute.is_some_and(|minute| (ran - 60 * Time::from(minute)).abs() < WEEK)
}

/// For a pod that nothing owns.
pub fn of_bare_pod(pod: &Pod) -> Option<String> {
    let generated = pod.template.generate_name.as_deref();
    if pod.template.restart_policy == RestartPolicy::Always {
        return generated.map(Into::into);
    }
    let of_a_jenkins_agent = || pod.labels.get("jenkins/label").map(|_| without_build(&pod.name));
    let by_name = || of_a_gitlab_job(&pod.name).or_else(of_a_jenkins_agent).or(generated).or_else(|| stem(&pod.name));
    by_labels(&pod.labels).or_else(|| by_name().map(Into::into))
}

/// For a pod whose controller is one run of something: an Argo Workflow, a Tekton TaskRun or a GitHub runner.
pub fn of_run(pod: &Pod, run: &Reference) -> Option<Reference> {
    let named = |kind: &str, name: &str| Reference::new(&run.api_version, kind, name);
    let (group, _) = run.api_version.split_once('/')?;
    match (group, &*run.kind) {
        ("argoproj.io", "Workflow") => match cron_workflow(pod, &run.name) {
            Some(name) => Some(named("CronWorkflow", name)),
            None => Some(named(&run.kind, generated_from(&run.name).or_else(|| stem(&run.name))?)),
        },
        ("tekton.dev", "TaskRun") | ("actions.github.com", "EphemeralRunner") => {
            let name = by_labels(&pod.labels).or_else(|| generated_from(&run.name).map(Into::into))?;
            Some(named(&run.kind, &name))
        }
        _ => None,
    }
}

/// What Airflow, Tekton and GitHub's runner controller say that a pod is a run of.
pub fn by_labels(labels: &Labels) -> Option<String> {
    let both = |first, second| Some(format!("{}.{}", labels.get(first)?, labels.get(second)?));
    let one = || labels.get("tekton.dev/task").or(labels.get("actions.github.com/scale-set-name")).map(Into::into);
    both("dag_id", "task_id").or_else(|| both("tekton.dev/pipeline", "tekton.dev/pipelineTask")).or_else(one)
}

/// A CronWorkflow names its Workflows by the scheduled second since 1970.
fn cron_workflow<'a>(pod: &'a Pod, workflow: &'a str) -> Option<&'a str> {
    let by_name = || {
        let (name, second) = workflow.rsplit_once('-')?;
        (second.parse::<i64>().ok()?.abs_diff(pod.created) < WEEK.unsigned_abs()).then_some(name)
    };
    pod.labels.get("workflows.argoproj.io/cron-workflow").or_else(by_name)
}

/// runner-TOKEN-project-ID, without the slot that the job happened to get.
fn of_a_gitlab_job(name: &str) -> Option<&str> {
    let (runner, _) = name.split_once("-concurrent-")?;
    (runner.starts_with("runner-") && runner.contains("-project-")).then_some(runner)
}

fn without_build(mut name: &str) -> &str {
    while let Some((shorter, _)) = name.rsplit_once('-').filter(|(_, last)| may_be_random(last, JENKINS_ALPHABET)) {
        name = shorter;
    }
    name.rsplit_once('-').filter(|(_, build)| build.parse::<u32>().is_ok()).map_or(name, |(job, _)| job)
}

fn generated_from(name: &str) -> Option<&str> {
    name.rsplit_once('-').filter(|(_, last)| may_be_random(last, KUBERNETES_ALPHABET)).map(|(stem, _)| stem)
}

fn may_be_random(part: &str, alphabet: &str) -> bool {
    part.len() == 5 && part.chars().all(|c| alphabet.contains(c))
}

/// The name without an ending that only makes it unique. A short number stays, since it may tell tenants apart.
pub fn stem(name: &str) -> Option<&str> {
    std::iter::successors(without_unique_ending(name), |shorter| without_unique_ending(shorter)).last()
}

fn without_unique_ending(name: &str) -> Option<&str> {
    if let Some(ending) = UNIQUE_ENDING.find(name) {
        return Some(&name[..ending.start()]);
    }
    let (stem, last) = name.rsplit_once('-')?;
    let has_a_digit = last.contains(|c: char| c.is_ascii_digit());
    let is_a_hash_or_time = last.len() >= 7 && last.chars().all(|c| c.is_ascii_hexdigit());
    let is_random = may_be_random(last, KUBERNETES_ALPHABET) && last.contains(|c: char| c.is_ascii_alphabetic());
    (has_a_digit && (is_a_hash_or_time || is_random)).then_some(stem)
}

/// Drops what changes from release to release at the end of a hook's name: numbers, versions and hashes.
pub fn without_revision(mut name: &str) -> &str {
    let is_revision = |part: &str| {
        let part = part.strip_prefix("rev").or(part.strip_prefix(['v', 'r'])).unwrap_or(part);
        let is_hash = part.len() >= 7 && part.chars().all(|c| c.is_ascii_hexdigit());
        part.contains(|c: char| c.is_ascii_digit()) && (is_hash || part.chars().all(|c| c.is_ascii_digit() || c == '.'))
    };
    while let Some((stem, _)) = name.rsplit_once('-').filter(|(_, last)| is_revision(last)) {
        name = stem;
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_keeps_its_name_across_releases() {
        let names = ["shop-migrate-12", "shop-migrate-v1.4.2-3", "shop-migrate-9f2c1ab", "shop-migrate", "sync-s3"];
        assert_eq!(
            names.map(without_revision),
            ["shop-migrate", "shop-migrate", "shop-migrate", "shop-migrate", "sync-s3"]
        );
    }

    #[test]
    fn only_what_makes_a_name_unique_is_dropped() {
        let endings = "9f2c1ab 1766707200 20261226 20261226-0300 2026-12-26t03-00-00z x7k2p 20261226-x7k2p \
                       3f2b8c1e-9d4a-4c6b-8e1f-0a1b2c3d4e5f";
        for ending in endings.split(' ') {
            assert_eq!(stem(&format!("db-backup-{ending}")), Some("db-backup"), "{ending}");
        }
        for name in
            ["tenant-352", "shard-10432", "check-https", "sync-s3", "import-v2", "backup", "9f2c1ab", "restore-prd01"]
        {
            assert_eq!(stem(name), None, "{name}");
        }
    }
}
