//! Takes an example through the pipeline.

use std::sync::Arc;

use super::{Example, at};
use crate::{
    api::{Fix, MistakeRecord},
    cluster::{Cluster, Kind},
    diagnose::{
        classify::{Failed, Log},
        edit::Patch,
        gather,
        review::{Others, Review},
        subject::Subject,
        symptoms::Symptoms,
        world::{Objects, Query, RecentErrors, Reply, World},
    },
    model::{Reference, Time},
    pipeline::{LogUse, Pipeline, Request, Response},
    testing::decode,
};

pub struct ExampleOutcome {
    pub words: String,
    pub mistakes: Vec<MistakeRecord>,
    pub fix: Option<(Fix, Patch)>,
}

impl ExampleOutcome {
    pub fn in_example(example: &Example) -> Self {
        let now = at(200).parse::<jiff::Timestamp>().unwrap().as_second();
        let mut pipeline = load(example, now);
        let pods: Vec<_> = pipeline.cluster.pods().filter(|pod| pod.name.starts_with("web-aaaaa-x")).cloned().collect();
        let owners: Vec<_> = pipeline.cluster.owners().map(|owner| owner.key()).collect();
        pipeline.examine(&pods, &owners, now);
        let respond = |request| match request {
            Request::Log(key, _) => {
                let log = if key.used_for == LogUse::Callers { &example.server_log } else { &example.log };
                Response::Log(key, Log::Read { text: log.clone(), after_stop: 0 })
            }
            other => other.refused("the example has no more"),
        };
        while let requests = pipeline.take_requests()
            && !requests.is_empty()
        {
            pipeline.on_responses(requests.into_iter().map(respond), now);
        }
        if let Some(usage) = example.usage.clone().map(Arc::new) {
            for mut finding in pipeline.recorder.take_pending() {
                finding.add_usage(usage.clone());
                pipeline.record(finding, now);
            }
        }
        pipeline.settle(now);

        let own = pipeline.recorder.diagnoses().map(|stored| stored.unpack()).find(|it| it.spec.workload.name == "web");
        let Some(diagnosis) = own else {
            return Self::without_a_failure(pipeline, example, now);
        };
        let (patch, status) = (pipeline.review_of(diagnosis.key()).and_then(|it| it.patch.clone()), diagnosis.status);
        let also_wrong: String = status.also_wrong().map(|it| format!(" Also wrong: {}", it.in_one_line())).collect();
        let words = format!("{} {}{also_wrong}", status.summary, status.remedy);
        Self { words, mistakes: status.mistakes, fix: status.fix.map(|fix| *fix).zip(patch) }
    }

    /// As for its namespace, except that Deployment web counts as asked for by name.
    fn without_a_failure(Pipeline { cluster, objects, .. }: Pipeline, example: &Example, now: Time) -> Self {
        let (cluster, mut objects) =
            (&cluster, example.plan.as_ref().map_or(objects.unwrap(), |it| it.objects(&example.objects)));
        let pod =
            cluster.pods().find(|pod| pod.name.starts_with("web-")).expect("the example has no failure and no pod");
        for any in cluster.pods() {
            let errors = RecentErrors::in_log(if any.id == pod.id { &example.log } else { &example.server_log });
            objects.take_in(Query::RecentLog(any.id, "app".into()), Some(Reply::Errors(errors.into())));
        }
        let (workload, container) = (gather::workload_of_pod(cluster, pod), pod.container("app"));
        let symptoms = Symptoms::of_a_ready_container(container.unwrap(), &example.log, &[]);
        let world = World::new(cluster, &objects, &workload.namespace, now);
        let failed = Failed {
            workload: &workload,
            pod: Some(&**pod).filter(|_| example.plan.is_none()),
            container,
            run: None,
            usage: None,
        };
        let others = if example.plan.is_some() { Others::BeforeADeploy } else { Others::All };
        let mut reviews = vec![Review::of_workload(&Subject::new(&world, failed, &symptoms, None), others)];

        for object in &example.objects {
            let this = Reference::of(object);
            let is_namespaced = Kind::of(&this).is_none_or(Kind::is_namespaced);
            let namespace =
                object["metadata"]["namespace"].as_str().filter(|_| is_namespaced).unwrap_or_default().into();
            let others = if this.to_string() == example.asked_for { Others::All } else { Others::Proven };
            reviews.push(Review::of_object(&World::new(cluster, &objects, &namespace, now), &this, others));
        }
        let fix = reviews.iter().find_map(|review| review.fix.clone().zip(review.patch.clone()));
        let mistakes: Vec<_> = reviews.into_iter().flat_map(|review| review.mistakes).collect();
        let words =
            mistakes.iter().fold("No failure.".to_owned(), |words, it| format!("{words} {} {}", it.message, it.remedy));
        Self { words, mistakes, fix }
    }
}

fn load(example: &Example, now: Time) -> Pipeline {
    let (mut pipeline, mut whole) = (Pipeline::for_snapshot(Cluster::new("poddiag")), Objects::saved());
    for object in &example.objects {
        whole.add_saved(Kind::of(&Reference::of(object)), object, object.to_string().into());
        decode(object).into_iter().for_each(|object| pipeline.load(object, now));
    }
    example.denied.iter().for_each(|right| whole.take_in(Query::Access(right.clone()), Some(Reply::Allowed(false))));
    pipeline.objects = Some(whole);
    pipeline
}
