//! Keeps the picture of a live cluster fresh, by running `explain` again wherever something has changed.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use kube::Client;
use tokio::{
    sync::watch,
    time::{self, Instant},
};

use super::picture::{Picture, PictureState};
use crate::{
    commands::{
        explain,
        snapshot::{self, KeptLogs, Mirror, Snapshot},
        target::Selection,
    },
    error::{ApiError, Error},
    k8s,
    model::{self, Name},
    prometheus::Prometheus,
    text,
};

const TICK: Duration = Duration::from_millis(100);
/// Each pass is followed by this much rest, or by as long as it took.
const SHORTEST_REST: Duration = Duration::from_millis(400);
/// Some things change unwatched: the time, ConfigMaps, roles, and the logs of ready pods.
const LOOKS_AT_ALL_EVERY: Duration = Duration::from_secs(60);
/// So a large cluster spends a small share of the time on that.
const RESTS_FOR_EACH_FULL_LOOK: u32 = 20;
/// With more changed than this, one pass over all is quicker.
const MOST_NAMESPACES_ONE_BY_ONE: usize = 32;
const PING_EVERY: Duration = Duration::from_secs(5);

pub struct ClusterFollower {
    pub client: Client,
    /// Absent for all.
    pub namespace: Option<String>,
    /// Whether it has one namespace only for lack of rights.
    pub is_narrowed: bool,
    pub prometheus: Option<Prometheus>,
    pub flags: String,
    pub publish: watch::Sender<Arc<Picture>>,
}

/// What one pass hands to the next.
#[derive(Default)]
struct Carried {
    logs: Option<KeptLogs>,
    scheduler_fault: Option<String>,
}

impl ClusterFollower {
    pub async fn run(self, home: &str) {
        let (mut mirror, mut heard) = Mirror::start(&self.client, self.namespace.as_deref(), home);
        let (mut carried, silence) = (Carried::default(), ping(self.client.clone()));
        let (mut rests_until, mut next_full_look) = (Instant::now(), Instant::now());
        loop {
            let tick = Instant::now() + TICK;
            while Instant::now() < tick
                && let Ok(Some((source, news))) = time::timeout_at(tick, heard.recv()).await
            {
                mirror.hear(&source, news);
            }
            let (began, fault) = (Instant::now(), silence.borrow().clone().or(mirror.why_it_is_stale().cloned()));
            set_lost(&self.publish, fault.as_ref());
            if self.publish.borrow().unwatched != mirror.unwatched() {
                self.publish.send_modify(|shown| Arc::make_mut(shown).unwatched = mirror.unwatched());
            }
            if fault.is_some() || !mirror.is_loaded() || began < rests_until {
                continue;
            }
            let changed = std::mem::take(&mut mirror.changed);
            if std::mem::take(&mut mirror.has_relisted) || began >= next_full_look {
                carried.logs.get_or_insert_default().renew();
                self.show(self.look_at_all(&mirror, &mut carried).await);
                next_full_look = Instant::now() + LOOKS_AT_ALL_EVERY.max(began.elapsed() * RESTS_FOR_EACH_FULL_LOOK);
            } else if !changed.is_empty() {
                self.show(self.look_at(&changed, &mirror, &mut carried).await);
                rests_until = Instant::now() + SHORTEST_REST.max(began.elapsed());
            }
        }
    }

    async fn look_at_all(&self, mirror: &Mirror, carried: &mut Carried) -> Result<Picture, Error> {
        let (listed, namespace) = (mirror.snapshot(|_| true)?, self.namespace.as_deref());
        let mut snapshot = snapshot::with_its_surroundings(&self.client, namespace, listed).await?;
        carried.scheduler_fault.clone_from(&snapshot.cluster().scheduler_fault);
        let mut picture = self.explain(self.namespace.clone(), &mut snapshot, carried).await?;
        let narrowed = self.namespace.as_ref().filter(|_| self.is_narrowed);
        picture.unknown.extend(narrowed.map(|it| {
            format!("You may not list the pods of all namespaces, so this is only {it}. Choose another with -n.")
        }));
        Ok(picture)
    }

    async fn look_at(
        &self,
        namespaces: &BTreeSet<Name>,
        mirror: &Mirror,
        carried: &mut Carried,
    ) -> Result<Picture, Error> {
        let is_ready = self.publish.borrow().state == PictureState::Ready;
        if self.namespace.is_some() || !is_ready || namespaces.len() > MOST_NAMESPACES_ONE_BY_ONE {
            return self.look_at_all(mirror, carried).await;
        }
        let mut picture = Picture::clone(&self.publish.borrow());
        let mut snapshot = mirror.snapshot(|namespace| namespaces.contains(namespace))?;
        for namespace in namespaces {
            picture.replace(namespace, self.explain(Some(namespace.to_string()), &mut snapshot, carried).await?);
        }
        picture.scope = format!("{} in all namespaces", text::count(snapshot.cluster().pods().count() as u64, "pod"));
        Ok(picture)
    }

    async fn explain(
        &self,
        namespace: Option<String>,
        snapshot: &mut Snapshot,
        carried: &mut Carried,
    ) -> Result<Picture, Error> {
        let is_only_a_part = namespace != self.namespace;
        snapshot.look_back_with(self.prometheus.clone());
        (snapshot.kept_logs, snapshot.pipeline.cluster.scheduler_fault) =
            (carried.logs.take(), carried.scheduler_fault.clone());
        let answer = explain::explain(snapshot, &Selection { namespace, ..Selection::default() }).await;
        carried.logs = snapshot.kept_logs.take();
        let mut answer = answer?;
        // The look at all has named these already, and has read the logs of ready pods that this pass goes without.
        if is_only_a_part {
            answer.unread.clear();
        }
        Ok(Picture::of(answer, snapshot).await)
    }

    fn show(&self, picture: Result<Picture, Error>) {
        self.publish.send_modify(|shown| match picture {
            Ok(mut picture) => {
                picture.remember(shown, model::now());
                picture.put_in_order();
                picture.unwatched.clone_from(&shown.unwatched);
                picture.cluster_flags.clone_from(&self.flags);
                *shown = picture.into();
            }
            Err(error) => Arc::make_mut(shown).state = PictureState::Failed(text::sanitize(&error.to_string())),
        });
    }
}

/// Tells why the API server does not answer. A watch whose packets are dropped only falls silent.
pub fn ping(client: Client) -> watch::Receiver<Option<ApiError>> {
    let (sender, silence) = watch::channel(None);
    tokio::spawn(async move {
        loop {
            time::sleep(PING_EVERY).await;
            sender
                .send_replace(k8s::server_version(&client, k8s::TIMEOUT).await.err().filter(|it| it.code != Some(403)));
        }
    });
    silence
}

pub fn set_lost(publish: &watch::Sender<Arc<Picture>>, fault: Option<&ApiError>) {
    if publish.borrow().lost.is_some() != fault.is_some() {
        let lost = fault.map(|error| (model::now(), text::one_line(&text::sanitize(&error.message), 300)));
        publish.send_modify(|shown| Arc::make_mut(shown).lost = lost);
    }
}
